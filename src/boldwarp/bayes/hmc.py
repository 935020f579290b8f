"""The default sampler: Gibbs steps, and Hamiltonian Monte Carlo for one node's warp at a time."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from boldwarp.bayes.chain import Chain
from boldwarp.bayes.draws import packed
from boldwarp.bayes.kernels.sweep import sweep
from boldwarp.bayes.model import LEAST_POINTS
from boldwarp.bayes.pilot import Pilot
from boldwarp.bayes.state import Model, State
from boldwarp.bayes.warm_up import ANNEALED, SEARCHED, WarmUp

WARM_UPS = 30
DRAWS = 500


class HamiltonianChain(Chain):
    """Each chain searches from its own random start, so R-hat can see a second mode."""

    n_warm_ups = WARM_UPS

    def __init__(self, pilot: Pilot, index: int) -> None:
        super().__init__(pilot.design.problem, pilot.seed, index)
        self.pilot, self.design, options = pilot, pilot.design, self.problem.options
        wanted = max(DRAWS, int(3 * options.min_ess / options.n_chains))
        if self.problem.is_large:  # nearly as many effective draws, in 40% of the space
            wanted, self.thinning = int(0.4 * wanted), 3
        self.n_draws = min(wanted, self.problem.max_sweeps * 5 // 8 // self.thinning)

    @cached_property
    def model(self) -> Model:
        model = self.design.model(*(self.arrays[key] for key in ("directions", "anchor", "shares")))
        return model._replace(shared=bool(self.arrays["first_loadings"].any()))

    @property
    def power(self) -> float:
        return float(self.arrays["power"])

    @property
    def state(self) -> State:
        return State(*(self.arrays[name] for name in State._fields))

    @property
    def _warming(self) -> WarmUp:
        directions, loadings = self.arrays["directions"], self.arrays["first_loadings"]
        return WarmUp(self.design, self.model, directions, self.power, self.rng, loadings)

    def start(self) -> None:
        self.arrays = dict(self.pilot.settled)
        self.arrays |= self._warming.first_state()._asdict()

    def warm_up(self, step: int) -> None:
        warming, state, n_sweeps = self._warming, self.state, self._sweeps_per_warm_up()
        searched = step if self.stage == 0 else step + ANNEALED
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
        cosines = state.coefficients @ self.arrays["directions"]
        kept = {
            "coefficients": packed(cosines) if self.problem.is_large else cosines.astype("f4"),
            "uncentred_template": offsets.mean() + gains.mean() * design.template(state),
            "sigma_g": state.sigma[0],
            "rho": state.rho[0],
            "noise_sd": (design.scales * np.sqrt(state.variance)).astype("f4"),
            "log_likelihood": fit - self.model.counts @ np.log(design.scales),
            "acceptance_rate": acceptance,
            "power": self.power,
            "coarsened": float(self.arrays.get("coarsened", 1.0)),
        }
        if not design.srvf:
            kept["gain"] = (gains / gains.mean()).astype("f4")
            kept["autocorrelation"] = state.autocorrelation.astype("f4")
        if self.model.shared:
            shares = state.loading**2 / (state.loading**2 + state.variance)
            kept["shared_noise"] = shares.mean()
        return kept

    def can_coarsen(self) -> bool:
        enough = self.power * len(self.problem.time) > 1.2 * LEAST_POINTS
        return self.problem.options.power is None and enough and self.longest_thinning() >= 4

    def coarsen(self) -> None:
        factor = max(0.5, LEAST_POINTS / (self.power * len(self.problem.time)))
        self.arrays["power"] = factor * self.arrays["power"]
        self.arrays["coarsened"] = self.arrays.get("coarsened", np.array(1.0)) * factor
        self._next_stage(2)

    def longest_thinning(self) -> int:
        left = self.problem.max_sweeps - self.sweeps
        return (left - WARM_UPS * self._sweeps_per_warm_up()) // self.n_draws

    def _sweeps_per_warm_up(self) -> int:
        return min(10, self.problem.max_sweeps // 80)
