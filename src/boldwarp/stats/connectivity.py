"""Functional connectivity: how the sites of one sample vary together over time.

Curves are (n_samples, n_sites, n_times), without gaps. An edge is a pair of sites, and edges come
in the order of `np.triu_indices(n_sites, 1)`. Nothing here sees a label.
"""

import numpy as np

from boldwarp._utils.validation import Floats

FEWEST_TIMES = 16  # below which a correlation over time is mostly chance
_LEAST_SHRINKAGE = 0.1  # the OAS rule takes time points as independent, and so shrinks too little


def shrunk_covariance(rows: Floats, least: float = 1e-6) -> Floats:
    """Return the covariance of centred `rows`, shrunk by the OAS rule (Chen et al., 2010)."""
    n, size = rows.shape
    covariance = (rows.T @ rows / n).astype(float)
    level, power = np.trace(covariance) / size + 1e-12, (covariance**2).mean()
    excess = (n + 1) * (power - level**2 / size)
    share = np.clip((power + level**2) / excess, least, 1.0) if excess > 0 else 1.0
    return (1 - share) * covariance + share * level * np.eye(size)


def edge_correlations(curves: Floats) -> Floats:
    """Return Pearson's correlation along every edge, (n_samples, n_edges); 0 for a flat curve.

    >>> edge_correlations(np.array([[[1.0, 2, 3], [2, 4, 6], [3, 2, 1]]])).round(6)
    array([[ 1., -1., -1.]])
    """
    upper = np.triu_indices(curves.shape[1], 1)
    return np.array([(z @ z.T)[upper] / z.shape[1] for z in map(_standardised, curves)])


class TangentSpace:
    """Maps samples to log(R^-½ C R^-½): C is a sample's shrunk correlation matrix, and R the mean
    of those of `curves` (Varoquaux et al., 2010).

    Correlations constrain each other; these coordinates hardly do, so linear models suit them.
    They are the edges, then the diagonal, scaled so that their length is the geodesic from R to C.
    Unless `standardised`, C is the covariance matrix, and so shows each curve's size too.
    """

    def __init__(self, curves: Floats, standardised: bool = True) -> None:
        self.matrix = _shrunk_correlations if standardised else _shrunk_covariances
        powers, axes = np.linalg.eigh(sum(map(self.matrix, curves)) / len(curves))
        self.whitener = axes / np.sqrt(powers) @ axes.T

    def __call__(self, curves: Floats) -> Floats:
        """Return the coordinates, (n_samples, n_edges + n_sites)."""
        upper = np.triu_indices(curves.shape[1], 1)

        def coordinates(sample: Floats) -> Floats:
            whitened = self.whitener @ self.matrix(sample) @ self.whitener
            powers, axes = np.linalg.eigh(whitened)
            logarithm = axes * np.log(powers) @ axes.T
            return np.concatenate([np.sqrt(2) * logarithm[upper], logarithm.diagonal()])

        return np.array([coordinates(sample) for sample in curves])


def _shrunk_correlations(sample: Floats) -> Floats:
    matrix = shrunk_covariance(_standardised(sample).T, _LEAST_SHRINKAGE)
    np.fill_diagonal(matrix, 1.0)  # a flat curve counts as unrelated to the others
    return matrix


def _shrunk_covariances(sample: Floats) -> Floats:
    return shrunk_covariance(sample.T - sample.mean(axis=1), _LEAST_SHRINKAGE)


def _standardised(sample: Floats) -> Floats:
    centred = sample.astype(float) - sample[:, :1]  # so that a flat curve becomes exactly zero
    centred -= centred.mean(axis=1, keepdims=True)
    spread = np.sqrt((centred**2).mean(axis=1, keepdims=True))
    return centred / np.where(spread > 0, spread, 1.0)
