"""Whether a dataset has enough curves for `method: cluster`."""

from collections.abc import Iterator

from boldwarp.data.dataset import Layout
from boldwarp.methods.cluster.settings import Settings
from boldwarp.methods.observations import curve_problems


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    least = 8 if settings.clusters == "auto" else max(settings.clusters, 2)
    return curve_problems(layout, settings.channels, least, f"clusters: {settings.clusters}")
