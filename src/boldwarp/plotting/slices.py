"""A map of voxels as slices on the anatomy, with the head's left on the left."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import nibabel
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from nibabel.affines import apply_affine, voxel_sizes
from nibabel.orientations import inv_ornt_aff, io_orientation
from scipy.ndimage import map_coordinates

from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Anatomy, Layout, Volume
from boldwarp.meshes import nilearn_data

MOST_SLICES = 12

_PIXELS = 160  # along the longer side of a slice of anatomy
_BRIGHTEST = 0.7  # of white, so that no colour of a map is lost on white matter
_TISSUE = 25  # of 255; what is darker may be cropped
_SLIGHT = 0.05  # of the fullest slice's content; a slice with less is not worth its room
_GAP = 0.04  # of a slice's width
_PALE = {"color": "0.9", "size": 6.5, "bg_color": "none"}


@dataclass(frozen=True)
class _Grid:
    """A scan's own grid, with its axes reordered to run rightward, forward and upward."""

    voxels: Ints
    affine: Floats

    @classmethod
    def of(cls, layout: Layout, volume: Volume) -> "_Grid":
        back = inv_ornt_aff(io_orientation(volume.affine), volume.shape)
        voxels = apply_affine(np.linalg.inv(back), layout.sites[["i", "j", "k"]].to_numpy())
        return cls(voxels.round().astype(int), volume.affine @ back)


def anatomy_of(volume: Volume) -> Anatomy | None:
    """Return the picture that the data carry or, in MNI space, the template."""
    return volume.anatomy or (_template() if volume.in_mni else None)


def draw_slices(
    figure: FigureBase, values: Floats, layout: Layout, volume: Volume, colours: dict[str, Any]
) -> Axes:
    """Draw the slices that hold most of the map, and return the axes that frame them.

    They are the scan's own slices, so that no voxel of an oblique scan is moved or blurred.
    """
    from nilearn.plotting.displays import CutAxes  # takes a second or two to import

    grid, anatomy = _Grid.of(layout, volume), anatomy_of(volume)
    extent = np.ptp(grid.voxels, axis=0) + 1
    across = int(np.argmin(extent)) if extent.min() == 1 and extent[2] > 1 else 2
    plane = [axis for axis in range(3) if axis != across]
    scale = max(abs(colours["vmin"]), abs(colours["vmax"])) or 1.0
    levels = choose_slices(grid.voxels[:, across], values / scale)
    low, high = _field_of_view(grid, anatomy)
    sizes = voxel_sizes(grid.affine)
    bounds = list(zip((low - 0.5) * sizes, (high + 0.5) * sizes, strict=True))
    width, height = ((high - low + 1) * sizes)[plane]
    frame, panels = _panels(figure, len(levels), height / width)
    for level, panel in zip(levels, panels, strict=True):
        here = grid.voxels[:, across] == level
        position = apply_affine(grid.affine, grid.voxels[here])[:, across].mean()
        cut = CutAxes(panel, "xyz"[across], round(position))
        cells, shape = tuple((grid.voxels[here] - low)[:, plane].T), (high - low + 1)[plane]
        behind: Floats = np.zeros(shape)
        shown = np.full(shape, np.nan)
        shown[cells], behind[cells] = values[here], 160
        if anatomy is not None:
            behind = _behind(anatomy, grid.affine, low, high, across, level)
        grey = {"cmap": "gray", "vmin": 0, "vmax": 255 / _BRIGHTEST, "interpolation": "nearest"}
        cut.draw_2d(np.rot90(behind), bounds, bounds, **grey)
        cut.draw_2d(np.rot90(shown), bounds, bounds, interpolation="nearest", **colours)
        cut.draw_position(**_PALE)
        if volume.oriented:
            cut.draw_left_right(**_PALE)
    notes = [f"on {anatomy.name}"] if anatomy else []
    notes.append("positions in mm" if volume.oriented else "the header does not say left or right")
    frame.set_xlabel("; ".join(notes), size=7, color="0.35")
    return frame


