"""The settings of `method: registration_illustrations`."""

from boldwarp._utils.settings import setting
from boldwarp.methods.base import Cost, MethodSettings


class Settings(MethodSettings):
    """The pinching effect and the centring of a template, on made-up curves."""

    needs_dataset = False
    cost = Cost()

    curves: int = setting(
        "The number of randomly warped curves in the centring example.",
        default=10,
        minimum=2,
        maximum=1000,
    )
