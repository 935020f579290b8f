"""Scrubbing, nuisance regression and scaling, run by run. A missing volume stays missing."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset, Table
from boldwarp.preprocessing.confounds import DISPLACEMENT, UNSTEADY, matching
from boldwarp.preprocessing.settings import Preprocessing

Confounds = dict[str, Floats]

MIN_FREEDOM = 3  # points that must be left once every regressor has taken one

_DEGREES = {"none": 0, "linear": 1, "quadratic": 2, "cubic": 3}
_BLOCK_VALUES = 2_000_000


def clean(dataset: Dataset, settings: Preprocessing) -> Dataset:
    """Return `dataset` scrubbed, without its drifts and confounds, and scaled.

    Drifts and confounds go in one regression on the volumes that are kept, so that no step
    puts back what another took out (Lindquist et al., 2019).
    """
    # A table of BOLD series was extracted by another tool, and is cleaned only on request.
    is_scan = dataset.modality == "bold" and not isinstance(dataset.geometry, Table)
    detrend, scale = settings.detrend, settings.scale
    detrend = detrend if detrend != "auto" else "linear" if is_scan else "none"
    regress = detrend != "none" or bool(settings.high_pass or settings.confounds)
    if not (is_scan or regress or settings.scrub or scale not in ("auto", "none")):
        return dataset
    curves = dataset.curves.copy()
    level, spread = np.full((2, *curves.shape[:2]), np.nan)
    names = dataset.samples["sample"].tolist()
    missing, motion = np.zeros(len(names), int), np.full((2, len(names)), np.nan)
    reasons, removed = {}, []
    for i, (name, confounds) in enumerate(zip(names, _own_confounds(dataset), strict=True)):
        recorded = ~np.isnan(curves[i]).all(axis=0)
        length = len(recorded) - int(np.argmax(recorded[::-1]))
        kept = recorded & ~_flagged(confounds, settings.scrub, name)
        curves[i][:, ~kept] = np.nan
        missing[i] = length - kept.sum()
        if DISPLACEMENT in confounds:
            motion[:, i] = np.nanmean(confounds[DISPLACEMENT]), np.nanmax(confounds[DISPLACEMENT])
        regressors = _design(dataset.time[:length], confounds, detrend, settings, name)
        design = np.column_stack(list(regressors.values()))
        if (is_scan or settings.scrub) and missing[i] > settings.max_missing * length:
            reasons[name] = f"{missing[i]} of its {length} volumes are scrubbed or missing"
        elif regress and kept.sum() < design.shape[1] + min(MIN_FREEDOM, length - 2):
            reasons[name] = f"{kept.sum()} volumes are too few for {design.shape[1]} regressors"
        else:
            level[i], spread[i] = _regress_out(curves[i, :, :length], design, apply=regress)
            if regress:
                removed.append({"sample": name, "time": dataset.time[:length]} | regressors)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        tsnr = level / spread
        median_tsnr = [np.nanmedian(row) for row in tsnr]  # NaN for a run that is left out
    included = np.array([name not in reasons for name in names])
    measures = {"missing": missing, "mean_fd": motion[0], "max_fd": motion[1], "tsnr": median_tsnr}
    quality = _quality(dataset, measures | {"included": included})
    if scale == "auto":
        # Percent of a baseline means nothing for data that are centred already.
        scale = "percent" if is_scan and (tsnr > 3).sum() > (~np.isnan(tsnr)).sum() / 2 else "none"
    if scale != "none" or detrend != "none":
        curves -= level[..., None]
    table = pd.concat(map(pd.DataFrame, removed), ignore_index=True) if removed else None
    cleaned = replace(dataset, curves=curves, quality=quality, removed=table)
    cleaned = _scaled(cleaned, scale, level, spread)
    if reasons:
        cleaned = cleaned.select_samples(np.flatnonzero(included))
    return cleaned.noting(reasons.items())


def _quality(dataset: Dataset, measures: dict[str, Any]) -> pd.DataFrame:
    """The dataset's table of quality, with `measures` of each sample added."""
    samples, known = dataset.samples["sample"], dataset.quality
    if known is None:
        return pd.DataFrame({"sample": samples} | measures)
    if known["sample"].tolist() == samples.tolist():  # as it is read; a merge takes 1 ms a subject
        return pd.concat([known, pd.DataFrame(measures, known.index)], axis=1)
    return known.merge(pd.DataFrame({"sample": samples} | measures), on="sample")


def _own_confounds(dataset: Dataset) -> Iterator[Confounds]:
    """Yield the confounds that each sample has, at the dataset's times."""
    if (table := dataset.confounds) is None:
        yield from [{}] * len(dataset.samples)
        return
    columns = {name: column.to_numpy() for name, column in table.items()}
    owners, times = columns.pop("sample"), columns.pop("time")
    slack = np.diff(dataset.time).min() / 2
    for sample in dataset.samples["sample"]:
        if not (rows := np.flatnonzero(owners == sample)).size:
            yield {}
            continue
        nearest = rows[
            np.interp(dataset.time, times[rows], np.arange(len(rows))).round().astype(int)
        ]
        near = np.abs(times[nearest] - dataset.time) <= slack
        own = {name: np.where(near, values[nearest], np.nan) for name, values in columns.items()}
        yield {name: values for name, values in own.items() if not np.isnan(values).all()}