def choose_slices(levels: Ints, values: Floats) -> Ints:
    """Return the slices with most to show, set apart. `values` are about 1 at their largest.

    >>> values = np.where(np.isin(np.arange(99), [3, 50, 51, 52]), 1.0, np.nan)
    >>> choose_slices(np.arange(99), values)
    array([ 3, 50, 51, 52])
    """
    known = np.isfinite(values)
    weights = np.where(known, 0.25 + np.minimum(np.abs(values), 1.5) ** 2, 0) if known.any() else 1
    content = np.bincount(levels, np.broadcast_to(weights, levels.shape))
    content[content < _SLIGHT * content.max()] = 0
    apart = np.count_nonzero(content) // (MOST_SLICES + 4)
    chosen: list[int] = []
    while content.any() and len(chosen) < MOST_SLICES:
        chosen.append(best := int(np.argmax(content)))
        content[max(best - apart, 0) : best + apart + 1] = 0
    return np.sort(chosen)


def _field_of_view(grid: _Grid, anatomy: Anatomy | None) -> tuple[Ints, Ints]:
    """The first and last voxel, along each axis, of the box around the sites and the head."""
    points = grid.voxels
    if anatomy is not None:
        tissue = 2 * np.argwhere(anatomy.values[::2, ::2, ::2] > _TISSUE)
        points = np.vstack(
            [points, apply_affine(np.linalg.inv(grid.affine) @ anatomy.affine, tissue)]
        )
    margin = np.ceil(0.04 * np.ptp(points, axis=0))
    low, high = np.floor(points.min(axis=0)) - margin, np.ceil(points.max(axis=0)) + margin
    return low.astype(int), high.astype(int)


def _behind(
    anatomy: Anatomy, affine: Floats, low: Ints, high: Ints, across: int, level: int
) -> Floats:
    """The anatomy in the plane of one slice."""
    lengths = (high - low + 1) * voxel_sizes(affine)
    counts = np.ceil(_PIXELS * lengths / np.delete(lengths, across).max()).astype(int)
    ticks = [
        first - 0.5 + (np.arange(count) + 0.5) * (last - first + 1) / count
        for first, last, count in zip(low, high, counts, strict=True)
    ]
    ticks[across] = np.array([level])
    points = np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1).squeeze(across)
    points = np.moveaxis(apply_affine(np.linalg.inv(anatomy.affine) @ affine, points), -1, 0)
    return map_coordinates(anatomy.values, points, float, order=1, mode="grid-constant")


def _panels(figure: FigureBase, count: int, aspect: float) -> tuple[Axes, list[Axes]]:
    """One frame with the slices inside it, so that a map is one panel wherever it is put."""
    frame = figure.subplots()
    room = frame.bbox.height / (0.9 * frame.bbox.width)

    def width(columns: int) -> float:
        return min(1 / columns, room / aspect / math.ceil(count / columns))

    columns = max(range(1, count + 1), key=width)
    rows = math.ceil(count / columns)
    wide, tall = columns * (1 + _GAP) - _GAP, rows * (aspect + _GAP) - _GAP
    frame.set(xticks=[], yticks=[], frame_on=False, box_aspect=tall / wide)
    panels = []
    for row, column in (divmod(place, columns) for place in range(count)):
        left, bottom = column * (1 + _GAP), (rows - 1 - row) * (aspect + _GAP)
        panels.append(frame.inset_axes((left / wide, bottom / tall, 1 / wide, aspect / tall)))
        panels[-1].set_axis_off()
        panels[-1].xaxis.set_visible(False)  # or drawing still measures its ticks
        panels[-1].yaxis.set_visible(False)
        panels[-1].set_in_layout(False)
    return frame, panels


@cache
def _template() -> Anatomy:
    path = nilearn_data() / "mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"
    image = nibabel.Nifti1Image.from_filename(path)
    return Anatomy(np.asarray(image.dataobj, np.uint8), image.affine, "the MNI152 template")
