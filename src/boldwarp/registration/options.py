"""The settings of a registration, and their checks."""

from dataclasses import dataclass, replace

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, choice, number
from boldwarp.registration.align import SOLVERS, shift_limit
from boldwarp.registration.aligner import Aligner
from boldwarp.registration.frame import Frame
from boldwarp.registration.tuning import Auto


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings of `ElasticRegistration`, which describes them."""

    penalty: float | str = "auto"
    smoothing: float | str | None = "auto"
    center: str = "mean"
    max_shift: float | None = None
    period: float | None = None
    solver: str = "boldwarp"
    n_jobs: int | None = None


def check_options(options: Options, time: Floats) -> tuple[Frame, Aligner, Auto]:
    """Return the frame, the settings that were given, and which are left to choose."""
    check_limit("points per curve", len(time), "curves")
    frame = Frame(time, options.period, shift_limit(options.max_shift))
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
    return frame, base, auto if base.penalty < np.inf else Auto()


def is_auto(value: object, name: str) -> bool:
    """Say if a setting is "auto", in any letter case. Any other text is refused."""
    return isinstance(value, str) and choice(value, name, ["auto"]) == "auto"
