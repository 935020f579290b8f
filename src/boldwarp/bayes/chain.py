"""A Markov chain that runs in stages, and that resumes from a file to give the same draws."""

import json
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from boldwarp._utils.files import atomic
from boldwarp._utils.parallel import progress
from boldwarp._utils.seeds import derive_seed
from boldwarp.bayes.draws import Draws, centred, diagnose
from boldwarp.bayes.problem import Problem

CHECKPOINT_SECONDS = 2.0

log = logging.getLogger(__name__)


class Chain(ABC):
    """A stage is `n_warm_ups` steps of warm-up, then `n_draws` draws that are `thinning` apart.

    A later stage replaces the draws of the one before, which becomes part of its warm-up. So
    memory is fixed, and every chain keeps the same number of draws however long it runs.
    """

    n_warm_ups: int
    n_draws: int

    def __init__(self, problem: Problem, seed: int, index: int) -> None:
        self.problem, self.index = problem, index
        self.rng = np.random.default_rng(derive_seed(seed, "chain", index))
        self.checkpoints: Path | None = None  # a folder for this problem and seed alone
        self.arrays: Draws = {}  # the parameters and tuning
        self.draws: Draws = {}
        self.stage, self.thinning, self.position, self.sweeps = 0, 1, 0, 0

    @abstractmethod
    def start(self) -> None:
        """Fill in `arrays` with the first state."""

    @abstractmethod
    def warm_up(self, step: int) -> None:
        """Take one step of this stage's warm-up."""

    @abstractmethod
    def draw(self) -> dict[str, Any]:
        """Run `thinning` sweeps, and return the values to keep."""

    def longest_thinning(self) -> int:
        """Return the most thinning that a further stage can have within the cap on sweeps."""
        return 0

    def can_coarsen(self) -> bool:
        """Tell whether the likelihood's power may fall, with sweeps left to use it."""
        return False

    def coarsen(self) -> None:
        """Run a new, short stage with the likelihood's power halved."""
        raise NotImplementedError

    def run(self) -> None:
        """Run one stage, and a longer one if it lacks its share of the effective sample size.

        One chain's estimates are too noisy to go further on; the chains decide that together.
        """
        options = self.problem.options
        self._finish_stage()
        if self.problem.is_large:  # the least of so many estimates says nothing of one chain
            return
        least = min((ess for _, ess in diagnose([self.draws]).values()), default=0.0)
        shortfall = options.min_ess / options.n_chains / max(least, 1.0)
        if shortfall >= 1.25:  # the least of many noisy estimates is too low
            self.extend(1.3 * shortfall)

    def extend(self, factor: float) -> bool:
        """Run a stage about `factor` times as long as the last. Return False if the cap forbids."""
        thinning = min(round(self.thinning * np.clip(factor, 2, 6)), self.longest_thinning())
        if thinning <= self.thinning:
            return False
        self._next_stage(thinning)
        return True

    def snapshot(self) -> dict[str, Any]:
        """Return all that the chain needs in order to go on, as arrays and one text."""
        counters = [
            self.stage,
            self.thinning,
            self.position,
            self.sweeps,
            self.rng.bit_generator.state,
        ]
        content: dict[str, Any] = {f"arrays.{name}": value for name, value in self.arrays.items()}
        content |= {f"draws.{name}": value for name, value in self.draws.items()}
        return content | {"counters": json.dumps(counters)}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up the chain that gave this `state`."""
        counters = json.loads(str(state["counters"]))
        self.arrays, self.draws = (
            {key.removeprefix(group): state[key] for key in state if key.startswith(group)}
            for group in ("arrays.", "draws.")
        )
        self.stage, self.thinning, self.position, self.sweeps, self.rng.bit_generator.state = (
            counters
        )

    def save(self, path: Path) -> None:
        """Write the chain's state."""
        with atomic(path) as scratch:
            np.savez(scratch, **self.snapshot())

    def load(self, path: Path) -> None:
        """Take up the chain that `save` wrote."""
        with np.load(path) as saved:
            self.restore(saved)

    def _next_stage(self, thinning: int) -> None:
        self.stage, self.thinning, self.position, self.draws = self.stage + 1, thinning, 0, {}
        self._finish_stage()

    def _finish_stage(self) -> None:
        # A file per stage lets a restarted job replay every decision, and so reach the same end.
        file = self.checkpoints and self.checkpoints / f"{self.index + 1}-{self.stage}.npz"
        if file and file.exists():
            self.load(file)
            log.info("Chain %d resumes after %d sweeps.", self.index + 1, self.sweeps)
        elif not self.arrays:
            self.start()
        due, n_steps = time.monotonic() + CHECKPOINT_SECONDS, self.n_warm_ups + self.n_draws
        label = f"chain {self.index + 1}, thinning {self.thinning}"
        for step in progress(range(self.position, n_steps), label):
            if step < self.n_warm_ups:
                self.warm_up(step)
            else:
                self._keep(step - self.n_warm_ups, self.draw())
            self.position = step + 1
            if file and ((now := time.monotonic()) > due or self.position == n_steps):
                self.save(file)
                # Saving a large chain is slow; it gets at most a twentieth of the time.
                due = now + max(CHECKPOINT_SECONDS, 20 * (time.monotonic() - now))
        self.draws = centred(self.problem, self.draws)

    def _keep(self, row: int, values: dict[str, Any]) -> None:
        for name, value in values.items():
            if row == 0:
                self.draws[name] = np.zeros((self.n_draws, *np.shape(value)), np.result_type(value))
            self.draws[name][row] = value
