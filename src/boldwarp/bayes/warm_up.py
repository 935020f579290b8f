"""How a chain finds the posterior's main mode and its step sizes. No draw is kept from here."""

from dataclasses import dataclass

import numpy as np

from boldwarp.bayes.kernels.likelihood import gauss_newton
from boldwarp.bayes.kernels.sweep import sweep
from boldwarp.bayes.kernels.template import draw_template
from boldwarp.bayes.model import EFFECTIVE_POINTS, Design
from boldwarp.bayes.state import Model, State
from boldwarp.validation import Floats

ANNEALED = 10  # the steps over which the likelihood's power rises
RESCUES = (ANNEALED, ANNEALED + 3)
RESCUE_MARGIN = 10.0  # in log density; one draw's is uncertain by about this much
_PER_CURVE = (
    "coefficients",
    "gain",
    "offset",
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

    def first_state(self) -> State:
        """Return random warps that move the curves by about one time step."""
        spread = min(self.rng.uniform(0.3, 2.0) / len(self.design.problem.time), 0.02)
        shape = (len(self.design.curves), len(self.directions))
        return self._state_at(spread * self.rng.standard_normal(shape), self.rng.random())

    def search(self, state: State, step: int, n_sweeps: int, rate: float = 0.3) -> None:
        """Take one step from the first state: anneal, and later try dynamic programming's warps."""
        if step in RESCUES:
            self._rescue(state, against_template=step != RESCUES[0])
        # A curve stays worth some points, or the template drifts from what the curves share.
        points = max(self.power * len(self.design.problem.time), 1.0)
        heat = np.clip(EFFECTIVE_POINTS / points, 0.1, 1.0) ** max(1 - step / ANNEALED, 0)
        self.tune(state, n_sweeps, rate, float(heat))

    def tune(self, state: State, n_sweeps: int, rate: float = 0.3, heat: float = 1.0) -> None:
        """Refresh the mass matrices, then sweep while the step sizes learn at `rate`."""
        self.information(state, heat)
        model = self.model._replace(anchor=heat * self.model.anchor)
        sweep(model, state, self.rng, n_sweeps, heat * self.power, rate)

    def information(self, state: State, heat: float = 1.0) -> Floats:
        """Return each curve's information on its warp, (N, K, K), and store it in `state`."""
        products = gauss_newton(self.model, state)
        curvatures, axes = np.linalg.eigh(products)
        state.curvatures[:], state.axes[:] = np.maximum(curvatures, 0), axes.transpose(0, 2, 1)
        products *= (heat * self.power * state.gain**2 / state.variance)[:, None, None]
        state.information[:] = np.einsum("nkk->k", products) / self.model.total_degree
        return products

    def _state_at(self, points: Floats, rho: float) -> State:
        sigma = np.sqrt(np.mean(points**2) * self.model.degrees.mean()) + 1e-6
        state = self.design.first_state(self.model, points, sigma, rho)
        draw_template(self.model, state, self.rng, self.power)
        return state

    def _rescue(self, state: State, against_template: bool) -> None:
        """Give a curve its dynamic-programming warp if, after a few sweeps, that is clearly better.

        A narrow peak far from its place feels no gradient, and would be explained as noise.
        """
        template = self.design.template(state) if against_template else None
        points = self.design.programmed_coefficients(template) @ np.linalg.inv(self.directions)
        trial = self._state_at(points, 0.0)
        for _ in range(4):
            self.tune(trial, 4, 0.6)
        better = self._scores(trial) > self._scores(state) + RESCUE_MARGIN
        if better.any():
            for name in _PER_CURVE:
                getattr(state, name)[better] = getattr(trial, name)[better]
            state.sigma[:] = np.maximum(state.sigma, trial.sigma * np.sqrt(better.mean()))
            draw_template(self.model, state, self.rng, self.power)

    def _scores(self, state: State) -> Floats:
        """Each curve's log likelihood, plus its warp's log prior at the scale that suits it."""
        fit = state.determinant - self.model.counts / 2 * np.log(state.variance)
        sizes = np.sum(state.coefficients**2, axis=1)
        return self.power * fit - len(self.directions) / 2 * np.log(sizes)
