"""A map of voxels as a page to click through, which needs no network."""

import gc
import html
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import nibabel
import numpy as np
from nibabel.affines import apply_affine, voxel_sizes
from scipy.ndimage import affine_transform

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Anatomy, Layout, Volume

_SIDE = 110  # voxels along the longest side; the page holds every slice as a picture


def viewer_page(
    values: Floats, layout: Layout, anatomy: Anatomy, label: str, colours: dict[str, Any]
) -> str:
    """Return nilearn's viewer for `values` on the anatomy, as one HTML page."""
    from nilearn.plotting import view_img

    volume = layout.geometry
    assert isinstance(volume, Volume)
    voxels, low, high = layout.sites[["i", "j", "k"]].to_numpy(), colours["vmin"], colours["vmax"]
    # The viewer leaves out what is zero, so a true zero is moved by less than any colour shows.
    least = 1e-5 * max(abs(low), abs(high), 1e-30)
    data = np.zeros(volume.shape, np.float32)
    data[tuple(voxels.T)] = np.nan_to_num(np.where(np.abs(values) < least, least, values))
    affine, shape = _upright_grid(anatomy)
    shown, behind = (
        affine_transform(
            source, np.linalg.inv(own) @ affine, 0, shape, np.float32, order, "grid-constant"
        )
        for source, own, order in ((data, volume.affine, 0), (anatomy.values, anatomy.affine, 1))
    )
    places = apply_affine(volume.affine, voxels[np.isfinite(values)])
    middle = places[np.argmin(np.linalg.norm(places - np.median(places, axis=0), axis=1))]
    with warnings.catch_warnings(action="ignore"), _cheap_collections():
        view = view_img(
            nibabel.Nifti1Image(shown, affine),
            nibabel.Nifti1Image(behind, affine),
            cut_coords=middle.tolist(),
            title=html.escape(label, quote=False),
            threshold=least / 2,
            cmap=colours["cmap"].name,
            symmetric_cmap=low == -high,
            vmin=None if low == -high else low,
            vmax=high,
            black_bg=True,
            dim=0.3,
            resampling_interpolation="nearest",
            width_view=900,
        )
    return view.get_standalone()


@contextmanager
def _cheap_collections() -> Iterator[None]:
    """nilearn collects garbage whenever it reads an image, which is most of the viewer's time."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _upright_grid(anatomy: Anatomy) -> tuple[Floats, tuple[int, ...]]:
    """Equal voxels along the axes of the head, around the anatomy."""
    ends = np.indices((2, 2, 2)).reshape(3, -1).T * (np.array(anatomy.values.shape) - 1)
    corners = apply_affine(anatomy.affine, ends)
    size = max(np.ptp(corners, axis=0).max() / _SIDE, voxel_sizes(anatomy.affine).min())
    affine = np.diag([size, size, size, 1])
    affine[:3, 3] = corners.min(axis=0)
    return affine, tuple(int(length / size) + 1 for length in np.ptp(corners, axis=0))
