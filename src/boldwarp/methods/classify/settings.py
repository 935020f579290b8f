"""The settings of `method: classify`."""

from typing import Annotated, Any, Literal

from boldwarp._utils.settings import Limits, Section, setting
from boldwarp.methods.base import Cost, MethodSettings


class Grid(Section):
    """The values over which the SVMs are tuned. An axis that is left out takes those of the
    dissertation's Table 2.2.
    """

    rho: list[Annotated[float, Limits(minimum=0, maximum=1)]] | None = setting(
        "The decay of the weights with distance between sites.", default=None, minItems=1
    )
    max_distance: list[Annotated[float, Limits(minimum=0)]] | None = setting(
        "The distance beyond which sites are not compared.", default=None, minItems=1
    )
    penalty: list[Annotated[float, Limits(exclusiveMinimum=0)]] | None = setting(
        "The SVM's cost of a violated margin.", default=None, minItems=1
    )
    smoothing_pairs: list[Annotated[int, Limits(minimum=1, maximum=24)]] | None = setting(
        "Pairs of Fourier functions that smooth the curves.", default=None, minItems=1
    )
    srvf_pairs: list[Annotated[int, Limits(minimum=1, maximum=24)]] | None = setting(
        "Pairs of Fourier functions that hold the SRVFs.", default=None, minItems=1
    )

    def given(self) -> dict[str, Any]:
        """Return the axes that are set."""
        return {axis: values for axis, values in self.as_dict().items() if values}


class ClassSettings(MethodSettings):
    """What to tell apart, and the SVMs' grid."""

    label: str = setting("The column of the samples that holds their classes.", default="label")
    classes: list[str] | None = setting(
        "The classes to tell apart. By default, all of them.", default=None
    )
    cycles: float | None = setting(
        "How many times the design repeats within a sample. By default it is read from the "
        "events if they keep one rhythm, and is otherwise 1.",
        default=None,
        minimum=1,
    )
    grid: Grid = setting(
        "The values over which the SVMs are tuned. An axis that is left out takes those of the "
        "dissertation's Table 2.2.",
        default=Grid(),
    )


class Settings(ClassSettings):
    """Tell classes of samples apart, with nested cross-validation, a permutation test and
    baselines.
    """

    cost = Cost(threads=5, memory_per_mb=30, minutes=30, minutes_per_mb=1)

    classifier: list[Literal["elastic", "fSVM", "rfSVM", "sfSVM", "srfSVM"]] = setting(
        "One classifier, or several. The first gets the permutation test and the maps. The "
        "baselines always run.",
        default=["elastic"],
        minItems=1,
        uniqueItems=True,
    )
    covariates: list[str] = setting(
        "Columns of the samples, such as site or age, or `mean_fd` for head motion. The "
        "classifiers use only what these do not explain.",
        default=[],
        uniqueItems=True,
    )
    folds: int | None = setting(
        "Folds for testing. By default 5; or one per group, if there are at most 20 groups and "
        "they hold several classes, as runs and the segments of a lone run do.",
        default=None,
        minimum=2,
    )
    permutations: int = setting(
        "Shuffles of the labels for the p-value; 0 for no test.",
        default=199,
        minimum=0,
        maximum=1000000,
    )
    priors: Literal["observed", "equal"] = setting(
        "Whether the elastic classifier expects classes at their observed frequencies, or "
        "equally often.",
        default="observed",
    )
