"""Each site's own evidence: its fit, made linear around the present delays and stretches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boldwarp._utils.validation import Floats
from boldwarp.latency.references import Reference
from boldwarp.latency.whitening import Block, Spectra
from boldwarp.stats.spectra import band_of

_RIDGE, _USUAL_Z = 1e-9, 5.0


@dataclass(frozen=True)
class Linear:
    """A block's normal equations in the parts of every condition's response.

    `entries` are the parts' weights on the design, at the timing `at`: (n, n_conditions, 2) delays
    and stretches. `gram` is (n, size, size) and `scores` (n, size), with a condition's parts
    together.
    """

    entries: Floats
    at: Floats
    gram: Floats
    scores: Floats

    @property
    def n_parts(self) -> int:
        """How many numbers describe one response."""
        return self.entries.shape[2]

    def amplitudes(self) -> tuple[Floats, Floats]:
        """Return the amplitudes if the timing were known, and their variances in unit noise."""
        every = self.n_parts
        covariance = _inverse(self.gram[:, ::every, ::every])
        return np.einsum("nij,nj->ni", covariance, self.scores[:, ::every]), _diagonal(covariance)

    def solve(self, precisions: Floats) -> tuple[Floats, Floats]:
        """Return the parts' sizes and their covariance, under priors of these `precisions`."""
        gram = self.gram.copy()
        _diagonal(gram)[...] += precisions.reshape(len(gram), -1)
        covariance = _inverse(gram)
        sizes = np.einsum("nij,nj->ni", covariance, self.scores)
        return sizes.reshape(self.entries.shape[:3]), covariance

    def fitted(self) -> Floats:
        """Return the weights on the design of the least-squares fit."""
        sizes = self.solve(np.zeros(self.scores.shape))[0]
        return np.einsum("ncp,ncpj->ncj", sizes, self.entries).reshape(len(sizes), -1)


def linearise(block: Block, spectra: Spectra, timing: Floats) -> Linear:
    """Return the normal equations at `timing`, all sites' (n_sites, n_conditions, 2)."""
    own, offsets = timing[block.sites], spectra.offsets[block.sites, None]
    entries, lags, stretches = spectra.reference.weights(own[..., 0] - offsets, own[..., 1])
    n, n_conditions, n_parts, n_basis = entries.shape
    gram = np.empty((n, n_conditions, n_parts, n_conditions, n_parts))
    pairs = block.gram.reshape(n_conditions, n_basis, n_conditions, n_basis)
    for c in range(n_conditions):
        for d in range(c + 1):
            mapped = (entries[:, c].reshape(-1, n_basis) @ pairs[c, :, d]).reshape(n, n_parts, -1)
            gram[:, c, :, d] = mapped @ entries[:, d].mT
            gram[:, d, :, c] = gram[:, c, :, d].mT
    scores = np.einsum("ncpj,ncj->ncp", entries, block.scores.reshape(n, n_conditions, n_basis))
    size, at = n_conditions * n_parts, np.stack([lags + offsets, stretches], axis=-1)
    return Linear(entries, at, gram.reshape(n, size, size), scores.reshape(n, size))


def usual_columns(block: Block, reference: Reference, timing: Floats) -> Floats:
    """Return the whitened parts of the median site's responses, (n_coefficients, size)."""
    middle = np.median(timing[block.sites], axis=0)[None]
    entries = reference.weights(middle[..., 0], middle[..., 1])[0][0]
    design = block.design.reshape(len(block.design), len(entries), -1)
    return np.einsum("tcj,cpj->tcp", design, entries).reshape(len(design), -1)


@dataclass(frozen=True)
class Noise:
    """Each site's whitened noise, at the frequencies from which each part is estimated.

    `variances` and their degrees of `freedom` are (n_sites, n_conditions, n_parts). `fields`,
    (n_parts, n_sites, n_fields), are draws of variance 1 that sites share as they share errors.
    """

    variances: Floats
    freedom: Floats
    fields: Floats

    @property
    def widened(self) -> Floats:
        """The variances times that of Student's t, which allows for the doubt in them."""
        return self.variances * np.maximum(self.freedom, 3) / np.maximum(self.freedom - 2, 1)


def measure_noise(
    blocks: Sequence[Block], spectra: Spectra, timing: Floats, spreads: Floats, signs: Floats
) -> Noise:
    """Return the noise in the residuals. `signs` (n_coefficients, n_fields) scramble them."""
    n_parts, n_runs = spectra.reference.n_parts, len(spectra.runs)
    shape = (*timing.shape[:2], n_parts)
    fields = np.empty((n_parts, len(timing), signs.shape[1]), np.float32)
    noise = Noise(np.empty(shape), np.empty(shape), fields)
    for block in blocks:
        columns = usual_columns(block, spectra.reference, timing)
        left, power = block.freedom(columns), _filters(columns, spreads[: n_parts - 1]).T ** 2
        bands = np.hstack([band_of(power[:, part], n_runs * left[part]) for part in spectra.parts])
        bands /= np.maximum(bands.sum(axis=1), 1e-300)[:, None]
        kept = np.maximum(bands @ left, 1e-9)
        residuals = spectra.residuals(block, linearise(block, spectra, timing).fitted())
        variances = residuals**2 @ bands.T.astype(np.float32) / kept
        noise.variances[block.sites] = np.maximum(variances, 1e-12).reshape(-1, *shape[1:])
        freedom = kept**2 / np.maximum(bands**2 @ left, 1e-12)
        noise.freedom[block.sites] = freedom.reshape(shape[1:])
        for part in range(n_parts):
            gains = np.sqrt(bands[part::n_parts].mean(axis=0))
            draws = residuals @ (gains[:, None] * signs).astype(np.float32)
            sizes = np.sqrt(np.mean(draws**2, axis=1, keepdims=True))
            fields[part, block.sites] = draws / np.maximum(sizes, 1e-30)
    return noise


def _filters(columns: Floats, spreads: Floats) -> Floats:
    """What the data are multiplied by to estimate each part, at the usual strength."""
    gram, every = columns.T @ columns, len(spreads) + 1
    priors = np.outer(np.diag(gram)[::every], np.r_[0, 1 / (_USUAL_Z * spreads) ** 2])
    filters = columns @ _inverse((gram + np.diag(priors.ravel()))[None])[0]
    filters[:, ::every] = columns[:, ::every] @ _inverse(gram[None, ::every, ::every])[0]
    return filters


def _diagonal(matrices: Floats) -> Floats:
    return np.einsum("nii->ni", matrices)


def _inverse(gram: Floats) -> Floats:
    """The inverses, also where a site's gaps hide a whole condition."""
    steadied = gram.copy()
    diagonal = _diagonal(steadied)
    diagonal += _RIDGE * (diagonal + diagonal.mean(axis=1, keepdims=True)) + 1e-30
    return np.linalg.inv(steadied)
