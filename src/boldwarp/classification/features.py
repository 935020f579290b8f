"""Steps 1 to 3 of the dissertation's section 2.4.1: from curves to registered SRVF coefficients."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boldwarp._utils.validation import Floats, Ints
from boldwarp.geometry.bases import fourier_basis
from boldwarp.geometry.interpolation import trapezoid_weights
from boldwarp.geometry.warps import compose_warps
from boldwarp.registration.align import optimal_warps
from boldwarp.registration.karcher import KarcherFit, karcher_template


@dataclass(frozen=True)
class Cycle:
    """The mean cycle of each curve, as `coefficients` (n_samples, n_sites, 2 pairs + 1)."""

    coefficients: Floats
    regions: list[Ints]
    grid: Floats

    @classmethod
    def of(cls, curves: Floats, regions: list[Ints], cycles: float, pairs: int, size: int) -> Self:
        """Fit `pairs` harmonics, or as many as are resolved. The grid has `size` points."""
        n_times = curves.shape[2]
        pairs = min(pairs, max(int(n_times / cycles - 1) // 2, 1))
        projection = np.linalg.pinv(
            fourier_basis(np.arange(n_times), 2 * pairs + 1, n_times / cycles)
        )
        level = curves[..., :1]  # taken off so that a constant curve has slopes of exactly zero
        coefficients = (curves - level).reshape(-1, n_times) @ projection
        coefficients = coefficients.reshape(*curves.shape[:2], -1)
        coefficients[..., :1] += level
        return cls(coefficients, regions, np.linspace(0.0, 1.0, size))

    def basis(self, at: Floats, derivative: int = 0) -> Floats:
        """Return the basis at times (..., n_points), as (..., n_basis, n_points)."""
        values = fourier_basis(at.ravel(), self.coefficients.shape[2], 1.0, derivative)
        return np.moveaxis(values.reshape(-1, *at.shape), 0, -2)

    def mean_srvfs(self) -> list[Floats]:
        """Return the SRVF of each sample's mean curve in each region."""
        slopes = self.basis(self.grid, 1)
        return [_signed_root(self.coefficients[:, s].mean(axis=1) @ slopes) for s in self.regions]

    def features(
        self, warps: list[Floats] | None, pairs: int, dtype: type = np.float64
    ) -> list[Floats]:
        """Return each region's SRVFs in an orthonormal basis, (2 pairs + 1, n_samples, n_sites).

        All the sites of a region share their sample's warp. The SRVF of f∘warp is found from the
        Fourier series itself, as the signed root of f'(warp) warp'.
        """
        projection = fourier_basis(self.grid, 2 * pairs + 1, 1.0) * trapezoid_weights(self.grid)
        blocks = []
        for region, sites in enumerate(self.regions):
            if warps is None:
                slopes = self.basis(self.grid, 1)
            else:
                speed = np.gradient(warps[region], self.grid[1], axis=1)
                slopes = self.basis(warps[region], 1) * speed[:, None]
            q = _signed_root(self.coefficients[:, sites].astype(dtype) @ slopes.astype(dtype))
            block = projection.astype(dtype) @ q.reshape(-1, self.grid.size).T
            blocks.append(block.reshape(len(block), -1, sites.size))
        return blocks


def fit_templates(srvfs: list[Floats], rows: Ints | slice = slice(None)) -> list[KarcherFit]:
    """Return each region's template, from the samples in `rows` alone."""
    return [karcher_template(q[rows]) for q in srvfs]


def warps_to(templates: list[KarcherFit], srvfs: list[Floats]) -> list[Floats]:
    """Return the warps of new samples, found exactly as those of the training samples were."""
    return [
        compose_warps(optimal_warps(fit.reference, q), fit.inner)
        for fit, q in zip(templates, srvfs, strict=True)
    ]


def _signed_root(slopes: Floats) -> Floats:
    return np.copysign(np.sqrt(np.abs(slopes)), slopes)
