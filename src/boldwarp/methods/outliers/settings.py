"""The settings of `method: outliers`."""

from boldwarp._utils.settings import setting
from boldwarp.methods.curve_settings import CurveSettings


class Settings(CurveSettings):
    """Curves unusual in shape, timing or value; box plots; and bands for a new curve."""

    alpha: float = setting(
        "The share of a large Gaussian sample that would be flagged. With the default, 1 to 3% of "
        "clean real curves are.",
        default=0.005,
        minimum=1e-12,
        maximum=0.5,
    )
    level: float = setting(
        "The share of new curves that a tolerance band should hold whole.",
        default=0.95,
        minimum=0.5,
        maximum=0.9999,
    )
