"""The settings of a registration, and their checks."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, choice, number
from boldwarp.geometry.interpolation import fill_gaps, interpolate
from boldwarp.registration.align import SOLVERS, shift_limit
from boldwarp.registration.aligner import Aligner
from boldwarp.registration.frame import Frame
from boldwarp.registration.templates import informative
from boldwarp.registration.tuning import Auto


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings of `ElasticRegistration`, which describes them."""

    penalty: float | str = "auto"
    smoothing: float | str | None = "auto"
    center: str = "mean"
    max_shift: float | None = None
    period: float | None = None
    warping: str = "elastic"
    ends: str = "pinned"
    solver: str = "boldwarp"
    n_jobs: int | None = None


class Plan(NamedTuple):
    """Checked options: the `frame`, the settings that were given, and which are left to choose."""

    frame: Frame
    base: Aligner
    auto: Auto


def check_options(options: Options, time: Floats, has_landmarks: bool = False) -> Plan:
    """Return the plan for curves at `time`, or say which setting does not fit."""
    check_limit("points per curve", len(time), "curves")
    warping = choice(options.warping, "warping", ("elastic", "shift", "landmarks"))
    free_ends = choice(options.ends, "ends", ("pinned", "free")) == "free"
    rigid = warping == "shift"
    if warping == "landmarks" and not has_landmarks:
        raise InputError("warping='landmarks' needs the curves' landmarks; give `landmarks`.")
    if has_landmarks and (free_ends or rigid or options.period is not None):
        raise InputError(
            "Warps through landmarks keep their ends pinned, so `landmarks` cannot go with "
            "`period`, ends='free' or warping='shift'; drop one or the other."
        )
    frame = Frame(
        time, options.period, shift_limit(options.max_shift), free_ends and not rigid, rigid
    )
    base = Aligner(
        time=frame.unit_time,
        center=choice(options.center, "center", ("mean", "median")),
        max_shift=frame.unit_shift,
        solver=choice(options.solver, "solver", SOLVERS),
        n_jobs=options.n_jobs,
    )
    auto = Auto(is_auto(options.penalty, "penalty"), is_auto(options.smoothing, "smoothing"))
    if not auto.penalty:
        # Infinity is what "auto" reports when it warps nothing, so it can be passed back.
        penalty = np.inf if options.penalty == np.inf else number(options.penalty, "penalty", 0)
        base = replace(base, penalty=penalty)
    if not auto.smoothing and options.smoothing is not None:
        dof = number(options.smoothing, "smoothing")
        if len(base.time) <= 3 or not 3 <= dof <= len(base.time):
            raise InputError(
                f"smoothing={options.smoothing} counts degrees of freedom, so it must be between "
                f"3 and the {len(base.time)} time points; or use 'auto', or None for no smoothing."
            )
        base = base.smoothing(dof)
    if warping != "elastic":  # shifts are still tested against noise if the penalty is left open
        auto = Auto(penalty=rigid and auto.penalty)
        return Plan(frame, replace(base, penalty=np.inf), auto)
    return Plan(frame, base, auto if base.penalty < np.inf else Auto())


def is_auto(value: object, name: str) -> bool:
    """Say if a setting is "auto", in any letter case. Any other text is refused."""
    return isinstance(value, str) and choice(value, name, ["auto"]) == "auto"


def check_template(template: Floats, own: Floats | None, time: Floats, n_channels: int) -> Floats:
    """Return a user's `template`, given at its `own` times or else at `time`, on `time`."""
    rows = template.reshape(-1, template.shape[-1])
    if len(rows) != n_channels:
        raise InputError(
            f"template has shape {template.shape}, but the curves have {n_channels} channel(s); "
            "give one row for each channel, with time along the last axis."
        )
    if own is None and rows.shape[1] != len(time):
        raise InputError(
            f"template has {rows.shape[1]} points but the curves have {len(time)}; sample it at "
            "the curves' times, or give it as a Series indexed by its own."
        )
    own = time if own is None else own
    if not informative(rows[None])[0]:
        raise InputError("template is constant or has under three values, so it tells no timing.")
    seen = own[~np.isnan(rows).all(axis=0)]
    slack = max(np.ptp(x) / (len(x) - 1) for x in (seen, time)) * 1.001
    if seen.min() > time.min() + slack or seen.max() < time.max() - slack:
        raise InputError(
            f"template covers times {seen.min():g} to {seen.max():g}, but the curves run from "
            f"{time.min():g} to {time.max():g}; give it on their range, in the same unit."
        )
    order = np.argsort(own)
    return interpolate(time, own[order], fill_gaps(rows[:, order], own[order]))
