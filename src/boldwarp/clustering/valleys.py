"""Whether two groups are apart, or only two ends of one population.

k-means cuts any cloud, and fit alone cannot tell: it improves as much for curves that vary
smoothly in size or timing. Clusters are real if few curves lie between them.
"""

import numpy as np
from scipy.special import bdtr

from boldwarp._utils.validation import Floats

# Half the width of the window around each group's centre, as shares of the way between centres.
_WINDOWS = np.array([1 / 3, 1 / 4, 1 / 6, 1 / 12, 1 / 24])[:, None]


def valley_pvalue(points: Floats) -> float:
    """Return a p-value for a single peak in the density of `points`.

    The points are cut in two, and a binomial test asks if they are sparser between the two centres
    than around each. An even spread is the hardest case, and even that passes less often than p.

    >>> valley_pvalue(np.r_[np.linspace(0, 1, 15), np.linspace(5, 6, 15)]) < 0.001
    True
    >>> valley_pvalue(np.linspace(0, 6, 30)) > 0.1
    True
    """
    n = len(points)
    points, sizes = np.sort(points - points.mean()), np.arange(1, n)
    cut = 1 + np.argmax(points.cumsum()[:-1] ** 2 / (sizes * (n - sizes)))
    low, high = np.median(points[:cut]), np.median(points[cut:])
    if high == low:
        return 1.0
    places = (points - low) / (high - low)
    between = np.sum(np.abs(places - 0.5) < 0.5 - _WINDOWS, axis=1)
    share = 1 - 2 * _WINDOWS[:, 0]  # of the width of the middle and one window together
    around = (np.sum(np.abs(places - end) <= _WINDOWS, axis=1) for end in (0, 1))
    return float(np.max([bdtr(between, between + side, share) for side in around], axis=0).min())
