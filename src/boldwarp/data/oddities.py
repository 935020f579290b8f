"""Values that are not what they seem: codes for gaps, summaries among curves, slips of unit."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset, Table

_RUNS = [float("9" * n + end) for n in range(2, 8) for end in ("", ".9", ".99")]
_LARGE = [*_RUNS[3:], 7777, 8888, 32767, 1e20, 9.96921e36, np.finfo(float).max]
_CODES = [*_LARGE, *(-code for code in (*_LARGE, *_RUNS, 9, 777, 888, 32768))]
_SUMMARY = re.compile(
    r"(.+[ _])?(mean|average|avg|median|total|sum|all|overall|sd|std|stdev|sem?|min|max)", re.I
)
_SLIP = 100  # a factor between samples' sizes that only another unit explains
_BASELINES = 0.9  # of the variance


def gap_code(curves: Floats) -> float | None:
    """Return a usual code for a gap, if one lies far from the values of all curves or of one.

    >>> gap_code(np.array([[1, -999, 2.0]])), gap_code(np.array([[950, 999, 980.0]]))
    (-999.0, None)
    """
    ends = np.stack([np.fmin.reduce(curves, axis=1), np.fmax.reduce(curves, axis=1)])
    for code in np.intersect1d(ends, _CODES):
        own = curves[(ends == code).any(axis=0)]
        for values, fewest in [(curves, 1), *((curve, 10) for curve in own[:100])]:
            rest = values[(values != code) & ~np.isnan(values)]
            if len(rest) >= fewest:
                distance = np.abs(rest - code).min()
                if distance > 3 * np.ptp(rest) or (code < 0 <= rest.min() and len(rest) > 20):
                    return float(code)
    return None


def summaries(names: Sequence[str], curves: Floats) -> list[int]:
    """Return the curves that are called a summary, such as Mean, and are one of the others."""
    called = [i for i, name in enumerate(names) if _SUMMARY.fullmatch(name)]
    if not called or len(names) < len(called) + 2:
        return []
    others = pd.DataFrame(np.delete(curves, called, axis=0))
    known = [*others.agg(["mean", "median", "sum", "std", "sem", "min", "max"]).to_numpy()]
    known.append(others.std(ddof=0).to_numpy())

    def is_one(curve: Floats) -> bool:
        seen = curve[~np.isnan(curve)]
        rounding = next((0.51 / 10**n for n in range(7) if np.allclose(seen, seen.round(n))), 0)
        slack = max(rounding, 1e-3 * np.abs(seen).max(initial=0))
        return any(not (np.abs(curve - summary) > slack).any() for summary in known)

    return [i for i in called if is_one(curves[i])]


def refuse_stray_text(column: pd.Series) -> None:
    """Stop if a covariate is numbers but for a few cells, which would make it a factor."""
    if column.dtype.kind != "O":
        return
    text = column.dropna().astype(str)
    stray = pd.to_numeric(text.str.replace(",", "."), errors="coerce").isna()
    if 0 < stray.sum() < text[~stray].nunique():
        row = int(np.argmax(stray))
        raise InputError(
            f"The column {column.name!r} holds numbers, but {text.iloc[row]!r} for sample "
            f"{text.index[row]} is not one; correct it, or list that sample under `exclude`."
        )


def baseline_share(dataset: Dataset) -> float:
    """Return the share of the variance that lies between the curves' means."""
    curves = dataset.curves.reshape(-1, len(dataset.time))
    curves = curves[:: len(curves) // 2_000 + 1]
    with warnings.catch_warnings(action="ignore"):  # a site that a sample lacks
        between, within = (
            np.nanvar(np.nanmean(curves, axis=1)),
            np.nanmean(np.nanvar(curves, axis=1)),
        )
    return float(between / (between + within)) if between else 0.0


def doubts(parts: Iterable[Dataset]) -> Iterator[str]:
    """Yield what a reader of any result has to know about a dataset's tables."""
    names, levels, shares = [], [], []
    for part in (part for part in parts if len(part.samples)):
        if not isinstance(part.geometry, Table) or len(part.time) < 3:
            return
        with warnings.catch_warnings(action="ignore"):  # a sample may be all zeros
            levels += np.log(np.nanmean(np.abs(part.curves[:, :50]), axis=(1, 2))).tolist()
        names += part.samples["sample"].tolist()
        shares.append(baseline_share(part))
    sizes = pd.Series(levels, names, float).replace(-np.inf, np.nan).dropna().sort_values()
    if len(sizes) > 1 and (gaps := np.diff(sizes)).max() > np.log(_SLIP):
        small, large = sizes.iloc[: gaps.argmax() + 1], sizes.iloc[gaps.argmax() + 1 :]
        fewer, word = (small, "smaller") if len(small) <= len(large) else (large, "larger")
        factor = float(f"{np.exp(large.median() - small.median()):.1g}")
        yield (
            f"The values of {listed(sorted(fewer.index), 10)} are about {factor:,.0f} times {word} "
            "than the others'. If their unit differs, convert them or set `scale: zscore`."
        )
    elif shares and (share := np.median(shares)) > _BASELINES:
        yield (
            f"{min(share, 0.99):.0%} of the variance is the curves' different baselines, so a "
            "first principal component shows those, not a shape. To remove them, set `detrend: "
            "linear`, and for raw fMRI `scale: percent`."
        )
