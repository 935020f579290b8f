"""The default sampler: Gibbs steps, and Hamiltonian Monte Carlo for one node's warp at a time."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from boldwarp._utils.seeds import derive_seed
from boldwarp.bayes.chain import Chain
from boldwarp.bayes.draws import Draws
from boldwarp.bayes.kernels.likelihood import innovations
from boldwarp.bayes.kernels.sweep import sweep
from boldwarp.bayes.model import Design
from boldwarp.bayes.state import Model, State
from boldwarp.bayes.warm_up import ANNEALED, SEARCHED, WarmUp

WARM_UPS = 30
DRAWS = 500


class Pilot:
    """A short run, the same for all chains, that measures how firmly the data hold a warp.

    The anchor holds the mean warp just that firmly. A looser one would let it wander for thousands
    of sweeps, and a tighter one would slow each node's own moves.
    """

    def __init__(self, design: Design, seed: int) -> None:
        self.design, self.seed = design, seed

    @cached_property
    def anchoring(self) -> Draws:
        """The arguments of `Design.model`, where the anchor is diagonal, and the power."""
        design, rng = self.design, np.random.default_rng(derive_seed(self.seed, "pilot"))
        scaling, n_curves = np.diag(1 / design.problem.harmonics), len(design.curves)
        model = design.model(scaling, np.zeros(len(scaling)), np.full(n_curves, 1 / n_curves))
        warm_up = WarmUp(design, model, scaling, design.power(), rng)
        state = warm_up.first_state()
        for step in range(SEARCHED):
            warm_up.search(state, step, 6)
        warm_up = replace(warm_up, power=design.power(innovations(model, state)))
        warm_up.tune(state, 20)
        # At the identity, or a steep warp would get most of the anchor, and be held there by it.
        state.coefficients[:] = 0.0
        information = warm_up.information(state)
        anchor, rotation = np.linalg.eigh(information.sum(axis=0))
        shares = np.trace(information, axis1=1, axis2=2) + model.degrees / state.sigma**2
        return {
            "directions": rotation.T @ scaling,
            "anchor": np.maximum(anchor, 0),
            "shares": shares / shares.sum(),
            "power": np.array(warm_up.power),
        }


class HamiltonianChain(Chain):
    """Each chain searches from its own random start, so R-hat can see a second mode."""

    n_warm_ups = WARM_UPS

    def __init__(self, pilot: Pilot, index: int) -> None:
        super().__init__(pilot.design.problem, pilot.seed, index)
        self.pilot, self.design, options = pilot, pilot.design, self.problem.options
        wanted = max(DRAWS, int(3 * options.min_ess / options.n_chains))
        self.n_draws = min(wanted, options.max_sweeps * 5 // 8)

    @cached_property
    def model(self) -> Model:
        return self.design.model(*(self.arrays[key] for key in ("directions", "anchor", "shares")))

    @property
    def power(self) -> float:
        return float(self.arrays["power"])

    @property
    def state(self) -> State:
        return State(*(self.arrays[name] for name in State._fields))

    @property
    def _warming(self) -> WarmUp:
        return WarmUp(self.design, self.model, self.arrays["directions"], self.power, self.rng)

    def start(self) -> None:
        self.arrays = dict(self.pilot.anchoring)
        self.arrays |= self._warming.first_state()._asdict()

    def warm_up(self, step: int) -> None:
        warming, state, n_sweeps = self._warming, self.state, self._sweeps_per_warm_up()
        searched = step if self.thinning == 1 else step + ANNEALED
        if searched < SEARCHED:  # without the anchor, which would keep a warp from moving far
            free = self.model._replace(anchor=np.zeros_like(self.model.anchor))
            replace(warming, model=free).search(state, searched, n_sweeps)
        elif searched == SEARCHED:
            warming.centre(state)
            warming.tune(state, n_sweeps)
        else:
            warming.tune(state, n_sweeps, 0.3 if step < WARM_UPS - 8 else 0.05, memory=0.85)
        self.sweeps += n_sweeps

    def draw(self) -> dict[str, Any]:
        design, state = self.design, self.state
        fit, acceptance = sweep(self.model, state, self.rng, self.thinning, self.power, 0.0)
        self.sweeps += self.thinning
        # Only the product of gain and template is identified, so keep it for the average curve.
        gains, offsets = design.scales * state.gain, design.levels + design.scales * state.offset
        kept = {
            "coefficients": (state.coefficients @ self.arrays["directions"]).astype("f4"),
            "uncentred_template": offsets.mean() + gains.mean() * design.template(state),
            "sigma_g": state.sigma[0],
            "rho": state.rho[0],
            "noise_sd": (design.scales * np.sqrt(state.variance)).astype("f4"),
            "log_likelihood": fit - self.model.counts @ np.log(design.scales),
            "acceptance_rate": acceptance,
            "power": self.power,
        }
        if not design.srvf:
            kept["gain"] = (gains / gains.mean()).astype("f4")
            kept["autocorrelation"] = state.autocorrelation.astype("f4")
        return kept

    def longest_thinning(self) -> int:
        left = self.problem.options.max_sweeps - self.sweeps
        return (left - WARM_UPS * self._sweeps_per_warm_up()) // self.n_draws

    def _sweeps_per_warm_up(self) -> int:
        return min(10, self.problem.options.max_sweeps // 80)
