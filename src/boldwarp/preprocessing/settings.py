"""The settings of preprocessing."""

from typing import Literal

from boldwarp._utils.settings import Section, setting


class Epochs(Section):
    """Cut a sample out of each run at each event."""

    length: float = setting("The length of an epoch in seconds.", exclusiveMinimum=0)
    start: float = setting(
        "Where an epoch starts, in seconds after its onset; negative for before.", default=0
    )
    column: str = setting(
        "The column of the events that gives the trial type.", default="trial_type"
    )
    trial_types: list[str] | None = setting("Keep only these kinds of event.", default=None)
    drop_late: bool = setting(
        "Exclude events that start after their run has ended, rather than stop.", default=False
    )
    deconvolve: bool = setting(
        "With `average`, separate the responses of epochs that overlap, rather than mix them.",
        default=True,
    )


class Preprocessing(Section):
    """The steps of preprocessing, in their order. Changing them does not reread the data."""

    classes: list[str] | None = setting("Keep only the samples with these labels.", default=None)
    dummy_scans: int = setting(
        "Volumes to drop from the start of each run. The others keep their times.",
        default=0,
        minimum=0,
    )
    keep_volumes: int | None = setting(
        "Keep at most this many volumes of each run after the dummy scans.", default=None, minimum=3
    )
    scrub: float | None = setting(
        "Mark volumes as missing where framewise displacement is above this many millimetres.",
        default=None,
        exclusiveMinimum=0,
    )
    max_missing: float = setting(
        "Exclude a run or an epoch with more than this share of its volumes missing.",
        default=0.5,
        minimum=0,
        maximum=1,
    )
    confounds: list[str] = setting(
        "What to regress out. Column names, patterns with *, or motion, motion24, wm_csf and "
        "compcor.",
        default=[],
    )
    detrend: Literal["auto", "none", "linear", "quadratic", "cubic"] = setting(
        "The polynomial drift to remove. With auto, linear for scans and none for tables.",
        default="auto",
    )
    high_pass: float | None = setting(
        "Remove drifts slower than this many hertz. This also removes the shifts that a test of "
        "the mean looks for.",
        default=None,
        exclusiveMinimum=0,
    )
    scale: Literal["auto", "none", "percent", "zscore"] = setting(
        "Percent signal change, z-scores or none. With auto, percent for scans that have a "
        "baseline.",
        default="auto",
    )
    average_regions: bool = setting(
        "Replace each region's sites by their mean curve.", default=False
    )
    min_coverage: float = setting(
        "With `average_regions`, exclude a region if a smaller share of it has signal.",
        default=0.3,
        minimum=0,
        maximum=1,
    )
    resample: float | None = setting(
        "Interpolate every run to this time between points, so that runs of different TRs can be "
        "analysed together.",
        default=None,
        exclusiveMinimum=0,
    )
    derivative: Literal[0, 1, 2] = setting(
        "Analyse the smoothed first or second derivative, such as growth velocity.", default=0
    )
    epochs: Epochs | None = setting("Cut a sample out of each run at each event.", default=None)
    period: float | Literal["day", "week", "year"] | None = setting(
        "Cut each curve into cycles, each a sample: of this length, or the calendar's.",
        default=None,
        exclusiveMinimum=0,
    )
    average: Literal["none", "run", "subject"] = setting(
        "Average the epochs or cycles of each run, or all samples of each subject, label by label.",
        default="none",
    )
