"""The settings of `method: compare`."""

from typing import Literal

from boldwarp._utils.settings import setting
from boldwarp.methods.alignment import AlignmentSettings


class Settings(AlignmentSettings):
    """Permutation tests of whether labelled samples differ in amplitude, phase and level."""

    label: str = setting(
        "The column of the samples table to compare. With one sample, the curves themselves are "
        "compared, by this column of the sites table.",
        default="label",
    )
    covariates: list[str] = setting(
        "Columns of the same table to adjust for. Text is treated as a factor.", default=[]
    )
    by: Literal["auto", "region", "site"] = setting(
        "Test each region's mean curve, or each site. With auto, regions, unless a table's sites"
        " are all in one.",
        default="auto",
    )
    connectivity: bool | None = setting(
        "Also compare the correlations between regions. By default, for fMRI with 2 to 400 "
        "regions and at least 16 time points.",
        default=None,
    )
    permutations: int = setting(
        "Random permutations per test. A lone discovery among m regions needs at least m / alpha.",
        default=9999,
        minimum=19,
        maximum=10000000,
    )
    alpha: float = setting(
        "The false discovery rate across regions, for each feature apart.",
        default=0.05,
        exclusiveMinimum=0,
        exclusiveMaximum=1,
    )
