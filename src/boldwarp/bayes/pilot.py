"""A short run, the same for all chains, that settles what the chains then hold fixed."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats
from boldwarp.bayes.draws import Draws
from boldwarp.bayes.kernels.curve import NOISE_SCALE
from boldwarp.bayes.kernels.likelihood import misfits
from boldwarp.bayes.model import Design
from boldwarp.bayes.scales import learned_scales, prior_scales
from boldwarp.bayes.state import State
from boldwarp.bayes.warm_up import SEARCHED, WarmUp


class Pilot:
    """It finds whether the curves share noise, the prior's proportions, the power and the anchor.

    The anchor holds the mean warp as firmly as the data hold a warp. A looser one would let it
    wander for thousands of sweeps, and a tighter one would slow each node's own moves.
    """

    def __init__(self, design: Design, seed: int) -> None:
        self.design, self.seed = design, seed

    @cached_property
    def settled(self) -> Draws:
        """The arguments of `Design.model`, where the anchor is diagonal, and the power."""
        design, rng = self.design, np.random.default_rng(derive_seed(self.seed, "pilot"))
        scaling = np.diag(prior_scales(design.problem.harmonics))
        run = WarmUp(design, design.model(scaling), scaling, design.power(), rng)
        state = run.first_state()
        for step in range(SEARCHED):
            run.search(state, step, 6)
        if not design.srvf and run.power > 0:
            run = self._with_shared_noise(run, state)
            for _ in range(2):
                errors = misfits(run.model, state)[0]
                # What lies below the noise's floor is the bases' error, and is no reason to temper.
                floor = np.sqrt(2 * NOISE_SCALE / run.model.counts)[:, None]
                power = design.power(errors + (errors != 0) * rng.normal(0, floor, errors.shape))
                run = self._rescaled(replace(run, power=power), state)
                for _ in range(2):
                    run.tune(state, 10)
        # At the identity, or a steep warp would get most of the anchor, and be held there by it.
        state.coefficients[:] = 0.0
        information = run.information(state)
        anchor, rotation = np.linalg.eigh(information.sum(axis=0))
        shares = np.trace(information, axis1=1, axis2=2) + run.model.degrees / state.sigma**2
        return {
            "directions": rotation.T @ run.directions,
            "anchor": np.maximum(anchor, 0),
            "shares": shares / shares.sum(),
            "first_loadings": state.loading * run.model.shared,
            "power": np.array(run.power),
        }

    def _with_shared_noise(self, run: WarmUp, state: State) -> WarmUp:
        """Try the shared term, and keep it if it is clearly stronger than chance would make it."""
        sharing = replace(run, model=run.model._replace(shared=True))
        trial = State(*(array.copy() for array in state))
        trial.loading[:] = np.sqrt(trial.variance) / 2
        strengths = []
        for _ in range(6):
            sharing.tune(trial, 8)
            # Among many curves the factor shrinks as the loadings grow, so only the product tells.
            shares = np.sort(trial.loading**2 / trial.variance) * trial.factor.var()
            strengths.append(shares[:-1].sum())
        # Independent noise of this shape has a leading component of up to (1 + sqrt(ratio))^2.
        ratio = len(state.loading) / run.model.counts.mean()
        if np.mean(strengths[3:]) < 1.2 * (1 + np.sqrt(ratio)) ** 2:
            return run
        for own, other in zip(state, trial, strict=True):
            own[:] = other
        return sharing

    def _rescaled(self, run: WarmUp, state: State) -> WarmUp:
        """Return the run under the prior's learned proportions, with `state` in its coordinates."""
        old: Floats = np.diag(run.directions)
        information = run.information(state)
        pulls = (information @ state.coefficients[..., None])[..., 0] - run.gradients(state)
        pulls -= (
            information
            @ np.linalg.lstsq(
                information.sum(0) + np.eye(len(old)) * len(pulls) / state.sigma**2, pulls.sum(0)
            )[0]
        )
        harmonics, spread = self.design.problem.harmonics, run.model.spread_scale
        new = learned_scales(harmonics, information / np.outer(old, old), pulls / old, spread)
        state.coefficients[:] *= old / new
        model = self.design.model(np.diag(new))._replace(shared=run.model.shared)
        return replace(run, model=model, directions=np.diag(new))
