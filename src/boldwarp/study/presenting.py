"""A result as a notebook's user sees it: as figures, images, a page, or files."""

import base64
import html
import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from boldwarp._utils.errors import InputError, suggestion
from boldwarp.data.dataset import Surface, Volume
from boldwarp.data.result import Result
from boldwarp.study.registry import method_module

if TYPE_CHECKING:
    from boldwarp.plotting.style import Plot


def plots(result: Result) -> Iterator["Plot"]:
    """Yield the figures of the result's method, the best first."""
    if "method" not in result.settings:
        raise InputError(
            "This result does not say which method made it, as those of boldwarp 0.2.0 do not. "
            "Its figures are in figures/ beside it; rerun the study to draw them anew."
        )
    return method_module(result.settings["method"], "figures").plots(result)


def plot(result: Result, name: str | None, ax: Any) -> Any:
    """Draw one figure in a pyplot window, or on `ax`."""
    from boldwarp.plotting.interactive import show_one

    return show_one(lambda: plots(result), name, ax)


def image(result: Result, name: str) -> Any:
    """Return a map as a nibabel image or, on a mesh, as nilearn's SurfaceImage."""
    if name not in result.maps:
        raise InputError(f"There is no map {name!r}; {suggestion(name, result.maps)}")
    layout, values = result.layout, result.maps[name]
    if layout is not None and isinstance(layout.geometry, Volume):
        from boldwarp.io.images.volumes import volume_image

        return volume_image(values, layout)
    if layout is None or not isinstance(mesh := layout.geometry, Surface):
        raise InputError(f"These data are a table, not images; use result.maps[{name!r}].")
    from nilearn.surface import InMemoryMesh, SurfaceImage

    full = np.full((len(mesh.vertices), *values.shape[:-1]), np.nan, np.float32)
    full[layout.sites["vertex"].to_numpy()] = values.T
    meshes, data, start = {}, {}, 0
    for side, size in mesh.hemispheres.items():
        part = side if side == "right" else "left"  # nilearn knows no other names
        faces = mesh.faces[(start <= mesh.faces[:, 0]) & (mesh.faces[:, 0] < start + size)]
        meshes[part] = InMemoryMesh(mesh.vertices[start : start + size], faces - start)
        data[part], start = full[start : start + size], start + size
    return SurfaceImage(meshes, data)


def page(result: Result) -> str:
    """Return the findings, the warnings and the figures as HTML; all but the first are folded."""
    from boldwarp.plotting.style import styled

    lines = [*map(html.escape, result.findings)]
    lines += [f"<strong>Note:</strong> {html.escape(warning)}" for warning in result.warnings]
    figures = []
    for drawn in styled(lambda: plots(result)) if "method" in result.settings else ():
        drawn.figure.savefig(png := io.BytesIO(), format="png", dpi=100)
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        name, caption = html.escape(drawn.name), html.escape(drawn.caption)
        figures.append(
            f'<figure><img src="{source}" alt="{name}" style="max-width:100%">'
            f"<figcaption><code>{name}</code> {caption}</figcaption></figure>"
        )
    more = f"{''.join(figures[1:])}<pre>{html.escape(result.contents())}</pre>"
    return (
        f"<ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>{''.join(figures[:1])}"
        f"<details><summary>More figures, tables and maps</summary>{more}</details>"
    )
