"""The settings of `method: latency`."""

from typing import Literal

from boldwarp._utils.settings import File, setting
from boldwarp.methods.base import Cost, MethodSettings, Split


class GroupSettings(MethodSettings):
    """How the maps of several subjects are tested."""

    label: str | None = setting(
        "The column of the samples table whose groups are compared, if the table has it.",
        default="label",
    )
    covariates: list[str] = setting(
        "Columns of the samples table to adjust for and to test. Text is treated as a factor.",
        default=[],
    )
    permutations: int = setting(
        "Random sign flips for the tests of a group.", default=1999, minimum=19, maximum=100000
    )
    alpha: float = setting(
        "The family-wise error rate of a group's tests, over all sites, conditions and effects.",
        default=0.05,
        exclusiveMinimum=0,
        exclusiveMaximum=1,
    )


class Settings(GroupSettings):
    """Map when each site responds, with standard errors, for one scan or a cohort."""

    reads_offsets = True
    cost = Cost(memory=2000, memory_per_mb=6)
    split = Split(
        rule="latency_fits",
        ignores=("covariates", "permutations", "alpha"),
        cost=Cost(memory=1500, memory_per_mb=10, minutes_per_mb=0.02),
    )

    reference: Literal["auto", "signal"] = setting(
        "With auto, sites are timed against the `period` or `regressor` if one is set, else the "
        "events, else the scan's own slow signal. With signal, events and rhythms are ignored.",
        default="auto",
    )
    conditions: list[str] | None = setting(
        "The trial types to map. The others stay in the model.", default=None
    )
    differences: list[list[str]] | None = setting(
        "Pairs of conditions whose delays are compared. By default all pairs, of up to three "
        "conditions.",
        default=None,
    )
    hrf: Literal["spm", "glover"] = setting(
        "The canonical response to an event, which has a delay of zero.", default="spm"
    )
    period: float | None = setting(
        "The length in seconds of one cycle of a repeating stimulus, whose response is learned.",
        default=None,
        exclusiveMinimum=0,
    )
    regressor: File | list[float] | None = setting(
        "A series that the sites follow, such as end-tidal CO2: a table, or the values themselves. "
        "The table may have a column time, and a column sample for a series per run.",
        default=None,
    )
    regressor_column: str | None = setting(
        "The regressor's column, in its table or else among the confounds.", default=None
    )
    regressor_rate: float | None = setting(
        "The regressor's samples per second, unless it has times or one value per volume.",
        default=None,
        exclusiveMinimum=0,
    )
    regressor_start: float = setting(
        "When the regressor's clock starts, in seconds after the first volume; negative for "
        "before.",
        default=0,
    )
    max_delay: float | None = setting(
        "The largest delay either way, in seconds. By default 10, a quarter of the period, or for "
        "a regressor a quarter of the run.",
        default=None,
        exclusiveMinimum=0,
    )
    high_pass: float | None = setting(
        "Drifts slower than this many hertz are in the model. By default 1/128, or less if the "
        "response is that slow.",
        default=None,
        minimum=0,
    )
    spatial: bool = setting(
        "Pool neighbouring voxels or vertices of a region, as far as the data support it.",
        default=True,
    )
    fdr: float = setting(
        "The false discovery rate for a response. Only a site that responds has a delay.",
        default=0.05,
        exclusiveMinimum=0,
        maximum=1,
    )
    remove_signal: bool = setting(
        "Also write the scan with each site's delayed response removed.", default=False
    )
