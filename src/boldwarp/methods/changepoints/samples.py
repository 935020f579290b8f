"""The tests of each sample in one part of a dataset. Nothing here depends on the other parts."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp._utils.parallel import thread_map
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats
from boldwarp.changepoints.change import BlindTestWarning, ChangeTest, change_test
from boldwarp.changepoints.effects import (
    connectivity,
    level_course,
    shift_maps,
    spell_map,
    spread_course,
    spread_maps,
)
from boldwarp.changepoints.find import drift_degree
from boldwarp.changepoints.repair import completed
from boldwarp.changepoints.series import observed_series, principal_directions
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.fpca.frames import box_mask
from boldwarp.geometry.interpolation import trapezoid_weights
from boldwarp.methods.changepoints.checks import as_one_sequence, resolved
from boldwarp.methods.changepoints.settings import Settings
from boldwarp.methods.changepoints.tables import FrameAxis

TESTS = ("mean", "covariance", "amplitude", "phase")
SOURCES = {"mean": "curves", "amplitude": "aligned", "phase": "warps"}  # among the arrays
# Leaves a p-value a relative error of 7%, and spares most resamples of a scan without a change.
_STOP_AFTER = 200
_KEPT_REPLICATES = 2000
_KEPT_COMPONENTS = 8


@dataclass
class _Sample:
    """One sample's tests, the reasons for any that failed, and what figures show of it."""

    name: str
    length: int = 0
    partial: list[str] = field(default_factory=list)
    tests: dict[str, ChangeTest] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    arrays: dict[str, Any] = field(default_factory=dict)
    deltas: dict[str, Floats] = field(default_factory=dict)  # of each test, a row per change
    spell: Floats | None = None
    connectivity: pd.DataFrame | None = None


def analyse_part(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None) -> Result:
    """Test every sample. Maps and connectivity are kept for those whose mean may have changed."""
    excluded = [] if dataset.exclusions is None else dataset.exclusions.to_numpy(str).tolist()
    if not len(dataset.samples):
        return Result(summary={"excluded": excluded})
    settings = resolved(settings, dataset)
    if settings.sequence == "curves":
        dataset = as_one_sequence(dataset)
    with warnings.catch_warnings(action="ignore", category=BlindTestWarning):  # the table says it
        samples = thread_map(
            lambda index: _analyse_sample(dataset, index, settings, seed),
            range(len(dataset.samples)),
            n_jobs,
            "Change tests",
        )
    for sample in samples:
        excluded += [[name, "It lacks too much of its cycle."] for name in sample.partial]
        for reason in dict.fromkeys(sample.failures.values()):
            tests = " and ".join(test for test, why in sample.failures.items() if why == reason)
            excluded.append([f"{sample.name} ({tests})", reason])
    if not (samples := [sample for sample in samples if sample.tests]):
        return Result(summary={"excluded": excluded})
    of_frames = settings.sequence == "frames"
    axis = FrameAxis.of(dataset, of_frames)
    tested = [(sample, name, test) for sample in samples for name, test in sample.tests.items()]
    segments = [
        axis.segments(s.name, name, test, s.length, s.deltas[name]) for s, name, test in tested
    ]
    tables = {
        "tests": pd.DataFrame([axis.row(s.name, name, test, s.length) for s, name, test in tested]),
        "segments": pd.concat(segments, ignore_index=True),
    }
    maps: dict[str, Floats] = {}
    for number, sample in enumerate(samples):
        own = {f"delta_{name}": values for name, values in sample.deltas.items() if len(values)}
        own |= {} if sample.spell is None else {"delta": sample.spell}
        maps |= {f"{number}_{name}": values for name, values in own.items()}
    if not of_frames:
        tables["deltas"], maps = _delta_curves(samples, dataset.time), {}
    if links := [
        s.connectivity.assign(sample=s.name) for s in samples if s.connectivity is not None
    ]:
        tables["connectivity"] = pd.concat(links, ignore_index=True)
    arrays = xr.concat([xr.Dataset(sample.arrays) for sample in samples], "sample", data_vars="all")
    return Result(
        summary={
            "excluded": excluded,
            "resolved": settings.as_dict(),
            "samples": [s.name for s in samples],
        },
        tables=tables,
        maps=maps,
        arrays=arrays.assign_coords(position=axis.positions, test=list(TESTS)),
        layout=dataset,
    )


