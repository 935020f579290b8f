"""Size tables of the change tests, and a power table in the form of Aston's (2016) talk."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.parallel import progress
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats
from boldwarp.changepoints.change import BlindTestWarning, change_test
from boldwarp.data.result import Result
from boldwarp.fpca.ordinary import FPCA
from boldwarp.fpca.separable import SeparableFPCA
from boldwarp.paper.change_study.settings import Settings
from boldwarp.simulation.fields import NOISES, resting_noise

DELTAS, LENGTHS, LEVELS = (0.0, 0.2, 0.3, 0.35, 0.4, 0.5), (100, 200, 500), (0.1, 0.05, 0.01)
RESAMPLES = 199


def analyse_piece(_: None, settings: Settings, seed: int, replicates: range) -> Result:
    """Run one batch of replicates."""
    return Result(tables={"replicates": run_replicates(settings, seed, replicates)})


def gather(batches: Sequence[Result], settings: Settings, seed: int, n_jobs: int | None) -> Result:
    """Return the rejection rates over all batches."""
    tables = [batch.tables["replicates"] for batch in batches]
    return collect(pd.concat(tables, ignore_index=True), settings)


def run_replicates(settings: Settings, seed: int, replicates: Sequence[int]) -> pd.DataFrame:
    """Return a row with a p-value for each cell of each replicate."""
    cells = _size_cells if settings.table == "size" else _power_cells
    with warnings.catch_warnings(action="ignore", category=BlindTestWarning):
        rows = [
            {"replicate": replicate} | row
            for replicate in progress(replicates, "Replicates")
            for row in cells(settings, derive_seed(seed, "replicate", replicate))
        ]
    return pd.DataFrame(rows)


def score_sets(volumes: Floats) -> Iterator[tuple[str, int, Floats]]:
    """Yield the separable and the ordinary scores of `volumes`, for d = 8, 27 and 64."""
    model = SeparableFPCA(4)
    separable = model.fit_transform(volumes)
    ordinary = FPCA(64, weights=1).fit_transform(volumes.reshape(len(volumes), -1))
    for per_axis in (2, 3, 4):
        yield "separable", per_axis**3, separable[:, model.indices_.max(axis=1) < per_axis]
        yield "ordinary", per_axis**3, ordinary[:, : per_axis**3]


def decisive(level: float, rng: np.random.Generator) -> dict[str, Any]:
    """Options of `change_test` that stop resampling once p is sure to be above `level`."""
    enough = round(level * (RESAMPLES + 1))
    return {"n_resamples": RESAMPLES, "stop_after": enough, "random_state": rng}


def _size_cells(settings: Settings, seed: int) -> Iterator[dict[str, Any]]:
    calibration = settings.calibration
    for noise in settings.noises or NOISES:
        rng = np.random.default_rng(derive_seed(seed, noise))
        sets = score_sets(resting_noise(rng, noise, 200))
        for (basis, d, scores), kind in product(sets, ("mean", "covariance")):
            options: dict[str, Any] = decisive(0.05, rng) | {"calibration": calibration}
            if calibration != "auto" and kind == "mean":  # as in the talk: every score, as it is
                options |= {"n_components": d, "detrend": False}
            pvalue = change_test(scores, kind, "epidemic", **options).pvalue
            yield {"noise": noise, "test": kind, "basis": basis, "d": d, "p": pvalue}


def _power_cells(settings: Settings, seed: int) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(seed)
    for delta, n in product(DELTAS, LENGTHS):
        curves = rng.normal(0, 50**-0.5, (n, 50)).cumsum(axis=1)
        curves[n // 2 :] *= np.sqrt(1 + delta)
        options: dict[str, Any] = decisive(max(LEVELS), rng) | {"calibration": settings.calibration}
        pvalue = change_test(curves, "covariance", "amoc", **options).pvalue
        yield {"delta": delta, "n": n, "p": pvalue}


def collect(replicates: pd.DataFrame, settings: Settings) -> Result:
    """Return the rejection rates with their Monte Carlo errors, tidy and laid out as a table."""
    name = settings.table
    levels = pd.DataFrame({"alpha": (0.05,) if name == "size" else LEVELS})
    trials = replicates.merge(levels, how="cross")
    trials["rate"] = trials.pop("p") <= trials["alpha"]
    count = trials.pop("replicate").nunique()
    rates = trials.groupby(list(trials.columns[:-1]), sort=False, as_index=False).mean()
    rates["standard_error"] = np.sqrt(rates["rate"] * (1 - rates["rate"]) / count)
    if name == "size":
        index, first = ["test", "noise"], "basis"
        rates["cell"] = rates["basis"] + " d=" + rates["d"].astype(str)
    else:
        index, first = ["delta"], "alpha"
        rates["cell"] = "alpha=" + rates["alpha"].astype(str) + " n=" + rates["n"].astype(str)
    order = rates.sort_values(first, ascending=False, kind="stable")
    wide = order.pivot_table("rate", index, "cell", sort=False).round(3).rename_axis(columns=None)
    keyed = rates.set_index(rates[[*index, "cell"]].astype(str).agg(" ".join, axis=1))
    return Result(
        summary={"replicates": count, name: keyed[["rate", "standard_error"]].to_dict("index")},
        tables={name: wide.reset_index(), "rates": rates.drop(columns="cell")},
    )
