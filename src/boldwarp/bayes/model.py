"""The default model: what its kernels read, and where its chains start."""

from functools import cached_property

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.bayes import car
from boldwarp.bayes.kernels.geometry import warped_srvfs
from boldwarp.bayes.problem import Problem
from boldwarp.bayes.scales import SHIFT_PER_SPREAD
from boldwarp.bayes.state import Model, State
from boldwarp.bayes.tempering import repeats
from boldwarp.geometry.interpolation import interpolate
from boldwarp.geometry.srvfs import srvf
from boldwarp.registration.align import optimal_warps
from boldwarp.registration.karcher import karcher_template
from boldwarp.registration.scores import standardize

EFFECTIVE_POINTS = 25  # the SRVF likelihood counts as this many observations, whatever the grid
LEAST_POINTS = 10  # and no power leaves a curve worth fewer than this
ROUGHNESS_PENALTY = 0.2  # for dynamic programming on SRVFs with mean square 1


class Design:
    """The standardised data and the graph's tables, which all chains share."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.srvf = problem, problem.options.likelihood == "srvf"
        curves, n_times = problem.curves, len(problem.time)
        self.seen = np.isfinite(curves)
        if self.srvf:
            self.levels, values = np.zeros(len(curves)), problem.srvfs
            self.scales = np.full(len(curves), np.sqrt(np.median(values**2 @ problem.grid.weights)))
        else:
            self.levels, self.scales, values = np.nanmean(curves, 1), np.nanstd(curves, 1), curves
        standard = (values - self.levels[:, None]) / self.scales[:, None]
        self.curves = np.where(self.seen, standard, 0.0)
        # A knot at every point where they lie closest, so that the learned penalty sets the
        # smoothness. With fewer, the warps would stretch a sharp peak to give it more knots.
        inside = int(min(np.ceil(0.999 / np.quantile(problem.grid.steps, 0.1)), 3 * n_times, 500))
        beyond = (
            0 if self.srvf else int(np.ceil(inside * np.clip(3 * self.typical_shift, 0.1, 0.3)))
        )
        self.n_pieces = inside + 2 * beyond
        self.grid = problem.grid._replace(margin=beyond / inside)

    @cached_property
    def typical_shift(self) -> float:
        """The prior's scale for the warps' root mean square shift, as a share of the time range.

        By default it is half of sd(f) / sd(f') for the mean curve f. Features that are shifted much
        further no longer overlap, and noise can imitate that, so the data must argue for it.
        """
        problem = self.problem
        if problem.options.typical_shift is not None:
            return problem.options.typical_shift / float(np.ptp(problem.time))
        mean, steps = standardize(problem.filled).mean(axis=0), problem.grid.steps
        slope = np.sqrt(np.sum(np.diff(mean) ** 2 / steps))
        return float(0.5 * mean.std() / slope) if slope > 0 else float(steps.mean())

    @cached_property
    def _unanchored(self) -> Model:
        problem, graph, n_curves = self.problem, self.problem.graph, len(self.curves)
        strengths, degrees, time = graph.sum(axis=1), car.degrees(graph), problem.unit_time
        last_seen = np.maximum.accumulate(np.where(self.seen, time, -np.inf), axis=1)
        since = time - np.c_[np.full(n_curves, -np.inf), last_seen[:, :-1]]
        # Rounded, so that an even grid has one gap and the kernel raises phi to one power.
        gaps = np.maximum((since / np.median(np.diff(time))).round(6), 1e-3)
        eigenvalues, modes = car.smooth_modes(graph)
        return Model(
            grid=self.grid,
            curves=self.curves,
            gaps=np.where(self.seen, gaps, 0.0),
            counts=self.seen.sum(axis=1).astype(float),
            srvf=self.srvf,
            shared=False,
            starts=graph.indptr.astype(np.int64),
            neighbours=graph.indices.astype(np.int64),
            edge_weights=graph.data,
            strengths=strengths,
            degrees=degrees,
            total_strength=float(strengths.sum()),
            total_degree=float(degrees.sum()),
            log_determinants=car.log_determinants(graph) if graph.nnz else np.zeros(2),
            modes=modes,
            eigenvalues=eigenvalues,
            learn_rho=problem.options.rho is None and graph.nnz > 0,
            spread_scale=self.typical_shift / SHIFT_PER_SPREAD,
            shares=np.empty(0),
            anchor=np.empty(0),
            anchor_degree=0.0,
        )

    def model(
        self, directions: Floats, anchor: Floats | None = None, shares: Floats | None = None
    ) -> Model:
        """Return the model whose coordinates are the rows of `directions` in the cosine basis."""
        base, n_curves = self._unanchored, len(self.curves)
        shares = np.full(n_curves, 1 / n_curves) if shares is None else shares
        return base._replace(
            grid=base.grid._replace(
                basis=directions @ base.grid.basis, shift=directions @ base.grid.shift
            ),
            shares=shares,
            anchor=np.zeros(len(directions)) if anchor is None else anchor,
            anchor_degree=float(1 / np.sum(shares**2 / base.degrees)),
        )

    def first_state(self, model: Model, coefficients: Floats, sigma: float, rho: float) -> State:
        """Return a state with these warps, the template that they imply, and white noise."""
        (n_curves, size), time = coefficients.shape, self.problem.unit_time
        whitening = np.zeros((n_curves, 2, time.size))
        whitening[:, 0] = self.seen * (np.sqrt(model.grid.weights * time.size) if self.srvf else 1)
        if self.problem.options.rho is not None or not model.learn_rho:
            rho = self.problem.options.rho or 0.0
        return State(
            coefficients=coefficients,
            template=np.zeros(self.n_pieces + 3),
            pieces=np.zeros((self.n_pieces, 4)),
            smoothness=np.ones(1),
            stiffness=np.ones(self.n_pieces + 1),
            gain=np.ones(n_curves),
            offset=np.zeros(n_curves),
            loading=np.zeros(n_curves),
            factor=np.zeros(time.size),
            variance=np.full(n_curves, 0.5),
            autocorrelation=np.zeros(n_curves),
            whitening=whitening,
            determinant=np.zeros(n_curves),
            sigma=np.array([sigma]),
            rho=np.array([rho]),
            axes=np.tile(np.eye(size), (n_curves, 1, 1)),
            curvatures=np.zeros((n_curves, size)),
            information=np.zeros(size),
            steps=np.r_[np.full(n_curves, 0.5), 0.1, 0.1, 0.1],
        )

    def power(self, errors: Floats | None = None) -> float:
        """Return the likelihood's power, given the innovations once they are known."""
        n_times = self.curves.shape[1]
        if self.problem.options.power is not None:
            return self.problem.options.power
        if self.srvf:
            return min(EFFECTIVE_POINTS / n_times, 1.0)
        return 1.0 if errors is None else min(max(1 / repeats(errors), LEAST_POINTS / n_times), 1.0)

    def template(self, state: State) -> Floats:
        """Return the state's template, or its SRVF, on the grid."""
        identity = np.zeros_like(state.coefficients[:1])
        return warped_srvfs(self.grid, identity, state.pieces[None])[0]

    def programmed_coefficients(self, template: Floats | None) -> Floats:
        """Return smooth warps by dynamic programming, to `template` or to the curves' own mean."""
        problem, time = self.problem, self.problem.unit_time
        even = np.linspace(0, 1, min(time.size, 128))

        def resampled(q: Floats) -> Floats:
            q = interpolate(even, time, q)
            return q / np.maximum(np.sqrt(np.mean(q**2, axis=-1, keepdims=True)), 1e-300)

        q = resampled(problem.srvfs)
        if template is None:
            warps = karcher_template(q, ROUGHNESS_PENALTY, max_iter=3).warps
        else:
            reference = resampled(template if self.srvf else srvf(template, time))
            warps = optimal_warps(reference, q, ROUGHNESS_PENALTY)
        return problem.project(
            interpolate(time, even, warps), 1 / (1 + (problem.harmonics / 4) ** 4)
        )
