"""Whether a dataset has enough curves for `method: outliers`."""

from collections.abc import Iterator

from boldwarp.data.dataset import Layout
from boldwarp.methods.observations import curve_problems
from boldwarp.methods.outliers.settings import Settings


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    return curve_problems(layout, settings.channels, 6, "outliers")
