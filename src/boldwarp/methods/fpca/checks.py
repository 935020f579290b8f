"""Whether the settings of `method: fpca` fit a dataset. Imports no estimator, so it is quick."""

from collections.abc import Iterator

from boldwarp.data.dataset import Layout, Surface, Table, Volume
from boldwarp.methods.fpca.settings import Settings

_NATURAL = {Table: "ordinary", Volume: "separable", Surface: "surface"}


def chosen_kind(layout: Layout, settings: Settings) -> str:
    """Return the kind of analysis; with auto, that which suits the settings and the data."""
    if settings.kind != "auto":
        return settings.kind
    if _elastic_settings(settings):
        return "elastic"
    return "ordinary" if settings.sparse is True else _NATURAL[type(layout.geometry)]


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    kind, natural = chosen_kind(layout, settings), _NATURAL[type(layout.geometry)]
    if kind != "elastic":
        for name in _elastic_settings(settings):
            yield f"{name}: {getattr(settings, name)} needs `kind: elastic`, not {kind}."
    if kind != "ordinary" and settings.sparse is True:
        yield f"sparse: true needs `kind: ordinary`, not {kind}."
    if kind in ("separable", "surface") and kind != natural:
        needed = "voxels" if kind == "separable" else "vertices"
        yield f"kind: {kind} needs data on {needed}; for these, use {natural} or elastic."
    if kind == "surface" and isinstance(mesh := layout.geometry, Surface) and not mesh.faces.size:
        sizes = " + ".join(f"{size:,}" for size in mesh.hemispheres.values())
        yield f"kind: surface needs the mesh of these {sizes} vertices; set the dataset's `mesh`."
    if kind in ("ordinary", "elastic") and len(layout.time) < 2:
        yield f"kind: {kind} needs curves, but the data have a single time point."


def _elastic_settings(settings: Settings) -> list[str]:
    """The settings that were given and that only kind elastic reads."""
    names, usual = ("variation", "period", "max_shift", "penalty", "smoothing"), Settings()
    given = [name for name in names if getattr(settings, name) != getattr(usual, name)]
    return given + ["channels"] * (settings.channels is True)
