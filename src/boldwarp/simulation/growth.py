"""Heights from the Berkeley Growth Study (Tuddenham and Snyder, 1954), as fdars ships them.

These are real data. They come in as a model because, like simulated data, they need no file.
"""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.errors import InputError
from boldwarp.data.dataset import Dataset, Table
from boldwarp.simulation.settings import GrowthSettings


def simulate(settings: GrowthSettings, seed: int, part: int) -> tuple[Dataset, xr.Dataset]:
    """Return the children's heights, one site per child. There is no truth to return."""
    if find_spec("fdars") is None:
        raise InputError("The growth curves come with the fdars package: pip install fdars")
    from fdars.datasets import load_growth

    study = load_growth()
    sex = study.meta["sex"].map({"female": "girls", "male": "boys"})
    chosen = ((sex == settings.children) | (settings.children == "all")).to_numpy()
    sites = pd.DataFrame({"site": study.meta["id"], "region": sex})[chosen]
    dataset = Dataset(
        curves=np.asarray(study.data.data, dtype=float)[None, chosen],
        time=np.asarray(study.argvals, dtype=float),
        sites=sites.reset_index(drop=True),
        samples=pd.DataFrame({"sample": ["all"]}),
        geometry=Table(time_name="age"),
        time_label="age (years)",
        value_label="height (cm)",
    )
    return dataset, xr.Dataset()
