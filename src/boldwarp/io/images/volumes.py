"""Images of voxels: NIfTI-1 and -2, AFNI and MGH in, and NIfTI on the same grid out."""

import copy
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pandas as pd
from nibabel.affines import apply_affine
from nibabel.arrayproxy import ArrayProxy
from nibabel.brikhead import AFNIImage
from nibabel.openers import ImageOpener
from numpy.typing import NDArray

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import atomic
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Anatomy, Layout, Volume, same_space
from boldwarp.io.images.damage import reading
from boldwarp.io.images.times import Header, Timing

BLOCK_VALUES = 8_000_000  # read at a time, so memory follows the mask rather than the image

_PICTURE_VOXELS = 5_000_000
_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
_AFNI_UNITS = {77001: "msec", 77002: "sec"}


class VolumeScan:
    """A 4-D image, of which only the header has been read. Voxels are numbered in C order."""

    def __init__(self, path: str, fwhm: float | None = None) -> None:
        self.path, self.fwhm = path, fwhm
        self.image = _load(path)
        shape = self.image.shape
        if len(shape) < 4 or shape[3] == 1 or math.prod(shape[4:]) > 1:
            raise InputError(
                f"{path} is a {' x '.join(map(str, shape))} image, not a series of volumes; "
                "give a 4-D scan."
            )
        self.n_frames = int(shape[3])
        check_limit("points per curve", self.n_frames, path)
        self.geometry = _geometry(self.image)
        self._early: Floats | None = None

    @property
    def header(self) -> Header:
        """What the header says of time."""
        header, unit, start, axis = self.image.header, "unknown", 0.0, None
        if isinstance(header, nibabel.Nifti1Header):
            unit, axis = header.get_xyzt_units()[1], header.get_dim_info()[2]
            start = float(np.nan_to_num(header["toffset"]))
        elif isinstance(self.image, AFNIImage):
            unit = _AFNI_UNITS.get(header.info.get("TAXIS_NUMS", [0, 0, 0])[2], unit)
        elif isinstance(self.image, nibabel.MGHImage):
            unit = "msec"
        step = float(header.get_zooms()[3])
        return Header(step, unit, start, self.geometry.shape, 2 if axis is None else axis)

    def series(self, voxels: Ints) -> Floats:
        """Return the curves of `voxels`, (n_voxels, n_frames)."""
        shape = self.geometry.shape
        stored = np.ravel_multi_index(np.unravel_index(voxels, shape), shape, order="F")
        # float32 holds every 16-bit scan exactly, but not small changes on a large baseline.
        dtype = np.promote_types(self.image.get_data_dtype(), np.float32)
        curves, start = np.empty((len(voxels), self.n_frames), dtype), 0
        for block in self._blocks(self.n_frames):
            if not start:
                self._early = block.mean(axis=3, dtype=np.float32)
            if self.fwhm:
                from nilearn.image import smooth_img  # takes seconds to import

                image = nibabel.Nifti1Image(block.astype(dtype), self.geometry.affine)
                block = np.asarray(smooth_img(image, self.fwhm).dataobj)
            frames = block.reshape(-1, block.shape[3], order="F").T
            curves[:, start : start + len(frames)] = frames.take(stored, axis=1).T
            start += len(frames)
        return curves

    def picture(self) -> Anatomy | None:
        """Return the mean of the first volumes that `series` read, unless they are centred."""
        if self._early is None or np.nanmax(self._early) < -3 * np.nanmin(self._early):
            return None
        return _picture(self._early, self.geometry.affine, "the mean volume")

    def offsets(self, timing: Timing, voxels: Ints) -> Floats | None:
        """Return the seconds by which each of `voxels` is later than its volume."""
        if (slices := timing.slices) is None or not slices.any():
            return None
        if self.fwhm:  # to first order, a blend of slices is acquired at the blend of their times
            from scipy.ndimage import gaussian_filter1d

            thickness = np.linalg.norm(self.geometry.affine[:3, timing.axis])
            slices = gaussian_filter1d(slices, self.fwhm / np.sqrt(8 * np.log(2)) / thickness)
        return slices[np.unravel_index(voxels, self.geometry.shape)[timing.axis]]

    def extremes(self, n_frames: int) -> tuple[Floats, Floats]:
        """Return each voxel's lowest and highest value in the first `n_frames` volumes."""
        low = high = np.full(self.geometry.shape, np.nan, order="F")
        for block in self._blocks(n_frames):
            low = np.fmin(low, np.fmin.reduce(block, axis=3))
            high = np.fmax(high, np.fmax.reduce(block, axis=3))
        return low.ravel(), high.ravel()

    def verify(self) -> None:
        """Stop if the file is shorter than its header says. A whole file is not decompressed."""
        proxy = self.image.dataobj
        if not isinstance(proxy, ArrayProxy):
            return
        needed = proxy.offset + math.prod(map(int, proxy.shape)) * proxy.dtype.itemsize
        with reading(self.path), open(proxy.file_like, "rb") as file:
            gzipped = file.read(2) == b"\x1f\x8b"
            size = file.seek(-4, os.SEEK_END) + 4
            stated = int.from_bytes(file.read(), "little")  # gzip ends with its content's size
        if stated != needed % 2**32 if gzipped else size < needed:
            self.extremes(self.n_frames)

    def mask(self, paths: list[str]) -> NDArray[np.bool_]:
        """Return which voxels a mask keeps."""
        values, _ = self._on_grid(paths)
        return values != 0

    def atlas(self, paths: list[str]) -> tuple[Ints, dict[int, str]]:
        """Return each voxel's label, and every label of the atlas, also those lost on this grid."""
        values, levels = self._on_grid(paths)
        if (odd := np.abs(levels - levels.round()) > 1e-3).any():
            raise InputError(
                f"{paths[0]} holds the value {levels[odd][0]:g}; an atlas holds a whole number per "
                "region. For a mask, use `mask:`."
            )
        return values.round().astype(int), {n: str(n) for n in map(round, levels) if n}

    def positions(self) -> Floats:
        """Return the centre of each voxel in millimetres, (n_voxels, 3)."""
        return apply_affine(self.geometry.affine, np.indices(self.geometry.shape).reshape(3, -1).T)

    def sites(self, voxels: Ints, regions: Any) -> pd.DataFrame:
        """Return the sites table of `voxels`."""
        ijk = np.column_stack(np.unravel_index(voxels, self.geometry.shape))
        xyz = apply_affine(self.geometry.affine, ijk)
        names = [f"voxel {i} {j} {k}" for i, j, k in ijk.tolist()]
        places = dict(zip("ijkxyz", [*ijk.T, *xyz.T], strict=True))
        return pd.DataFrame(
            {"site": names, "region": "all" if regions is None else regions} | places
        )

    def _blocks(self, n_frames: int) -> Iterator[NDArray[Any]]:
        """Yield the first `n_frames` volumes in blocks, decompressing the file once."""
        proxy, shape = copy.copy(self.image.dataobj), self.geometry.shape
        step = max(BLOCK_VALUES // math.prod(shape), 1)
        with reading(self.path), ImageOpener(getattr(proxy, "file_like", self.path)) as file:
            proxy.file_like = file
            for start in range(0, n_frames, step):
                yield proxy[:, :, :, start : min(start + step, n_frames)].reshape(*shape, -1)
            if n_frames == self.n_frames:
                file.read(1)  # gzip checks its sum at the end

    def _on_grid(self, paths: list[str]) -> tuple[Floats, Floats]:
        """Return a 3-D image at this scan's voxels, and the values on its own grid."""
        image = _load(path := paths[0])
        if len(paths) > 1 or math.prod(image.shape[3:]) > 1:
            raise InputError(f"{path} has several volumes; give one 3-D mask or label image.")
        own = _geometry(image)
        with reading(path):
            values = np.nan_to_num(np.asarray(image.dataobj, np.float64)).reshape(own.shape)
        # Whole numbers that were stored as scaled integers come back up to a step away.
        if (step := abs(getattr(image.dataobj, "slope", 1.0))) < 0.5:
            whole = np.abs(values - values.round()) <= step
            values = values.round() if whole.all() else values
        if not (levels := np.unique(values[values != 0])).size:
            raise InputError(f"{path} is empty: all of its voxels are zero.")
        if same_space(own, self.geometry):
            return values.ravel(), levels
        nearest = np.floor(apply_affine(np.linalg.inv(own.affine), self.positions()) + 0.5 + 1e-6)
        inside = ((nearest >= 0) & (nearest < own.shape)).all(axis=1)
        moved = np.zeros(len(nearest))
        moved[inside] = values[tuple(nearest[inside].astype(int).T)]
        return moved, levels


def read_anatomy(path: str) -> Anatomy:
    """Return an image, or the first of a series, as a picture to draw maps on."""
    image = _load(path)
    own = _geometry(image)
    with reading(path):
        first = image.dataobj[(..., *[0] * (len(image.shape) - 3))]
        return _picture(np.asarray(first, np.float32).reshape(own.shape), own.affine, "the anatomy")


def _picture(values: Floats, affine: Floats, name: str) -> Anatomy:
    """Grey levels on at most `_PICTURE_VOXELS`, since every part and result stores them."""
    step = math.ceil((values.size / _PICTURE_VOXELS) ** (1 / 3))
    values = np.nan_to_num(values[::step, ::step, ::step], posinf=0, neginf=0)
    white = np.percentile(values[values > 0], 99.5) if (values > 0).any() else 1.0
    grey = (255 * np.clip(values / white, 0, 1)).round().astype(np.uint8)
    return Anatomy(grey, affine @ np.diag([step, step, step, 1]), name)


def volume_image(
    values: Floats, layout: Layout, time_step: float | None = None, outside: float | None = None
) -> Any:
    """Return `values`, (n_sites,) or (k, n_sites), on the input's grid.

    By default a map is NaN `outside` the sites, where 0 would read as a value, and a series is 0.
    """
    geometry = layout.geometry
    assert isinstance(geometry, Volume)
    if outside is None:
        outside = 0.0 if time_step else np.nan
    data = np.full((*geometry.shape, *values.shape[:-1]), outside, np.float32, order="F")
    data[tuple(layout.sites[axis].to_numpy() for axis in "ijk")] = values.T
    kind = nibabel.Nifti1Image if max(data.shape) < 2**15 else nibabel.Nifti2Image
    image = kind(data, geometry.affine)
    image.set_sform(geometry.affine, geometry.space_code)
    image.set_qform(geometry.affine, geometry.space_code)
    image.header.set_xyzt_units("mm", "sec" if time_step else None)
    if time_step and data.ndim == 4:
        image.header.set_zooms((*image.header.get_zooms()[:3], time_step))
        image.header["toffset"] = layout.time[0]
    return image


def write_volume(
    values: Floats,
    layout: Layout,
    stem: Path,
    time_step: float | None = None,
    outside: float | None = None,
) -> list[Path]:
    """Write `volume_image` as compressed NIfTI, one volume at a time."""
    frames = np.atleast_2d(values)
    # One volume gives the header, as a whole series on a fine grid would take gigabytes.
    image = volume_image(values if values.ndim == 1 else values[:1], layout, time_step, outside)
    volume = np.array(image.dataobj, order="F").reshape(image.shape[:3], order="F")
    image.update_header()
    header = image.header if len(frames) < 2**15 else nibabel.Nifti2Header.from_header(image.header)
    header.set_data_shape((*volume.shape, *values.shape[:-1]))
    header.set_slope_inter(1, 0)
    voxels = tuple(layout.sites[axis].to_numpy() for axis in "ijk")
    path = stem.with_name(f"{stem.name}.nii.gz")
    with atomic(path) as scratch, nibabel.openers.ImageOpener(str(scratch), "wb") as file:
        header.write_to(file)
        for frame in frames:
            volume[voxels] = frame
            file.write(volume.tobytes("F"))
    return [path]


def _load(path: str) -> Any:
    with reading(path):
        image: Any = nibabel.load(path, mmap=False)
    if not hasattr(image, "affine"):
        raise InputError(f"{path} holds surface data, where an image of voxels is needed.")
    if image.get_data_dtype().kind not in "biuf":
        raise InputError(f"{path} holds complex or colour values; give the magnitude image.")
    check_limit("grid voxels", math.prod(map(int, image.shape[:3])), path)
    return image


def _geometry(image: Any) -> Volume:
    affine, code = np.array(image.affine, float), 2
    if isinstance(header := image.header, nibabel.Nifti1Header):
        affine[:3] *= _MILLIMETRES.get(header.get_xyzt_units()[0], 1.0)
        code = int(header["sform_code"] or header["qform_code"])
    return Volume([int(n) for n in (*image.shape, 1, 1)[:3]], affine, code or 2, oriented=code > 0)
