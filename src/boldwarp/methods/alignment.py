"""The settings that every method which aligns curves has in common."""

from dataclasses import fields
from typing import Any, Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.base import MethodSettings

# Haemodynamic responses differ between places by a few seconds, not by more than this.
BOLD_MAX_SHIFT = 10.0


class AlignmentSettings(MethodSettings):
    """How curves are aligned in time."""

    period: float | None = setting(
        "The length of one cycle of a repeating design, in seconds for scans. Cycles are "
        "averaged, and may also shift as a whole.",
        default=None,
        exclusiveMinimum=0,
    )
    max_shift: float | Literal["auto"] | None = setting(
        "The most that time may move, or none. With auto, 10 seconds for fMRI (at most a "
        "quarter of the period), and otherwise none.",
        default="auto",
        exclusiveMinimum=0,
    )
    penalty: float | Literal["auto"] = setting(
        "The cost of warping; 0.01 is light and 10 is heavy. With auto, it is chosen from the "
        "data, and noise is left alone.",
        default="auto",
        minimum=0,
    )
    smoothing: float | Literal["auto"] | None = setting(
        "The degrees of freedom of the spline from which warps are estimated, or none. With "
        "auto, they are chosen from the data.",
        default="auto",
        minimum=3,
    )

    def alignment(self, modality: str) -> dict[str, Any]:
        """Return these settings as arguments of `ElasticRegistration`, for data of `modality`."""
        given = {field.name: getattr(self, field.name) for field in fields(AlignmentSettings)}
        if self.max_shift == "auto":
            # Past a quarter of a cycle, a late response looks more like an inverted one.
            limit = min(BOLD_MAX_SHIFT, self.period / 4) if self.period else BOLD_MAX_SHIFT
            given["max_shift"] = limit if modality == "bold" else None
        return given
