"""The penalised rank-one fits behind `SurfaceFPCA`, and their cross-validation.

Each minimises ‖X - u fᵀ‖² + λ (uᵀu) fᵀPf over scores u and a function f (Lila, Aston and Sangalli,
2016). For a unit u the best f is S Xᵀu, where S is the smoother; for a fixed f the best u is
X f / (‖f‖² + λ fᵀPf). A held-out sample is scored by that last formula.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh, svds

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.validation import Floats, Ints
from boldwarp.fpca.smoother import MeshSmoother

_TINY = np.finfo(float).tiny
# A tolerance and the most rounds. Ranking strengths a factor of ten apart needs little precision.
ROUGH, PRECISE = (2e-3, 30), (1e-9, 500)


@dataclass(frozen=True)
class Component:
    """Unit `scores` u, the `rough` function Xᵀu, and its smooth `function` at grid `level`."""

    level: int
    scores: Floats
    rough: Floats
    function: Floats


class Reduced:
    """Exact fits to complete data, in which u is the top eigenvector of the n x n matrix X S Xᵀ.

    Every sample is smoothed once per λ. After that, folds need no solves, and a deflation two.
    """

    def __init__(self, residual: Floats, smoother: MeshSmoother) -> None:
        self.residual, self.smoother = residual, smoother
        self._grams: dict[int, tuple[Floats, Floats]] = {}

    def fit(self, level: int) -> Component:
        """Return the best component for λ = `smoother.grid[level]`."""
        scores = _top_eigenpair(self._gram_pair(level)[0])[1]
        rough = scores @ self.residual
        return Component(level, scores, rough, self.smoother.apply(level, rough))

    def validation_gains(self, folds: list[Ints]) -> Floats:
        """Return, for each λ, the mean fall in a held-out sample's squared error."""
        levels = range(len(self.smoother.grid))
        grams = thread_map(self._gram_pair, levels, self.smoother.n_jobs, "Smoothing")
        gains = np.zeros(len(grams))
        for held in folds:
            rest = np.delete(np.arange(len(self.residual)), held)
            for level, (once, twice) in enumerate(grams):
                block = once[np.ix_(rest, rest)]
                block -= block.mean(axis=0)
                block -= block.mean(axis=1, keepdims=True)
                scores = np.zeros(len(once))
                divisor, scores[rest] = _top_eigenpair(block)
                if divisor > 1e-14 * once.trace():  # else only held-out samples vary
                    spread = np.var(once[held] @ scores) / divisor
                    gains[level] += spread * (2 - scores @ twice @ scores / divisor)
        return gains / len(folds)

    def deflate(self, component: Component) -> None:
        """Subtract `component` from the data."""
        u, f = component.scores, component.function

        def update(level: int) -> None:
            smooth = f
            for gram in self._grams[level]:
                smooth = self.smoother.apply(level, smooth)
                change = np.outer(self.residual @ smooth - f @ smooth / 2 * u, u)
                gram -= change + change.T

        thread_map(update, list(self._grams), self.smoother.n_jobs)
        self.residual -= np.outer(u, f)

    def _gram_pair(self, level: int) -> tuple[Floats, Floats]:
        """X S Xᵀ and X S² Xᵀ."""
        if level not in self._grams:
            smooth = self.smoother.apply(level, self.residual.T)
            self._grams[level] = self.residual @ smooth, smooth.T @ smooth
        return self._grams[level]


class Alternating:
    """Fits by alternating between u and f, for data with gaps or with very many samples.

    With gaps, the exact step for f needs new factors in every round. Filling the gaps from the
    current fit instead majorises the objective, so it has the same solutions and reuses them.
    The rounds run out only between directions that explain almost the same variance.
    """

    def __init__(
        self,
        residual: Floats,
        seen: Floats,
        smoother: MeshSmoother,
        effort: tuple[float, int] = PRECISE,
    ) -> None:
        self.residual, self.seen, self.smoother = residual, seen, smoother
        self.effort = effort

    def fit(self, level: int) -> Component:
        """Return the best component for λ = `smoother.grid[level]`."""
        everyone = np.ones((len(self.residual), 1))
        start = _top_singular_vector(self.residual)[:, None]
        scores, rough, functions = self._alternate(level, everyone, start, *self.effort)
        return Component(level, _unit(scores)[:, 0], rough[:, 0], functions[:, 0])

    def validation_gains(self, folds: list[Ints]) -> Floats:
        """Return, for each λ, the mean fall in a held-out sample's squared error."""
        training = np.ones((len(self.residual), len(folds)))
        for fold, held in enumerate(folds):
            training[held, fold] = 0
        # A start shared by the folds would leak held-out samples into fits that stop early.
        starts = np.transpose(
            [_top_singular_vector(self.residual * t[:, None]) for t in training.T]
        )

        def gain(level: int) -> float:
            scores, _, functions = self._alternate(level, training, starts, *ROUGH)
            scores = _centred(scores, 1 - training)
            fitted = scores**2 * (self.seen @ functions**2)
            gains = (2 * scores * (self.residual @ functions) - fitted).sum(axis=0)
            return np.mean(gains / (1 - training).sum(axis=0))

        return np.array(thread_map(gain, range(len(self.smoother.grid)), self.smoother.n_jobs))

    def deflate(self, component: Component) -> None:
        """Subtract `component` from the data."""
        self.residual -= self.seen * np.outer(component.scores, component.function)

    def _alternate(
        self, level: int, training: Floats, scores: Floats, tolerance: float, rounds: int
    ) -> tuple[Floats, Floats, Floats]:
        """Improve `scores` for each column of `training`; return everyone's, and Xᵀu and f."""
        functions: Floats = np.zeros((self.residual.shape[1], training.shape[1]))
        for _ in range(rounds):
            weights = _centred(scores, training) if training.shape[1] > 1 else scores
            unit, previous = _unit(weights), functions * np.linalg.norm(weights, axis=0)
            rough = (unit.T @ self.residual).T + (1 - (unit.T**2 @ self.seen).T) * previous
            functions = self.smoother.apply(level, rough)
            penalty = np.maximum(np.sum(functions * (rough - functions), axis=0), _TINY)
            scores = self.residual @ functions / (self.seen @ functions**2 + penalty)
            if np.linalg.norm(functions - previous) <= tolerance * np.linalg.norm(functions):
                break
        return scores, rough, functions


def _top_eigenpair(matrix: Floats) -> tuple[float, Floats]:
    size = len(matrix)
    if size <= 120 or not matrix.any():
        values, vectors = eigh(matrix, subset_by_index=(size - 1, size - 1), check_finite=False)
    else:
        start = np.random.default_rng(0).standard_normal(size)
        values, vectors = eigsh(matrix, 1, which="LA", v0=start, tol=1e-13)
    return values[0], vectors[:, 0]


def _top_singular_vector(matrix: Floats) -> Floats:
    if min(matrix.shape) == 1 or not matrix.any():
        return _unit(matrix[:, :1])[:, 0]
    return svds(matrix, 1, tol=1e-3, rng=0)[0][:, 0]


def _centred(scores: Floats, members: Floats) -> Floats:
    """Each column centred over its members, and zero elsewhere."""
    return members * (scores - (members * scores).sum(axis=0) / members.sum(axis=0))


def _unit(columns: Floats) -> Floats:
    return columns / np.maximum(np.linalg.norm(columns, axis=0), _TINY)
