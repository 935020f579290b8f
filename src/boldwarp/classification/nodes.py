"""Sites on a common scale, and gathered into as few signals as pairwise measures can afford."""

import numpy as np
from scipy.linalg import qr
from scipy.sparse import csr_array

from boldwarp._utils.validation import Floats, Ints
from boldwarp.classification.filters import moments

_MOST_IN_DOUBLE = 2**21  # values; more are worked on in single precision, which halves the memory
_MOST_NODES = 400
_N_PARCELS = 32


class SiteScaler:
    """Takes off each site's level in `curves`, and divides by how much samples differ there."""

    def __init__(self, curves: Floats) -> None:
        self.dtype = np.float32 if curves.size > _MOST_IN_DOUBLE else np.float64
        mean = curves.mean(axis=0, dtype=float)
        self.level = mean.mean(axis=1, keepdims=True)
        squares = sum(np.einsum("st,st->s", *[sample - mean] * 2) for sample in curves)
        spread = np.sqrt(squares / (len(curves) * curves.shape[2]))[:, None]
        varies = spread > 1e-12 * np.abs(self.level)
        self.gain = np.divide(1.0, spread, out=np.zeros_like(spread), where=varies)

    def __call__(self, curves: Floats, overwrite: bool = False) -> Floats:
        reusable = overwrite and curves.dtype == self.dtype and curves.flags.writeable
        scaled = curves if reusable else np.empty(curves.shape, self.dtype)
        for sample, out in zip(curves, scaled, strict=True):
            np.multiply(sample - self.level, self.gain, out=out, casting="same_kind")
        return scaled


class Nodes:
    """The signals that stand for a sample: its sites, if there are at most 400; else the means of
    its `regions`; else the means of parcels, which gather sites that vary together in `curves`.

    `kind` says which, and `members` has each node's sites. A parcel's first site is its seed.
    """

    def __init__(self, curves: Floats, regions: list[Ints] | None) -> None:
        if curves.shape[1] <= _MOST_NODES:
            self.kind, self.members = "site", list(np.arange(curves.shape[1])[:, None])
        elif regions is not None and 1 < len(regions) <= _MOST_NODES:
            self.kind, self.members = "region", regions
        else:
            self.kind, self.members = "parcel", _parcels(moments(curves))

    def __call__(self, curves: Floats) -> Floats:
        if self.kind == "site":
            return curves
        sizes = np.array([len(sites) for sites in self.members])
        entries = (
            np.repeat(1 / sizes, sizes),
            np.concatenate(self.members),
            np.r_[0, sizes.cumsum()],
        )
        means = csr_array(entries, shape=(len(sizes), curves.shape[1]), dtype=curves.dtype)
        return np.array([means @ sample for sample in curves])


def _parcels(rows: Floats) -> list[Ints]:
    """Group sites with the nearest of a few seeds, chosen to span the main axes of `rows`."""
    rows -= rows.mean(axis=0)
    rows /= np.linalg.norm(rows, axis=0) + 1e-12
    count = min(_N_PARCELS, len(rows))
    loadings = rows[np.linspace(0, len(rows) - 1, count, dtype=int)]
    for _ in range(3):  # subspace iteration: the axes need only be rough
        loadings = np.linalg.qr(rows @ loadings.T)[0].T @ rows
    seeds = qr(loadings, mode="r", pivoting=True)[1][:count]
    nearest = (loadings[:, seeds].T @ loadings).argmax(axis=0)
    nearest[seeds] = -1
    return [np.r_[seed, np.flatnonzero(nearest == k)] for k, seed in enumerate(seeds)]
