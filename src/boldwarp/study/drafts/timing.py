"""What the runs' headers and sidecars leave open about time."""

from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp.io.images.damage import Unreadable
from boldwarp.io.images.parcels import read_parcels
from boldwarp.io.images.scans import is_regional, open_scan
from boldwarp.io.images.times import Header, StartUnknown, Timing, scan_timing, volume_times
from boldwarp.io.tables.companions import read_events
from boldwarp.study.drafts.draft import FILL_IN, Draft

Spec = dict[str, Any]


def draft_timing(draft: Draft) -> tuple[list[float], int]:
    """Add the lines about time, and return the runs' TRs and the fewest volumes that one has.

    `tr` overrides every run's own, so it is in force only for one scan, or where none has one.
    """
    runs = [(run, spec) for spec in draft.specs() for run in spec["runs"]]
    if is_regional(runs[0][0]) and not runs[0][0]["parcellated"]:
        draft.suggest("tr", 2, "seconds between points, for tables without a time column")
        return [], 0
    timings, lengths, untimed, damaged, unstarted = [], [], [], [], False
    for run, spec in runs:
        try:
            n_volumes, header = _header(run, spec)
            lengths.append(n_volumes)
            timing = volume_times(run, n_volumes, header)
            _refuse_late_events(run, timing)
        except Unreadable as error:
            damaged.append(error)
        except InputError as error:
            untimed.append(str(error).partition(": its ")[2].partition(";")[0] or str(error))
        else:
            timings.append(timing)
            unstarted = unstarted or _start_is_unknown(run, spec, n_volumes, header)
    if len(damaged) == len(runs):
        raise damaged[0]
    steps = sorted({round(np.median(np.diff(t.time)), 6) for t in timings if len(t.time) > 1})
    if untimed and not timings:
        draft.set("tr", None, f"{FILL_IN} the seconds between volumes: the {untimed[0]}")
    elif untimed:
        where = "a column tr of the sheet" if draft.source == "scans" else "their sidecars"
        draft.suggest("tr", None, f"{FILL_IN} the TR of {len(untimed)} of the scans, in {where}")
    elif len(steps) == 1 and any(timing.source == "header" for timing in timings):
        offer = draft.set if draft.source == "bold" else draft.suggest
        offer("tr", float(steps[0]), "from the header; headers can be wrong")
    if unstarted:
        advice = "half the TR if the pipeline corrected slice timing, and 0 if it did not"
        draft.set("start_time", None, f"{FILL_IN} {advice}")
    elif any(timing.source == "header" for timing in timings) or untimed:
        order = "if slice timing has not been corrected; or each slice's time in seconds"
        draft.suggest("slice_timing", "interleaved", order)
    return list(map(float, steps)), min(lengths, default=0)


def _header(run: Spec, spec: Spec) -> tuple[int, Header]:
    if run["parcellated"]:
        _, curves, header, _ = read_parcels(run, spec)
        return curves.shape[1], header
    scan = open_scan(run, spec)
    return scan.n_frames, scan.header


def _refuse_late_events(run: Spec, timing: Timing) -> None:
    if timing.source != "header" or not run["events"]:
        return
    step, last = timing.time[1] - timing.time[0], read_events(run["events"], "")["onset"].max()
    if last >= (end := timing.time[-1] + step):
        raise InputError(
            f"{run['name']}: its header's {step:g} s would end the run at {end:g} s, but events "
            f"go on to {last:g} s"
        )


def _start_is_unknown(run: Spec, spec: Spec, n_volumes: int, header: Header) -> bool:
    try:
        scan_timing(run, spec, n_volumes, header)
    except InputError as error:  # `check` reports any other
        return isinstance(error, StartUnknown)
    return False
