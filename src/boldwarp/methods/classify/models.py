"""From a dataset and an analysis's settings to unfitted classifiers."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from boldwarp._utils.validation import Floats
from boldwarp.classification.elastic import ElasticClassifier
from boldwarp.classification.grid import Grid, checked_grid
from boldwarp.classification.svc import SpatialFunctionalSVC, SpatialFunctionalSVCCV
from boldwarp.data.dataset import Dataset, Layout, Volume
from boldwarp.methods.classify.checks import SWITCHES, TUNING_FOLDS
from boldwarp.methods.classify.settings import Settings


def build(name: str, layout: Layout, settings: Settings, cycles: float, seed: int) -> Any:
    """Return the unfitted classifier `name`: "elastic", or one of `SWITCHES`."""
    regions = layout.sites["region"].to_numpy() if len(layout.regions) > 1 else None
    shared: dict[str, Any] = {"coords": grid_coords(layout), "regions": regions, "cycles": cycles}
    if name == "elastic":
        return ElasticClassifier(**shared, time=layout.time, priors=settings.priors)
    register, spatial = SWITCHES[name]
    return SpatialFunctionalSVCCV(
        **shared,
        **settings.grid.given(),
        register=register,
        spatial=spatial,
        time=layout.time,
        cv=TUNING_FOLDS,
        random_state=seed,
    )


def grid_coords(layout: Layout) -> Floats | None:
    """Return the sites' positions in voxels, or in units of the usual gap between neighbours."""
    if isinstance(layout.geometry, Volume):
        return layout.sites[["i", "j", "k"]].to_numpy(float)
    if (coords := layout.coords) is None or not np.isfinite(coords).all():
        return None
    gap = np.median(KDTree(coords).query(coords, 2)[0][:, 1])
    return coords / gap if 0 < gap < np.inf else coords


def count_cycles(dataset: Dataset) -> float:
    """Return how many times the design repeats in a run: 1, unless all events keep one rhythm."""
    if (events := dataset.events) is None or events.empty:
        return 1.0
    step = float(np.median(np.diff(dataset.time)))
    run = np.ptp(dataset.time) + step
    by_kind = events.sort_values("onset").groupby(["sample", "trial_type"], dropna=False)["onset"]
    period = by_kind.diff().median()
    if by_kind.size().min() < 2 or not 4 * step <= period <= run / 2:
        return 1.0
    slips = events["onset"] - by_kind.transform("first") - period * by_kind.cumcount()
    throughout = by_kind.size().min() >= run / period - 1
    return float(run / period) if throughout and slips.abs().max() <= step else 1.0


def untuned(search: SpatialFunctionalSVCCV) -> SpatialFunctionalSVC:
    """Return the SVM at the middle of the search's grid, which no label has had a say in."""
    model, given = SpatialFunctionalSVC(), search.get_params()
    middle = checked_grid({name: given[name] for name in vars(Grid())}).middle
    return model.set_params(**{name: given[name] for name in model.get_params()} | middle)
