"""The dissertation's Model 1 (Lu, Herbei and Kurtek, 2017) and Model 2, with their pCN sampler.

Its slips are corrected: warps are exp_1(g) with |g| < pi / 2, an illegal proposal is a rejection,
the chain starts at the identity and the mean SRVF, and the variance's scale is b + SSE / 2. Its
periodic standardisation is kept, although that leaves no distribution invariant.
"""

from functools import cached_property
from typing import Any

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.bayes import car
from boldwarp.bayes.chain import Chain
from boldwarp.bayes.draws import aligning_warps
from boldwarp.bayes.kernels.geometry import warped_srvfs
from boldwarp.bayes.problem import Problem
from boldwarp.geometry.bases import fourier_basis
from boldwarp.geometry.interpolation import interpolate
from boldwarp.geometry.srvfs import warp_srvf
from boldwarp.geometry.warps import center_warps

SIGMA_G, VARIANCE_SHAPE, VARIANCE_SCALE = 4.0, 0.1, 0.1
STANDARDISE_EVERY = 1000


class PublishedChain(Chain):
    """One stage of `max_sweeps` iterations, of which the first half is burn-in."""

    def __init__(self, problem: Problem, seed: int, index: int) -> None:
        super().__init__(problem, seed, index)
        half = problem.max_sweeps // 2
        self.thinning = -(-half // 500)
        self.n_warm_ups = self.n_draws = half // self.thinning
        time, q = problem.unit_time, problem.srvfs
        self.basis = fourier_basis(time, len(problem.harmonics) + 1)
        self.template_sd = 0.8 * np.ptp(np.percentile(q, [2.5, 97.5])) / np.r_[1, problem.harmonics]
        # Each SRVF as straight lines between even knots, in the form that the kernel evaluates.
        even = np.linspace(0, 1, time.size if np.ptp(np.diff(time)) < 1e-9 else 8 * time.size)
        knots = interpolate(even, time, q)
        self.pieces = np.zeros((len(q), even.size - 1, 4))
        self.pieces[..., 0], self.pieces[..., 1] = knots[:, :-1], np.diff(knots)

    @cached_property
    def prior(self) -> car.CarNoise:
        return car.CarNoise(self.problem.graph, self.problem.options.rho or 0.0)

    def start(self) -> None:
        q = self.problem.srvfs
        self._place(np.zeros((len(q), len(self.problem.harmonics))), q.mean(axis=0))
        self.arrays["variance"] = np.array(q.var(axis=0).mean() + VARIANCE_SCALE / q.size)

    def warm_up(self, step: int) -> None:
        self.draw()

    def draw(self) -> dict[str, Any]:
        accepted = np.mean([self._iterate() for _ in range(self.thinning)])
        state = self.arrays
        template, variance = state["template"] @ self.basis, float(state["variance"])
        spread = state["warped"].size * np.log(2 * np.pi * variance)
        return {
            "coefficients": state["coefficients"].astype("f4"),
            "uncentred_template": template,
            "sigma": np.sqrt(variance),
            "log_likelihood": -(spread + np.sum((state["warped"] - template) ** 2) / variance) / 2,
            "acceptance_rate": accepted,
        }

    def _iterate(self) -> float:
        """Steps 2 to 5 of the dissertation's section 3.3.3. Return the share of warps moved."""
        accepted = self._move_warps()
        self._move_template()
        self.sweeps += 1
        if self.sweeps % STANDARDISE_EVERY == 0:
            self._standardise()
        errors = self.arrays["warped"] - self.arrays["template"] @ self.basis
        scale = VARIANCE_SCALE + np.vdot(errors, errors) / 2
        self.arrays["variance"] = np.array(scale / self.rng.gamma(VARIANCE_SHAPE + errors.size / 2))
        return accepted

    def _move_warps(self) -> float:
        """Model 2 accepts all warps or none. Model 1's are independent, so each decides alone."""
        state, problem, joint = self.arrays, self.problem, self.problem.options.model == "model2"
        points, template = state["coefficients"], state["template"] @ self.basis
        if joint:
            noise = self.prior.draw(points.shape[1], self.rng)
        else:
            noise = self.rng.standard_normal(points.shape)
        n_decisions = 1 if joint else len(points)
        proposed = self._propose(points, noise * (SIGMA_G / problem.harmonics), (n_decisions, 1))
        warped = warped_srvfs(problem.grid, proposed, self.pieces)
        gains = (state["warped"] - warped) * (state["warped"] + warped - 2 * template)
        gain = gains.reshape(n_decisions, -1).sum(axis=1) / (2 * state["variance"])
        moved = (np.log(self.rng.random(n_decisions)) < gain)[:, None]  # False for NaN: no warp
        np.copyto(points, proposed, where=moved)
        np.copyto(state["warped"], warped, where=moved)
        return np.count_nonzero(moved) / n_decisions

    def _move_template(self) -> None:
        state = self.arrays
        noise = self.template_sd * self.rng.standard_normal(len(self.basis))
        proposed = self._propose(state["template"], noise, (1,))
        old, new = state["template"] @ self.basis, proposed @ self.basis
        gain = (old - new) @ (len(state["warped"]) * (old + new) - 2 * state["warped"].sum(axis=0))
        if np.log(self.rng.random()) < gain / (2 * state["variance"]):
            state["template"] = proposed

    def _propose(self, current: Floats, noise: Floats, shape: tuple[int, ...]) -> Floats:
        """The Z-mixture pCN proposal: sqrt(1 - beta^2) x + beta (a draw from the prior)."""
        betas = self.problem.options.betas
        beta = np.take(betas, (self.rng.random(shape) * len(betas)).astype(int))
        return np.sqrt(1 - beta**2) * current + beta * noise

    def _standardise(self) -> None:
        time, state = self.problem.unit_time, self.arrays
        warps, inner = center_warps(aligning_warps(self.problem, state["coefficients"]), time)
        self._place(
            self.problem.project(warps), warp_srvf(state["template"] @ self.basis, inner, time)
        )

    def _place(self, coefficients: Floats, template: Floats) -> None:
        self.arrays["coefficients"] = coefficients
        self.arrays["template"] = np.linalg.lstsq(self.basis.T, template)[0]
        self.arrays["warped"] = warped_srvfs(self.problem.grid, coefficients, self.pieces)