def _flagged(confounds: Confounds, threshold: float | None, sample: str) -> Any:
    flagged = np.greater(confounds.get(UNSTEADY, 0), 0)
    if threshold is None:
        return flagged
    if DISPLACEMENT not in confounds:
        raise InputError(
            f"{sample}: `scrub` needs a confounds file with the column {DISPLACEMENT}, "
            "or with trans_x to rot_z, that is not n/a throughout."
        )
    return flagged | (confounds[DISPLACEMENT] > threshold)


def _design(
    time: Floats, confounds: Confounds, detrend: str, settings: Preprocessing, sample: str
) -> Confounds:
    """Regressors of unit size: polynomials, SPM's cosines below the cut-off, and confounds."""
    step = np.median(np.diff(time)) if len(time) > 1 else 1.0
    duration = time[-1] - time[0] + step
    phase = (time - time[0] + step / 2) / duration
    polynomials = np.polynomial.legendre.legvander(2 * phase - 1, _DEGREES[detrend])
    columns = {f"polynomial {degree}": column for degree, column in enumerate(polynomials.T)}
    if cutoff := settings.high_pass:
        if cutoff >= 0.5 / step:
            raise InputError(
                f"high_pass: {cutoff:g} Hz would remove everything, at a step of {step:g} s; "
                f"for a cut-off of {cutoff:g} s, give {1 / cutoff:.3g}."
            )
        for k in range(1, int(2 * duration * cutoff) + 1):
            columns[f"cosine {k}"] = np.cos(np.pi * k * phase)
    if names := matching(list(confounds), settings.confounds, sample):
        values = np.column_stack([confounds[name][: len(time)] for name in names])
        if np.isnan(values).any():  # a derivative starts with n/a
            values = pd.DataFrame(values).bfill().ffill().to_numpy()
        values = values - values.mean(axis=0)
        values /= np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
        columns |= dict(zip(names, values.T, strict=True))
    return columns


def _regress_out(curves: Floats, design: Floats, *, apply: bool) -> tuple[Floats, Floats]:
    """Remove `design` from `curves` in place, but not their means; return means and SDs."""
    level, spread = np.full((2, len(curves)), np.nan)
    gaps = np.isnan(curves)
    usual = (gaps == gaps.all(axis=0)).all(axis=1)
    patterns = {b"": np.flatnonzero(usual).tolist()} if usual.any() else {}
    for row in np.flatnonzero(~usual).tolist():
        patterns.setdefault(gaps[row].tobytes(), []).append(row)
    for members in patterns.values():
        if not (seen := np.flatnonzero(~gaps[members[0]])).size:
            continue
        left, sizes, _ = np.linalg.svd(design[seen], full_matrices=False)
        basis = left[:, sizes > 1e-9 * sizes[0]]
        for block in np.array_split(members, -(-len(members) * len(seen) // _BLOCK_VALUES)):
            where: Any = block if len(seen) == len(design) else np.ix_(block, seen)
            values = curves[where].astype(np.float64)
            level[block] = values.mean(axis=1)
            values -= level[block, None]
            values -= (values @ basis) @ basis.T
            spread[block] = np.sqrt(np.einsum("ij,ij->i", values, values) / len(seen))
            if apply:
                curves[where] = values + level[block, None]
    return level, spread


def _scaled(dataset: Dataset, scale: str, level: Floats, spread: Floats) -> Dataset:
    """Divide centred curves, in place, by their SD or by a hundredth of their mean."""
    if scale == "none":
        return dataset
    if scale == "zscore":
        varies = spread > 1e-12 * np.abs(level)
        dataset.curves[...] *= (varies / np.where(varies, spread, 1.0))[..., None]
        return replace(dataset, value_label="z-score")
    unusable = (level <= spread).any(axis=0)
    if unusable.mean() > 0.5 or (unusable.any() and isinstance(dataset.geometry, Table)):
        raise InputError(
            f"scale: {listed(dataset.sites['site'][unusable])} lack the positive baseline that "
            "percent needs; choose zscore or none."
        )
    dataset.curves[...] *= (100 / np.where(unusable, 1.0, level))[..., None]
    dataset = replace(dataset, value_label="signal change (%)")
    if not unusable.any():
        return dataset
    kept, where = dataset.select_sites(np.flatnonzero(~unusable)), dataset.samples["sample"].iloc[0]
    lost = [f"region {name}" for name in dataset.regions if name not in kept.regions]
    reason = f"no baseline for percent signal change, in or with {where}"
    return kept.noting((name, reason) for name in [f"{unusable.sum():,} sites", *lost])
