"""Bayesian registration as a scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from boldwarp._utils.estimators import PlotMixin, gappy_rows
from boldwarp._utils.validation import Floats, number
from boldwarp.bayes.problem import BETAS, Options, Problem
from boldwarp.bayes.sampling import sample


class BayesianRegistration(PlotMixin, BaseEstimator):
    """Align curves with credible bands, sharing strength between neighbours on a graph.

    With the "function" likelihood, y_i(t) = a_i + b_i mu(warp_i^-1(t)) + AR(1) noise, part of
    which the curves may share. A warp is a shift, then the integral of exp_1(sum_k xi_ik phi_k)^2.
    The coefficients have the conditional autoregressive prior N(0, sigma_k^2 (D - rho W)^-1). This
    extends Lu, Herbei and Kurtek (2017). Chains run until R-hat and the sample size are met.

    Parameters
    ----------
    graph : the adjacency matrix W, dense or sparse, symmetric and not negative; see
        `boldwarp.graphs`. None gives independent priors.
    time : the curves' times. None is an even grid on [0, 1].
    likelihood : "function" for noisy curves. "srvf" compares square-root velocity functions; it
        is a loss, not a model of the noise, so its bands are not calibrated.
    model : "default", or the dissertation's "model1" (independent priors) or "model2" (CAR),
        with their own likelihood, constants and sampler.
    rho : the spatial dependence, from 0 to 0.999. None learns it (0.9 for "model2").
    typical_shift : the prior's scale for the warps' root mean square shift, in the units of
        `time`. None takes it from the width of the mean curve's features.
    power : the power to which the likelihood is raised. None lowers it as far as the noise
        repeats; for "srvf", to 25 points' worth.
    n_basis : coefficients per warp. None is 20 cosines, or 40 Fourier terms for the dissertation's.
    n_chains, max_rhat, min_ess : how many chains, and what they must reach together.
    max_sweeps : each chain's cap. None is 50,000, or up to 250,000 for a few short curves; the
        dissertation's models run exactly 10,000.
    betas : the step sizes that the dissertation's sampler mixes.

    Attributes
    ----------
    warps_, aligned_ : (n_curves, n_times), the mean centred warps, and curve(warp(t)).
    delay_, delay_error_ : each curve's delay, positive if it is late, and its posterior sd.
    template_ : (n_times,), the mean template, at the curves' average gain and offset.
    max_rhat_, min_ess_, converged_ : the worst over warps, template, sigma_g and rho.
    posterior_ : the draws; `posterior_.as_tree().to_netcdf(path)` writes a file for ArviZ.
        It is None if fewer than two curves vary, as there is then nothing to align.

    >>> time = np.linspace(0, 1, 41)
    >>> curves = np.sin(2 * np.pi * time ** np.array([[0.9], [1.0], [1.1]]))
    >>> post = BayesianRegistration(random_state=0).fit(curves)
    >>> post.converged_, bool(np.ptp(post.aligned_, axis=0).max() < 0.1)
    (True, True)
    """

    def __init__(
        self,
        graph: Any = None,
        time: ArrayLike | None = None,
        likelihood: str = "function",
        *,
        model: str = "default",
        rho: float | None = None,
        typical_shift: float | None = None,
        power: float | None = None,
        n_basis: int | None = None,
        n_chains: int = 4,
        max_rhat: float = 1.05,
        min_ess: float = 400,
        max_sweeps: int | None = None,
        betas: Sequence[float] = BETAS,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.graph, self.time, self.likelihood, self.model = graph, time, likelihood, model
        self.rho, self.typical_shift, self.power, self.n_basis = rho, typical_shift, power, n_basis
        self.n_chains, self.max_rhat, self.min_ess = n_chains, max_rhat, min_ess
        self.max_sweeps, self.betas = max_sweeps, betas
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Sample the posterior for the curves `X` (n_curves, n_times), which may hold NaN."""
        curves = gappy_rows(self, X, "(n_curves, n_times)", reset=True, ensure_min_features=2)
        options, sign = Options.checked(**self.get_params(False)), self.axis_.sign
        problem = Problem(curves, self.axis_.grid, self.graph, options)
        if problem.varying.size < 2:
            self.posterior_, self.aligned_ = None, curves.copy()
            self.warps_ = np.tile(self.axis_.time, (len(curves), 1))
            self.delay_, self.delay_error_ = np.full((2, len(curves)), np.nan)
            self.template_ = np.nanmean(problem.curves if problem.varying.size else curves, axis=0)
            self.max_rhat_, self.min_ess_, self.converged_ = 1.0, np.inf, True
            return self
        seed = int(np.random.default_rng(self.random_state).integers(2**32))
        self.posterior_ = post = sample(problem, seed, self.n_jobs)
        self.warps_, self.aligned_, self.template_ = sign * post.warps, post.aligned, post.template
        self.delay_ = sign * post.per_curve(post.pooled("delay").mean(axis=0))
        self.delay_error_ = post.per_curve(post.pooled("delay").std(axis=0, ddof=1))
        self.max_rhat_, self.min_ess_, self.converged_ = post.max_rhat, post.min_ess, post.converged
        if not post.converged:
            warnings.warn(
                f"The chains did NOT converge: R-hat is {post.max_rhat:.3f} and the effective "
                f"sample size {post.min_ess:.0f}. Raise max_sweeps, or lower typical_shift.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def warp_band(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the lower and upper ends of the warps' pointwise credible bands."""
        lower, upper = self._band("warp_band", "warps_", level)
        return (-upper, -lower) if self.posterior_ and self.axis_.sign < 0 else (lower, upper)

    def aligned_band(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the bands that the warps' uncertainty puts round the aligned curves."""
        return self._band("aligned_band", "aligned_", level)

    def template_band(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the template's pointwise credible band."""
        return self._band("template_band", "template_", level)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _band(self, band: str, estimate: str, level: float) -> tuple[Floats, Floats]:
        check_is_fitted(self)
        level = number(level, "level", 0, 1)
        if self.posterior_ is None:
            return getattr(self, estimate).copy(), getattr(self, estimate).copy()
        return tuple(getattr(self.posterior_, band)(level))
