"""Whether two groups are apart, or only two ends of one population.

k-means cuts any cloud, and fit alone cannot tell: it improves as much for curves that vary
smoothly in size or timing. Clusters are real if few curves lie between them.
"""

import numpy as np
from scipy.special import bdtr

from boldwarp._utils.validation import Floats
from boldwarp.stats.principal import principal_axes

# Half the width of the window around each group's centre, as shares of the way between centres.
_WINDOWS = np.array([1 / 3, 1 / 4, 1 / 6, 1 / 12, 1 / 24])[:, None]


def valley_pvalue(rows: Floats) -> float:
    """Return a p-value for one peak of density along the first principal axis of `rows`.

    The axis ignores any labels, so a partition fitted to noise cannot make a valley. The points
    are cut in two, and a binomial test asks if they are sparser between the two centres than
    around each. An even spread is the hardest case, and passes 0.01 in 1 to 2% of samples.

    >>> valley_pvalue(np.r_[np.linspace(0, 1, 15), np.linspace(5, 6, 15)][:, None]) < 0.001
    True
    >>> valley_pvalue(np.linspace(0, 6, 30)[:, None]) > 0.1
    True
    """
    n, mean = len(rows), rows.mean(axis=0)
    axis = principal_axes(rows, mean, np.ones(rows.shape[1]), 1)[1][0]
    points, sizes = np.sort((rows - mean) @ axis), np.arange(1, n)
    cut = 1 + np.argmax(points.cumsum()[:-1] ** 2 / (sizes * (n - sizes)))
    low, high = np.median(points[:cut]), np.median(points[cut:])
    if high - low <= 1e-9 * np.abs(rows).max():
        return 1.0
    places = (points - low) / (high - low)
    between = np.sum(np.abs(places - 0.5) < 0.5 - _WINDOWS, axis=1)
    share = 1 - 2 * _WINDOWS[:, 0]  # of the width of the middle and one window together
    around = (np.sum(np.abs(places - end) <= _WINDOWS, axis=1) for end in (0, 1))
    return float(np.max([bdtr(between, between + side, share) for side in around], axis=0).min())
