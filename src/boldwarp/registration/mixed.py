"""A linear mixed model whose noise is stationary, with any smooth spectrum.

    data = gain x shape + effects @ directions + noise,    effect k ~ Normal(0, variance k)

Each curve has its own gain and effects; its channels share the effects. The spectrum and the
variances maximise the restricted likelihood. All arrays hold cosine coefficients without the
first, so that a curve's level is left out.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from boldwarp._utils.validation import Floats
from boldwarp.registration.templates import dot
from boldwarp.stats.spectra import smooth_spectrum, to_cosines


class Estimate(NamedTuple):
    """The `effects`' posterior means and the `log_likelihood`, and better parameters."""

    effects: Floats
    log_likelihood: float
    spectra: Floats
    variances: Floats


@dataclass(frozen=True)
class MixedModel:
    """`data` and `shapes` are (n_curves, n_channels, size); `directions` has effects before size.

    White noise of variance `floor` (n_channels, 1) is imagined on top of the data. Without it, the
    frequencies that a filter has emptied would be trusted without limit.
    """

    data: Floats
    shapes: Floats
    directions: Floats
    floor: Floats

    def first_spectra(self, residuals: Floats) -> Floats:
        """Return spectra (n_channels, size + 1) to start from."""
        powers = np.pad(np.mean(residuals**2, axis=0) + self.floor, [(0, 0), (1, 0)])
        return np.array([smooth_spectrum(power, np.sign(power)) for power in powers])

    def improve(self, spectra: Floats, variances: Floats) -> Estimate:
        """Return the fit under these parameters, and a fixed-point step towards the best ones."""
        n_curves, n_channels, n_effects, size = self.directions.shape
        waves = _waves(size + 1)
        precision = np.linalg.inv(waves.T * np.tile(spectra, 2)[:, None] @ waves)

        # A free gain is the same as a precision that is blind to the curve's shape.
        shapes = self.shapes / np.sqrt(dot(self.shapes, self.shapes) + 1e-300)
        blind = _times(shapes, precision)
        lengths = dot(blind, shapes) + 1e-300
        blind /= np.sqrt(lengths)
        weighted = _times(self.directions, precision)
        weighted -= (self.directions @ blind[..., None]) * blind[:, :, None]

        scales = np.sqrt(variances)
        information = (weighted @ self.directions.swapaxes(2, 3)).sum(axis=1)
        balanced = scales[:, None] * information * scales + np.eye(n_effects)
        doubt = np.linalg.inv(balanced)  # the share of each effect's variance that remains
        solved = (scales[:, None] * doubt * scales)[:, None] @ weighted
        effects = (solved @ self.data[..., None]).sum(axis=1)[..., 0]
        rest = self.data - (effects[:, None, None] @ self.directions)[:, :, 0]
        rest = _times(rest, precision) - dot(rest, blind) * blind

        per_curve = self.floor[:, 0] @ np.einsum("cii->c", precision)
        per_curve -= np.linalg.slogdet(precision)[1].sum()
        deviance = np.vdot(rest, self.data) + n_curves * per_curve
        deviance += np.linalg.slogdet(balanced)[1].sum() + np.log(lengths).sum()

        # At the best spectrum, the power left at each frequency equals what the model expects.
        left = _outer(rest, rest) / n_curves + self.floor[..., None] * precision @ precision
        expected = precision - (_outer(blind, blind) + _outer(solved, weighted)) / n_curves
        power, freedom = (
            dot(waves @ matrix, waves).reshape(n_channels, 2, -1).sum(axis=1) * spectra
            for matrix in (left, expected)
        )
        spectra = np.array(list(map(smooth_spectrum, power * spectra, np.maximum(freedom, 0))))
        return Estimate(effects, -deviance / 2, spectra, _variances(effects, doubt))


def _variances(effects: Floats, doubt: Floats) -> Floats:
    """MacKay's (1992) update, for effects that are sines of rising order.

    They are held to fall at least as fast as a Brownian bridge's, so that no warp is rougher.
    """
    told = np.maximum((1 - np.einsum("nkk->nk", doubt)).sum(axis=0), 1e-12)
    if not told.size:
        return told
    squares = np.arange(1.0, len(told) + 1) ** 2
    free = (effects**2).sum(axis=0) / told * squares
    return np.maximum(isotonic_regression(free, weights=told, increasing=False).x, 1e-14) / squares


@lru_cache(maxsize=4)
def _waves(size: int) -> Floats:
    """The coefficients of a cosine and a sine at each frequency, which make up stationary noise.

    Cosine coefficients alone are not quite independent in slow noise. Taking them to be so would
    expect too much noise at a curve's ends, and its absence would pass for pinned warps.
    """
    angles = np.outer(np.arange(size) + 0.5, np.arange(size)) * np.pi / size
    return to_cosines(np.vstack([np.cos(angles), np.sin(angles)]))[:, 1:] / np.sqrt(size)


def _times(rows: Floats, matrices: Floats) -> Floats:
    """Multiply `rows` (n_curves, n_channels, ..., size) by each channel's matrix."""
    by_channel = rows.swapaxes(0, 1)
    return (_stacked(rows) @ matrices).reshape(by_channel.shape).swapaxes(0, 1)


def _outer(left: Floats, right: Floats) -> Floats:
    """Sum the outer products of rows, for each channel."""
    return _stacked(left).swapaxes(1, 2) @ _stacked(right)


def _stacked(rows: Floats) -> Floats:
    return rows.swapaxes(0, 1).reshape(rows.shape[1], -1, rows.shape[-1])
