"""The test for any number of changes, and the search that repeats it on what they leave."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from boldwarp._utils.validation import Floats, Ints
from boldwarp.changepoints.directions import whitened
from boldwarp.changepoints.evidence import SHORTEST, Evidence
from boldwarp.changepoints.repair import filled, levelled, noise_levels, on_every_frame, spikes
from boldwarp.changepoints.segments import Segments, drift_terms
from boldwarp.changepoints.waves import DRIFT_DEGREE, MOST_BINS

_DIRECTIONS = 4
# Products are so many that chance fills any further direction with slow waves that look like steps.
_PRODUCT_DIRECTIONS = 2
_WINDOW, _WIDER = 200, 6  # frames in the shortest windows of a long series; the next are wider
_WINDOWS_SHARE = 0.2  # of the level; the whole series has the rest
_QUICK_RESAMPLES = 63
_MOST_ROUNDS = 50
_SLOW_PRODUCTS = 12.0  # half cycles; products have little slow noise, so brief spells can count


@dataclass(frozen=True)
class Search:
    """Looks for steps in the mean of `columns`, whose rows are at `frames`.

    `removed` was regressed out of them, and a filter may have disturbed `margin` frames at each
    end. If they hold `products`, the first is their size, which is always tested.
    """

    columns: Floats
    frames: Ints
    detrend: bool
    rng: np.random.Generator
    margin: int = 0
    removed: Floats | None = None
    products: bool = False

    @cached_property
    def series(self) -> Floats:
        """The columns, whitened, with the most promising combinations first."""
        return self._turned(self.columns)

    def test(self, n_resamples: int, stop_after: int | None) -> tuple[float, Floats, Evidence]:
        """Return the p-value of "no step", and the whole series' replicates and evidence.

        A long series is also tested window by window, where brief or crowded changes show.
        """
        view = self._view(self.series)
        whole = self._evidence(view, self.margin)
        pvalue, replicates = whole.null.pvalue(self.rng, n_resamples, stop_after)
        *shorter, (_, share) = self._scales()
        pvalue /= share
        floor = 1 / (n_resamples + 1)
        for count, share in reversed(shorter):
            for _, evidence in self._windows(view, count):
                if pvalue <= 2 * floor:
                    break
                pvalue = min(pvalue, max(self._quick_pvalue(evidence) / share, floor))
        return min(pvalue, 1.0), replicates, whole

    def steps(self, alpha: float, whole: Evidence | None = None) -> Ints:
        """Return the rows at which the series changes, testing the rest after each find.

        Half of `alpha` is for the tests, and half for the steps that come with a real one. `whole`
        is the whole series' evidence, if that has passed its test already.
        """
        rows = tried = np.zeros(0, int)
        view, scales = self._view(self.series), self._scales()
        # Windows go first only where the whole series' bins are too coarse to place a change.
        for count, share in scales if len(view) > 2 * MOST_BINS else scales[::-1]:
            level = alpha / 2 * share
            for _ in range(_MOST_ROUNDS):
                if count == 1 and whole is not None and not len(rows):
                    found = [whole.steps(level)]
                else:
                    found = [
                        first + evidence.steps(level)
                        for first, evidence in self._windows(view, count)
                        if self._quick_pvalue(evidence) <= level
                    ]
                # A step that was moved when it was placed must not be found again.
                fresh = np.setdiff1d(np.concatenate([rows[:0], *found]), tried)
                more = self._joined(rows, fresh, blur=2 * len(view) // count // MOST_BINS)
                if len(more) == len(rows):
                    break
                fit, tried = (
                    self.fit(self.placed(more)[0]),
                    np.r_[tried, fresh - 1, fresh, fresh + 1],
                )
                rows, view = fit.rows, self._view(self._turned(fit.noise + fit.drift))
        return rows

    def guess(self, whole: Evidence) -> Ints:
        """Return the rows of the whole series' likeliest steps, real or not."""
        rows = self._joined(np.zeros(0, int), whole.likeliest)
        return rows if len(rows) else np.array([len(self.frames) // 2])

    def fit(self, rows: Ints) -> Segments:
        """Fit the series with changes at `rows`."""
        terms = drift_terms(self.frames, DRIFT_DEGREE * self.detrend, self.removed)
        return Segments.fit(self.series, rows, terms)

    def placed(self, rows: Ints, rounds: int = 3) -> tuple[Ints, Ints]:
        """Return the likeliest rows near `rows`, and their 95% limits."""
        for _ in range(rounds):
            moved, limits = self.fit(rows).placed(SHORTEST, pooled=not self.products)
            settled, rows = (moved == rows).all(), moved
            if settled:
                break
        if self.products:  # a prediction error holds part of the frame before it
            limits = (limits + np.array([-1, 1])).clip(1, len(self.frames) - 1)
        return rows, limits

    def _turned(self, series: Floats) -> Floats:
        """`series` in its own most promising directions, but for the size of products."""
        if self.products and series.shape[1] > 1:
            return np.hstack([series[:, :1], whitened(series[:, 1:], self.detrend, _SLOW_PRODUCTS)])
        return whitened(series, self.detrend)

    def _view(self, series: Floats) -> Floats:
        """The most promising directions of `series`, at every frame, evenly noisy."""
        # Few columns show their level too roughly to divide by it; `Evidence` allows for it then.
        if not self.products and series.shape[1] > 2 and np.ptp(levels := noise_levels(series)):
            series = self._turned(levelled(series, self.frames, levels))
        view = series[:, : _PRODUCT_DIRECTIONS if self.products else _DIRECTIONS]
        # A step without any noise leaves only rounding errors, which must not look like more.
        view = view + 1e-7 * view.std(axis=0) * self.rng.standard_normal(view.shape)
        return filled(on_every_frame(np.where(spikes(view), np.nan, view), self.frames), self.rng)

    def _scales(self) -> list[tuple[int, float]]:
        """The number of windows at each scale, the most first, and one's share of the level.

        Filtered data have none: windows would find only what leaks into the band that was emptied.
        """
        length = self.frames[-1] - self.frames[0] + 1
        counts, count = [], -(-length // _WINDOW)
        while count >= 2 and length > MOST_BINS and not self.margin:
            counts.append(count)
            count = (count - 1) // _WIDER  # so that the windows' edges differ from scale to scale
        shares = [(count, _WINDOWS_SHARE / len(counts) / count) for count in counts]
        return [*shares, (1, 1 - _WINDOWS_SHARE * bool(counts))]

    def _windows(self, view: Floats, count: int) -> Iterator[tuple[int, Evidence]]:
        for start, stop in pairwise(np.linspace(0, len(view), count + 1).astype(int)):
            # They overlap, as none can see a change at its own edge.
            first, last = max(start - 2 * SHORTEST, 0), min(stop + 2 * SHORTEST, len(view))
            margin = self.margin if first == 0 or last == len(view) else 0
            yield first, self._evidence(view[first:last], min(margin, (last - first) // 4))

    def _evidence(self, view: Floats, margin: int) -> Evidence:
        return Evidence(view, self.detrend, margin, favoured=1 + self.products)

    def _quick_pvalue(self, evidence: Evidence) -> float:
        """A p-value from few replicates. Past the largest, it falls as the Bayes factor's root."""
        pvalue, replicates = evidence.null.pvalue(self.rng, _QUICK_RESAMPLES, stop_after=4)
        return pvalue * np.exp(-max(evidence.null.observed - replicates.max(), 0) / 2)

    def _joined(self, rows: Ints, offsets: Ints, blur: int = 0) -> Ints:
        """Add the rows at `offsets` from the first frame, but none within `blur` of a known one."""
        edges = np.r_[0, rows, len(self.frames)]
        for row in np.searchsorted(self.frames - self.frames[0], offsets):
            if np.abs(edges - row).min() >= SHORTEST - 2 and not (np.abs(rows - row) <= blur).any():
                edges = np.insert(edges, np.searchsorted(edges, row), row)
        return edges[1:-1]
