"""How a chain finds the posterior's main mode and its step sizes. No draw is kept from here."""

from dataclasses import dataclass

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.bayes.draws import aligning_warps
from boldwarp.bayes.kernels.curve import NOISE_SCALE, NOISE_SHAPE
from boldwarp.bayes.kernels.likelihood import gauss_newton, misfits
from boldwarp.bayes.kernels.sweep import sweep
from boldwarp.bayes.model import EFFECTIVE_POINTS, Design
from boldwarp.bayes.state import Model, State
from boldwarp.geometry.warps import compose_warps, invert_warps

ANNEALED = 10  # the steps over which the likelihood's power rises
RESTART, RESCUE, SEARCHED = ANNEALED, ANNEALED + 2, ANNEALED + 4
SETTLING = 15  # draws of the template, in which its smoothness finds its level
MARGIN = 6.0  # twice the uncertainty of one curve's log evidence
_PER_CURVE = (
    "coefficients",
    "gain",
    "offset",
    "loading",
    "variance",
    "autocorrelation",
    "whitening",
    "determinant",
)


@dataclass(frozen=True)
class WarmUp:
    """`directions` holds the model's coordinates, as rows in the cosine basis."""

    design: Design
    model: Model
    directions: Floats
    power: float
    rng: np.random.Generator
    loadings: Floats | float = 0.0  # where those on the shared noise start

    def first_state(self) -> State:
        """Return random warps that move the curves by about one time step."""
        spread = min(self.rng.uniform(0.3, 2.0) / len(self.design.problem.time), 0.02)
        shape = (len(self.design.curves), len(self.directions))
        return self._state_at(spread * self.rng.standard_normal(shape), self.rng.random())

    def search(self, state: State, step: int, n_sweeps: int) -> None:
        """Take one of `SEARCHED` steps: anneal, then try dynamic programming's warps.

        A narrow peak far from its place feels no gradient, and would be explained as noise.
        """
        if step == RESTART:
            self._restart(state)
        if step == RESCUE:
            self._rescue(state)
        # A curve stays worth some points, or the template drifts from what the curves share.
        points = max(self.power * len(self.design.problem.time), 1.0)
        heat = np.clip(EFFECTIVE_POINTS / points, 0.1, 1.0) ** max(1 - step / ANNEALED, 0)
        self.tune(state, n_sweeps, heat=float(heat))

    def centre(self, state: State) -> None:
        """Move the warps' mean to the anchor, and the template with it."""
        problem, time = self.design.problem, self.design.problem.unit_time
        cosines = state.coefficients @ self.directions
        mean = aligning_warps(problem, self.model.shares @ cosines)
        warps = compose_warps(aligning_warps(problem, cosines), invert_warps(mean, time), time)
        shifts = cosines * problem.grid.shift
        centred = problem.project(warps) + shifts - self.model.shares @ shifts
        state.coefficients[:] = centred @ np.linalg.inv(self.directions)
        self._draw_template(state)

    def tune(
        self, state: State, n_sweeps: int, rate: float = 0.3, heat: float = 1.0, memory: float = 0.0
    ) -> None:
        """Refresh the mass matrices, then sweep while the step sizes learn at `rate`.

        They keep the share `memory` of their old value: an average suits more of the posterior.
        """
        self.information(state, heat, memory)
        sweep(self.model, state, self.rng, n_sweeps, heat * self.power, rate)

    def information(self, state: State, heat: float = 1.0, memory: float = 0.0) -> Floats:
        """Return each curve's information on its warp, (N, K, K), and store it in `state`."""
        products = gauss_newton(self.model, state) * (state.gain**2)[:, None, None]
        if memory:
            old = state.axes.transpose(0, 2, 1) * state.curvatures[:, None] @ state.axes
            products += memory * (old - products)
        curvatures, axes = np.linalg.eigh(products)
        state.curvatures[:], state.axes[:] = np.maximum(curvatures, 0), axes.transpose(0, 2, 1)
        products *= (heat * self.power / state.variance)[:, None, None]
        state.information[:] = np.einsum("nkk->k", products) / self.model.total_degree
        return products

    def gradients(self, state: State) -> Floats:
        """Return the gradient of each curve's energy in its warp's coordinates."""
        return misfits(self.model, state)[1] * (self.power / state.variance)[:, None]

    def _draw_template(self, state: State) -> None:
        sweep(self.model, state, self.rng, 0, self.power, 0.0)

    def _state_at(self, points: Floats, rho: float) -> State:
        sigma = np.sqrt(np.mean(points**2) * self.model.degrees.mean()) + 1e-6
        state = self.design.first_state(self.model, points, sigma, rho)
        state.loading[:] = self.loadings
        # With a variance that is too large, the warps would drift at once. With a template that is
        # still rough, thousands of them would fit their noise to its ripples, and so deepen those.
        for _ in range(SETTLING):
            self._draw_template(state)
            state.variance[:] = self._variances(state)
        return state

    def _programmed(self, template: Floats | None) -> State:
        """Return the state that a few sweeps reach from dynamic programming's warps."""
        points = self.design.programmed_coefficients(template) @ np.linalg.inv(self.directions)
        trial = self._state_at(points, 0.0)
        for _ in range(5):
            self.tune(trial, 4, 0.6)
        return trial

    def _restart(self, state: State) -> None:
        """Take the Karcher mean's warps for all curves, if together they are clearly better."""
        trial = self._programmed(None)
        new, old = (self._evidence(each, each.coefficients.var()) for each in (trial, state))
        if new.sum() > old.sum() + MARGIN * np.sqrt(len(old)):
            for own, other in zip(state, trial, strict=True):
                own[:] = other

    def _rescue(self, state: State) -> None:
        """Give each curve its best warp to the chain's own template, if that is clearly better."""
        trial = self._programmed(self.design.template(state))
        spread = max(state.coefficients.var(), trial.coefficients.var())
        better = self._evidence(trial, spread) > self._evidence(state, spread) + MARGIN
        if better.any():
            for name in _PER_CURVE:
                getattr(state, name)[better] = getattr(trial, name)[better]
            state.sigma[:] = np.maximum(state.sigma, trial.sigma * np.sqrt(better.mean()))
            self._draw_template(state)

    def _variances(self, state: State) -> Floats:
        """Return the noise variances that the residuals imply."""
        squares = np.sum(misfits(self.model, state)[0] ** 2, axis=1)
        shape = NOISE_SHAPE + self.power * self.model.counts / 2
        return (NOISE_SCALE + self.power * squares / 2) / shape

    def _evidence(self, state: State, spread: float) -> Floats:
        """Return the log mass of each curve's mode, if its coefficients are N(0, spread).

        That is its log likelihood, less the divergence of the Laplace approximation from the prior.
        """
        fit = state.determinant - self.model.counts / 2 * np.log(self._variances(state))
        narrowing = np.eye(len(self.directions)) + spread * self.information(state)
        distance = np.sum(state.coefficients**2, axis=1) / spread
        return self.power * fit - (distance + np.linalg.slogdet(narrowing)[1]) / 2
