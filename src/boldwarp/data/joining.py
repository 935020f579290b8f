"""Several datasets as one: on the sites that they share, and on one time axis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import (
    Dataset,
    Geometry,
    Layout,
    Surface,
    Table,
    Volume,
    empty_dataset,
    same_space,
    stacked_tables,
)

TIME_TOLERANCE = 0.1  # of a time step, by which the times of two runs may drift apart


def concatenate(parts: Sequence[Dataset]) -> Dataset:
    """Return the samples of all `parts`, on the sites that they share and on one time axis.

    Shorter parts are padded with NaN. BOLD runs that start at other times get offsets, and epochs
    or cycles of other TRs are interpolated to the finest. Other differences are refused.
    """
    if not any(len(part.samples) for part in parts):
        reasons = [f"{name}: {reason}" for part in parts for name, reason in part.left_out]
        raise InputError(f"No sample is left to analyse. {'; '.join(reasons[:3])}".strip())
    return stack(_on_one_axis([run for part in parts for run in part.by_clock()]))


def _on_one_axis(parts: list[Dataset]) -> list[Dataset]:
    filled = [part for part in parts if len(part.samples)]
    longest = max(filled, key=lambda part: len(part.time))
    if longest.time_zero != "start" and any(_drift_apart(part, longest) for part in filled):
        time = longest.time
        if longest.time_zero == "onset":
            time = time[time <= min(part.time[-1] for part in filled) + 1e-6]
        return [part.on_common_clock(time) if len(part.samples) else part for part in parts]
    for part in filled:
        if fault := mismatch(part, longest):
            raise InputError(fault)
    return [_moved_to(part, longest.time) if len(part.samples) else part for part in parts]


def _moved_to(part: Dataset, time: Floats) -> Dataset:
    """The part on the axis `time`, with the difference in their starts kept as offsets."""
    if np.array_equal(part.time, time := time[: len(part.time)]):
        return part
    if abs(late := part.time[0] - time[0]) < 1e-6 or part.modality != "bold":
        return replace(part, time=time)
    offsets = late + (np.zeros(part.curves.shape[:2]) if part.offsets is None else part.offsets)
    confounds, removed = (
        table if table is None else table.assign(time=table["time"] - late)
        for table in (part.confounds, part.removed)
    )
    return replace(part, time=time, offsets=offsets, confounds=confounds, removed=removed)


def stack(parts: Sequence[Dataset]) -> Dataset:
    """Return `parts` as one part, in which each run keeps its own times, and which may be empty."""
    exclusions = stacked_tables([part.exclusions for part in parts])
    quality = stacked_tables([part.quality for part in parts])
    if len(filled := [part for part in parts if len(part.samples)]) < 2:
        return replace((filled or [empty_dataset([])])[0], quality=quality, exclusions=exclusions)
    longest = max(filled, key=lambda part: len(part.time))
    for part in filled:
        if fault := mismatch(part, longest, timing=False):
            raise InputError(fault)
    sites, positions, lost = _shared_sites(filled)
    samples = pd.concat([part.samples for part in filled], ignore_index=True)
    shape = (len(samples), len(sites), len(longest.time))
    check_limit("values", shape[0] * shape[1] * shape[2], "the joined dataset")
    curves, start = np.full(shape, np.nan, longest.curves.dtype), 0
    offsets = np.zeros(shape[:2])
    for part, columns in zip(filled, positions, strict=True):
        rows = slice(start, start + len(part.samples))
        curves[rows, :, : len(part.time)] = part.curves[:, columns]
        if part.offsets is not None:
            offsets[rows] = part.offsets[:, columns]
        start += len(part.samples)
    return replace(
        longest,
        curves=curves,
        sites=sites,
        samples=samples,
        run_times=_run_times(filled, longest.time),
        offsets=offsets if offsets.any() else None,
        events=stacked_tables([part.events for part in filled]),
        confounds=stacked_tables([part.confounds for part in filled]),
        removed=stacked_tables([part.removed for part in filled]),
        quality=quality,
        exclusions=exclusions,
    ).noting(lost)


def _run_times(parts: Sequence[Dataset], time: Floats) -> Floats | None:
    if all(np.array_equal(part.time, time[: len(part.time)]) for part in parts):
        return None
    rows = [np.pad(p.time, (0, len(time) - len(p.time)), constant_values=np.nan) for p in parts]
    return np.repeat(rows, [len(part.samples) for part in parts], axis=0)


def mismatch(one: Layout, other: Layout, *, timing: bool = True) -> str | None:
    """Say why two sets of samples cannot be joined, if they cannot."""
    if not (fault := _difference(one, other) or (timing and _other_timing(one, other))):
        return None
    return f"{one.samples['sample'].iloc[0]} and {other.samples['sample'].iloc[0]} {fault}"


def _difference(one: Layout, other: Layout) -> str | None:
    if not same_space(one.geometry, other.geometry):
        return (
            f"are not in one space ({_space(one.geometry)}, and {_space(other.geometry)}); "
            "register the scans to one template, or select or `exclude` some."
        )
    unnamed = any(isinstance(p.geometry, Table) and not p.geometry.header for p in (one, other))
    if unnamed and one.sites["site"].iloc[-1] != other.sites["site"].iloc[-1]:
        return (
            f"have no header, and {len(one.sites):,} and {len(other.sites):,} curves, which cannot "
            "be matched. If they have a row per region, set `layout: rows` and `tr`."
        )
    if one.value_label != other.value_label:
        return (
            f"are in different units ({one.value_label}, and {other.value_label}); "
            "set `scale: zscore`."
        )
    return None


def _other_timing(one: Layout, other: Layout) -> str | None:
    steps = [np.diff(part.time[:2]).sum() for part in (one, other)]
    slack = TIME_TOLERANCE * min(steps)
    if one.modality == "bold":
        slack = min(np.ptp(one.time), np.ptp(other.time)) / 2
    if abs(one.time[0] - other.time[0]) <= slack and not _drift_apart(one, other):
        return None
    return (
        f"are on different time axes (every {steps[0]:g} from {one.time[0]:g}, and every "
        f"{steps[1]:g} from {other.time[0]:g}); correct the timing, cut `epochs`, set "
        f"`resample: {max(steps):g}`, or make two datasets."
    )


def _drift_apart(one: Layout, other: Layout) -> bool:
    shared = min(len(one.time), len(other.time))
    apart = one.time[:shared] - other.time[:shared]
    step = min(np.diff(part.time[:2]).sum() for part in (one, other))
    return bool(np.abs(apart - apart[0]).max() > TIME_TOLERANCE * step)


def _space(geometry: Geometry) -> str:
    if isinstance(geometry, Volume):
        corner = ", ".join(f"{value:g}" for value in geometry.affine[:3, 3])
        sizes = " x ".join(
            f"{size:.3g}" for size in np.linalg.norm(geometry.affine[:3, :3], axis=0)
        )
        return f"{' x '.join(map(str, geometry.shape))} voxels of {sizes} mm from {corner}"
    if isinstance(geometry, Surface):
        return " + ".join(f"{n:,} {side}" for side, n in geometry.hemispheres.items()) + " vertices"
    return "a table"


def _shared_sites(
    parts: Sequence[Dataset],
) -> tuple[pd.DataFrame, list[Ints], list[tuple[str, str]]]:
    """The sites of all parts, where each part has them, and the regions that this loses."""
    names = [pd.Index(part.sites["site"]) for part in parts]
    shared = names[0]
    for own in names[1:]:
        shared = shared if own.equals(shared) else shared[own.get_indexer(shared) >= 0]
    if len(shared) < np.median([len(own) for own in names]) / 2:
        fewest = sorted(parts, key=lambda part: len(part.sites))[:3]
        raise InputError(
            f"Only {len(shared):,} sites have signal in every sample; the fewest are in "
            f"{listed(part.samples['sample'].iloc[0] for part in fewest)}. "
            "List the poor scans under `exclude`, or give a `mask` that all of them cover."
        )
    positions = [own.get_indexer(shared) for own in names]
    sites = parts[0].sites.iloc[positions[0]].reset_index(drop=True)
    regions = {region for part in parts for region in part.sites["region"].unique()}
    lost = sorted(regions - set(sites["region"]), key=str)
    return sites, positions, [(f"region {name}", "not covered in every sample") for name in lost]