def _analyse_sample(dataset: Dataset, index: int, settings: Settings, seed: int) -> _Sample:
    sample = _Sample(str(dataset.samples["sample"].iloc[index]))
    frames, detrend = settings.sequence == "frames", settings.trend == "drift"
    given = dataset.curves[index].T if frames else dataset.curves[index]
    series = given if frames else completed(given.astype(float), dataset.time)
    recorded = np.isnan(series).sum(axis=1) < series.shape[1]
    if not frames:
        sample.partial = dataset.sites["site"][~recorded & ~np.isnan(given).all(axis=1)].tolist()
    sample.length = len(series) - int(recorded[::-1].argmax())  # a shorter run is padded with NaN
    options = {
        key: getattr(settings, key) for key in ("alternative", "statistic", "calibration", "alpha")
    }
    options |= {"n_resamples": settings.resamples, "n_components": settings.components}
    options |= {"detrend": detrend, "stop_after": _STOP_AFTER}
    try:
        scores = np.where(recorded[:, None], _scores(series, recorded, dataset, settings), np.nan)
        sample.arrays["scores"] = ("position", "component"), _leading_components(scores)
    except InputError as error:
        sample.failures = dict.fromkeys(settings.tests, str(error))
        return sample
    removed = dataset.removed_from(index)[: sample.length] if frames else None
    for kind in settings.tests:
        state = derive_seed(seed, sample.name, kind)
        try:
            test = change_test(
                scores[: sample.length], kind, random_state=state, removed=removed, **options
            )
            sample.tests[kind] = test
        except InputError as error:
            sample.failures[kind] = str(error)
    if frames:
        sample.arrays["motion"] = "position", _motion(dataset, index)
    else:
        sample.arrays["curves"] = ("position", "time"), series
        if settings.elastic:
            options["random_state"] = derive_seed(seed, sample.name, "elastic")
            _add_elastic_tests(sample, series, dataset.time, options)
    null = np.full((len(TESTS), _KEPT_REPLICATES), np.nan, np.float32)
    for name, test in sample.tests.items():
        kept = test.null_distribution[:_KEPT_REPLICATES]
        null[TESTS.index(name), : len(kept)] = kept
    sample.arrays["null"] = ("test", "replicate"), null
    _add_effects(sample, series, removed, detrend)
    if frames and (mean := sample.tests.get("mean")) and mean.changes:
        degree = drift_degree(mean, detrend)
        sample.spell = spell_map(series, mean.start, mean.stop, degree)
        sample.connectivity = connectivity(series, dataset, mean.start, mean.stop, degree)
    return sample


def _add_effects(sample: _Sample, series: Floats, removed: Floats | None, detrend: bool) -> None:
    """Add the size of each change everywhere, and for each test one series that shows them."""
    courses = np.full((len(TESTS), len(series)), np.nan)
    for name, test in sample.tests.items():
        values = sample.arrays[SOURCES[name]][1] if name in ("amplitude", "phase") else series
        changes, own = np.array(test.changes, int), values[: sample.length]
        if name == "covariance":
            sample.deltas[name] = spread_maps(own, changes)
            courses[1] = spread_course(sample.arrays["scores"][1], test.start, test.stop)
        else:
            sample.deltas[name] = shift_maps(own, changes, drift_degree(test, detrend), removed)
            if len(changes):
                courses[TESTS.index(name)] = level_course(values, sample.deltas[name])
    sample.arrays["course"] = ("test", "position"), courses


def _delta_curves(samples: list[_Sample], time: Floats) -> pd.DataFrame:
    """In a sequence of curves, each change's Delta is a curve."""
    rows = [
        (sample.name, name, number, *point)
        for sample in samples
        for name, deltas in sample.deltas.items()
        for number, delta in enumerate(deltas, 1)
        for point in zip(time, delta, strict=True)
    ]
    return pd.DataFrame(rows, columns=["sample", "test", "change", "time", "delta"])


def _scores(series: Floats, recorded: np.ndarray, dataset: Dataset, settings: Settings) -> Floats:
    """What `change_test` gets; it finds ordinary principal components itself."""
    if settings.sequence == "curves":
        return series * trapezoid_weights(dataset.time) ** 0.5
    if settings.basis == "ordinary":
        return series
    from boldwarp.fpca.separable import SeparableFPCA  # brings in scikit-learn

    complete = np.flatnonzero(~np.isnan(series[recorded]).any(axis=0))
    if not (recorded.any() and complete.size):
        raise InputError("No voxel has a value in every volume.")
    mask, order = box_mask(dataset.sites[["i", "j", "k"]].to_numpy()[complete])
    packed = series[np.ix_(recorded, complete[order])]
    found = SeparableFPCA(settings.per_axis, mask=mask).fit_transform(packed)
    scores = np.zeros((len(series), found.shape[1]))
    scores[recorded] = found
    return scores


def _leading_components(scores: Floats) -> Floats:
    """The leading principal components, in standard deviations, padded with NaN."""
    series, frames, length = observed_series(scores)
    directions = principal_directions(series, _KEPT_COMPONENTS)
    leading = series @ directions * np.copysign(1, directions.sum(axis=0))  # up means more signal
    padded = np.full((length, _KEPT_COMPONENTS), np.nan)
    padded[frames, : leading.shape[1]] = leading / leading.std(axis=0)
    return padded


def _motion(dataset: Dataset, index: int) -> Floats:
    confounds = dataset.confounds
    if confounds is None or "framewise_displacement" not in confounds:
        return np.full(len(dataset.time), np.nan)
    own = confounds[confounds["sample"] == dataset.samples["sample"].iloc[index]]
    slack = np.diff(dataset.time).min() / 2
    motion = own.set_index("time")["framewise_displacement"]
    return motion.reindex(dataset.time, method="nearest", tolerance=slack).to_numpy(float)


def _add_elastic_tests(
    sample: _Sample, curves: Floats, time: Floats, options: dict[str, Any]
) -> None:
    from boldwarp.changepoints.curves import elastic_change_test  # brings in the registration code

    aligned = warps = np.full(curves.shape, np.nan)
    try:
        elastic = elastic_change_test(curves, time, **options)
    except InputError as error:
        sample.failures |= dict.fromkeys(("amplitude", "phase"), str(error))
    else:
        aligned, warps = elastic.aligned, elastic.warps
        for name, test in (("amplitude", elastic.amplitude), ("phase", elastic.phase)):
            if test is None:
                sample.failures[name] = f"Registration found no variation in {name} to test."
            else:
                sample.tests[name] = test
    sample.arrays["aligned"] = ("position", "time"), aligned
    sample.arrays["warps"] = ("position", "time"), warps
