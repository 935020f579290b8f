"""The ways of seeing a curve from which a number may be predicted, and kernels on them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.metrics import euclidean_distances

from boldwarp._utils.validation import Floats
from boldwarp.fpca.separation import Parts, Separation
from boldwarp.geometry.bases import MAX_BASIS, Smoother, SplineBasis, roughness_basis
from boldwarp.geometry.interpolation import trapezoid_weights

# How fast a coefficient function's detail falls off a priori; 1 is a cubic smoothing spline's.
DECAYS = (2.0, 1.0, 0.5, 0.0)
_MOST_COEFFICIENTS = 100


class View(NamedTuple):
    """The "unaligned" curves, their "amplitude" or their "phase".

    A linear model sees their integrals against splines of some `decay`; a nonlinear one sees a
    `derivative`.
    """

    source: str
    decay: float | None = None
    derivative: int = 0


@dataclass(frozen=True)
class Kernel:
    """Views with their shares. It is linear; or Matérn 5/2, over a length of 1 / sqrt(`rate`)."""

    shares: tuple[tuple[View, float], ...]
    rate: float | None = None

    def features(self, views: dict[View, Floats]) -> Floats:
        """Return the views side by side."""
        return np.hstack([np.sqrt(share) * views[view] for view, share in self.shares])

    def matrix(self, left: dict[View, Floats], right: dict[View, Floats]) -> Floats:
        """Return the kernel between two sets of curves."""
        rows, columns = self.features(left), self.features(right)
        if self.rate is None:
            return rows @ columns.T
        far = np.sqrt(self.rate) * euclidean_distances(rows, columns)
        return (1 + far + far**2 / 3) * np.exp(-far)


class Views:
    """Computes every view, centred and scaled to a total variance of 1 in the fitted curves."""

    def __init__(self, split: Separation) -> None:
        self._grid, n_times = split.axis.grid, len(split.unit)
        basis = roughness_basis(split.unit, int(np.clip(n_times, 4, _MOST_COEFFICIENTS)))
        sizes = np.sqrt(np.mean(basis**2, axis=0)) + 1e-300
        self._bases = {decay: basis * sizes ** (decay - 1) for decay in DECAYS}
        self._points = split.unit if n_times <= MAX_BASIS else np.linspace(0, 1, MAX_BASIS)
        self._smoother = None
        if n_times > 4:
            self._smoother = Smoother(SplineBasis(split.unit, 3), split.unit)
            self._dof = self._smoother.best_dof(np.concatenate(split.parts.curves[:1000]))
        self._sources = ("unaligned", "amplitude", "phase")
        raw = self._raw(split.parts)
        self._means = {view: values.mean(axis=0) for view, values in raw.items()}
        self._scales = {view: _scales(values) for view, values in raw.items()}
        self.fitted = self._standardised(raw)

    def __call__(self, parts: Parts) -> dict[View, Floats]:
        """Return the views of new curves."""
        return self._standardised(self._raw(parts))

    def functions(self, view: View) -> Floats:
        """Return what turns a linear view's weights into a coefficient function per channel."""
        assert view.decay is not None
        return self._bases[view.decay] * self._scales[view][:, None]

    def _standardised(self, raw: dict[View, Floats]) -> dict[View, Floats]:
        return {
            view: ((values - self._means[view]) * self._scales[view]).reshape(len(values), -1)
            for view, values in raw.items()
        }

    def _raw(self, parts: Parts) -> dict[View, Floats]:
        shifts = (parts.warps - self._grid)[:, None]
        views, weights = {}, trapezoid_weights(self._grid)
        for source, values in zip(
            self._sources, (parts.curves, parts.aligned, shifts), strict=True
        ):
            for decay, basis in self._bases.items():
                views[View(source, decay)] = (values * weights) @ basis
            if source == "phase" or self._smoother is None:
                views[View(source)] = values
                continue
            for order in range(3):
                smooth = self._smoother.smooth(
                    np.concatenate(values), self._dof, self._points, order
                )
                views[View(source, None, order)] = smooth.reshape(*values.shape[:2], -1)
        return views


def _scales(values: Floats) -> Floats:
    """Factors (n_channels, 1) that give each channel an equal say; 0 if it differs by rounding."""
    variances = values.var(axis=0).sum(axis=1, keepdims=True)
    varies = variances > 1e-24 * np.mean(values**2, axis=0).sum(axis=1, keepdims=True)
    return varies / np.sqrt(np.where(varies, variances, 1.0) * len(variances))
