"""How much better steps explain a stretch of a few series than noise and drift do."""

import numpy as np
from scipy import ndimage

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.pursuit import NEVER, pursue
from boldwarp.changepoints.resampling import Null
from boldwarp.changepoints.stepwise import Stepwise
from boldwarp.changepoints.waves import Spectra, binned, in_waves

SHORTEST = 5  # frames in a segment; anything briefer is a spike
# These priors, as twice their negative logs, affect the power of the test but not its level.
_SPECTRUM_COSTS = np.array([0.0, 14.0, 14.0])
_STEP_COST = 2.5  # for each column that it moves, beyond the cost of choosing its bin
_JOINT_COST = 3.0  # of changes in all columns, against changes in a favoured one
_TRANSIENT = 3.0  # how much louder a filter may leave the ends


class Evidence:
    """The log Bayes factor for steps in the columns of `series`, which has no gaps or spikes.

    The steps are in one of the first `favoured` columns, or in all, and the noise follows one of
    its `Spectra`. A filter may have left a transient within `margin` frames of each end.
    """

    def __init__(self, series: Floats, detrend: bool, margin: int, favoured: int) -> None:
        series = series / np.diff(series, axis=0).std(axis=0)
        coefficients, self.waves, self.width = in_waves(series, detrend)
        self._coefficients, n_bins = coefficients.T, self.waves.n_bins
        power = self._coefficients**2
        spectra = np.stack([Spectra.fit(own, self.waves) for own in power], axis=1)
        # Replicates are equally noisy throughout, so the data pay more where they are louder.
        self._loudness = _loudness(bins := binned(series, self.width))
        spectra *= np.minimum(_quiet_share(bins) * self._loudness.max(axis=1), 1)[:, None]
        self._groups = [slice(j, j + 1) for j in range(min(favoured, len(power)))]
        self._groups += [slice(0, len(power))] * (len(power) > 1)
        self._priors = self._log_priors(-(power / spectra + np.log(spectra)).sum(axis=2))
        self._weighted = (self._coefficients / spectra).astype(np.float32)
        whitened = self.waves.steps / np.sqrt(spectra[..., None]).astype(np.float32)
        self._grams = np.array([[own.T @ own for own in account] for account in whitened])
        self._gap = -(-SHORTEST // self.width)
        ends = np.minimum(np.arange(n_bins), np.arange(n_bins, 0, -1)) * self.width < margin
        self._loudness[:, ends] *= _TRANSIENT
        observed, paths = self._weigh(np.ones((1, len(coefficients)), np.float32), self._loudness)
        self._path = paths[observed.argmax()]
        self._observed = float(_combined(observed)[0])

    @property
    def null(self) -> Null:
        """Not kept, as that would be a cycle, and hold these megabytes until one is collected."""
        return Null(self._observed, self._draw, 2 * self.waves.n_bins)

    @property
    def likeliest(self) -> Ints:
        """The frames of the steps that give the most evidence, real or not."""
        return np.sort(self._path) * self.width

    def steps(self, level: float) -> Ints:
        """Return the frames of the steps that pass `level`, or else of the likeliest one."""
        rule = Stepwise(
            self._coefficients, self.waves, self._groups, self._loudness, self._gap, level
        )
        return rule.settled(self._path) * self.width

    def _log_priors(self, fits: Floats) -> Floats:
        """Twice each group's and spectrum's log weight, from `fits` (3, n_columns) of no steps."""
        priors = np.array([fits[:, group].sum(axis=1) for group in self._groups]) - _SPECTRUM_COSTS
        priors -= 2 * np.logaddexp.reduce(priors / 2, axis=1, keepdims=True)
        priors[-1] -= _JOINT_COST * (len(priors) > 1)
        return priors.ravel()

    def _draw(self, rng: np.random.Generator, size: int) -> Floats:
        signs = rng.integers(2, size=(size, len(self.waves.numbers)), dtype=np.int8) * 2 - 1
        return _combined(self._weigh(signs.astype(np.float32), np.ones_like(self._loudness))[0])

    def _weigh(self, signs: Floats, loudness: Floats) -> tuple[Floats, list[Ints]]:
        """Twice the log Bayes factors, (n_accounts, n_replicates), and the last one's steps."""
        n_bins, factors, paths = self.waves.n_bins, [], []
        scores = (signs * self._weighted[:, :, None]).reshape(-1, signs.shape[1]) @ self.waves.steps
        scores = scores.reshape(*self._weighted.shape[:2], len(signs), n_bins)
        for group in self._groups:
            cost = 2 * np.log(n_bins) + _STEP_COST * (group.stop - group.start)
            costs = (cost * loudness[group].mean(axis=0)).astype(np.float32)
            costs[: self._gap] = costs[n_bins - self._gap + 1 :] = NEVER
            for own, grams in zip(scores, self._grams, strict=True):
                factor, path = pursue(own[group], grams[group], costs, self._gap)
                factors.append(factor)
                paths.append(path)
        return factors + self._priors[:, None], paths


def _combined(factors: Floats) -> Floats:
    """The log of the accounts' summed Bayes factors."""
    return np.logaddexp.reduce(factors / 2)


def _quiet_share(series: Floats) -> Floats:
    """A generous bound on the share of each column's moves that is noise and not jumps.

    Many large steps raise the whole spectrum, and would hide in it.
    """
    moves = np.square(np.diff(series, axis=0))
    return np.maximum(4 * np.median(moves, axis=0) / 0.455 / moves.mean(axis=0), 0.05)


def _loudness(series: Floats) -> Floats:
    """Each column's local over its mean noise variance, (n_columns, n_bins), where clearly over 1.

    The two largest moves of a neighbourhood are left out, as they may be the step itself.
    """
    window = min(25, len(series) // 2 | 1)
    moves = np.square(np.diff(series.T, prepend=series.T[:, 1:2]))
    ceiling = np.array([ndimage.rank_filter(own, -3, window) for own in moves])
    local = ndimage.uniform_filter1d(np.minimum(moves, ceiling), window)
    ratios = ndimage.maximum_filter1d(local / local.mean(axis=1, keepdims=True), window // 2)
    return np.clip(4 * ratios - 7, 1, np.maximum(ratios, 1))  # chance alone reaches about 2
