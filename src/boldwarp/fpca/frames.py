"""A series of images, read a few frames at a time from an array or a file."""

import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints
from boldwarp.stats.principal import BLOCK_VALUES


class Frames:
    """Iterating gives blocks (frames, *shape) that are zero outside the mask.

    `source` is an array with time first; or a nibabel image, its `dataobj` or its path, with time
    last; or, given a mask, an array (n_times, voxels in the mask). NaN is replaced by `fill`, by
    default each voxel's mean or, if it has none, 0. A pass marks the frames wholly `missing`.
    """

    def __init__(self, source: Any, mask: Any = None, fill: Floats | None = None) -> None:
        source = _opened(source)
        self.time_last = hasattr(source, "dataobj") or getattr(source, "is_proxy", False)
        source = getattr(source, "dataobj", source)
        self.data = _kept_open(source) if self.time_last else np.asarray(source)
        shape = tuple(self.data.shape)
        if len(shape) < 2 + 2 * self.time_last or 0 in shape or self.data.dtype.kind not in "biuf":
            raise InputError(
                f"X must be a series of images of real numbers, such as (n_times, nx, ny, nz) or a "
                f"4-D NIfTI image, but has shape {shape} and type {self.data.dtype}."
            )
        self.count, *rest = np.roll(shape, int(self.time_last)).tolist()
        self.mask = None if mask is None else _as_mask(mask)
        self.packed = self.mask is not None and self.mask.ndim > 1 and rest == [self.mask.sum()]
        self.shape = self.mask.shape if self.mask is not None and self.packed else tuple(rest)
        if self.mask is not None and self.mask.shape != self.shape:
            raise InputError(
                f"mask has shape {self.mask.shape}, but the images have {self.shape}; "
                "resample it, and check that an array has time on its first axis."
            )
        self.dtype = np.result_type(self.data.dtype, np.float32)
        self.fill, self.missing = fill, np.zeros(self.count, bool)

    def __iter__(self) -> Iterator[Floats]:
        for first, block in self._blocks():
            if not np.isfinite(block).all():
                if (infinite := np.isinf(block)).any():
                    raise InputError(
                        f"Frame {first + np.argwhere(infinite)[0, 0]} of X holds infinity; "
                        "mark a missing value with NaN, or mask those voxels."
                    )
                gaps = np.isnan(block)
                inside = gaps.reshape(len(block), -1) if self.mask is None else gaps[:, self.mask]
                self.missing[first : first + len(block)] = inside.all(axis=1)
                if self.fill is None:
                    self.fill = self._observed_mean()
                block = np.where(gaps, self.fill.astype(self.dtype), block)
            yield block

    def _blocks(self) -> Iterator[tuple[int, Floats]]:
        step = max(BLOCK_VALUES // math.prod(self.shape), 1)
        for first in range(0, self.count, step):
            block = self._read(slice(first, first + step))
            yield first, block if self.mask is None else np.where(self.mask, block, 0)

    def _observed_mean(self) -> Floats:
        sums, counts = np.zeros((2, *self.shape))
        for _, block in self._blocks():
            seen = np.isfinite(block)
            sums += block.sum(axis=0, dtype=np.float64, where=seen)
            counts += seen.sum(axis=0)
        return sums / np.maximum(counts, 1)

    def _read(self, frames: slice) -> Floats:
        if self.time_last:
            return np.ascontiguousarray(np.moveaxis(self.data[..., frames], -1, 0))
        if not self.packed:
            return np.ascontiguousarray(self.data[frames])
        block = np.zeros((len(self.data[frames]), *self.shape), self.dtype)
        block[:, self.mask] = self.data[frames]
        return block


def box_mask(voxels: Ints) -> tuple[np.ndarray, Ints]:
    """Return the least mask that holds `voxels`, (n, n_axes), and their order within it.

    >>> box_mask(np.array([[6, 3], [5, 4]]))
    (array([[False,  True],
           [ True, False]]), array([1, 0]))
    """
    voxels = voxels - voxels.min(axis=0)
    mask = np.zeros(voxels.max(axis=0) + 1, bool)
    mask[*voxels.T] = True
    return mask, np.lexsort(voxels.T[::-1])


def _opened(source: Any) -> Any:
    if not isinstance(source, str | os.PathLike):
        return source
    import nibabel

    return nibabel.load(source)


def _kept_open(proxy: Any) -> Any:
    """nibabel reopens a file for each slice, which would unpack a .gz from its start every time."""
    from nibabel.arrayproxy import ArrayProxy

    if type(proxy) is not ArrayProxy:
        return proxy
    layout = (proxy.shape, proxy.dtype, proxy.offset, proxy.slope, proxy.inter)
    return ArrayProxy(proxy.file_like, layout, mmap=False, order=proxy.order, keep_file_open=True)


def _as_mask(mask: Any) -> np.ndarray:
    mask = _opened(mask)
    inside = np.nan_to_num(np.asarray(getattr(mask, "dataobj", mask))) != 0
    if not inside.any():
        raise InputError("mask is zero everywhere; mark the voxels to keep with 1.")
    return inside
