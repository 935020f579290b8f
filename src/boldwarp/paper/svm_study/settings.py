"""The settings of `method: svm_study`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.base import Cost, Split
from boldwarp.methods.classify.settings import ClassSettings


class Settings(ClassSettings):
    """The dissertation's comparison of four SVMs over repeated training and test sets, with
    baselines.
    """

    cost = Cost()
    split = Split(
        rule="svm_replicates",
        over="replicates",
        batch="batch_size",
        ignores=("replicates", "show_regions"),
        cost=Cost(memory=2000, memory_per_mb=20, minutes_per_mb=0.5),
    )

    draw: Literal["splits", "cohorts"] = setting(
        "Each replicate splits the dataset at random, or splits a new cohort from the dataset's "
        "simulator.",
        default="splits",
    )
    batch_size: int = setting("Replicates per job. It changes no number.", default=5, minimum=1)
    replicates: int = setting("The number of replicates.", default=10, minimum=1, maximum=10000)
    test_share: float = setting(
        "The share of the subjects that each replicate sets aside.",
        default=0.2,
        exclusiveMinimum=0,
        exclusiveMaximum=1,
    )
    fresh: int = setting(
        "With new cohorts, how many further subjects each fitted classifier is scored on.",
        default=400,
        minimum=0,
    )
    classifier: list[Literal["fSVM", "rfSVM", "sfSVM", "srfSVM", "elastic"]] = setting(
        "The classifiers to compare. The baselines always run.",
        default=["fSVM", "rfSVM", "sfSVM", "srfSVM", "elastic"],
        minItems=1,
        uniqueItems=True,
    )
    show_regions: list[str] | None = setting(
        "The regions in the example figures. By default, the first two.", default=None, maxItems=4
    )
