"""An array of curves as a dataset."""

from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset


def as_dataset(
    curves: Floats, time: Floats | None = None, sites: dict[str, Any] | None = None, **samples: Any
) -> Dataset:
    """Return `curves`, (n_samples, n_sites, n_times), with these columns for sites and samples.

    Times, sites and samples that are not given are numbered from 0, and all sites share a region.

    >>> as_dataset(np.zeros((2, 3, 4)), label=["a", "b"]).samples.to_dict("list")
    {'sample': [0, 1], 'label': ['a', 'b']}
    """
    n_samples, n_sites, n_times = curves.shape
    return Dataset(
        curves=curves,
        time=np.arange(float(n_times)) if time is None else time,
        sites=pd.DataFrame({"site": range(n_sites), "region": "all"} | (sites or {})),
        samples=pd.DataFrame({"sample": range(n_samples)} | samples),
    )
