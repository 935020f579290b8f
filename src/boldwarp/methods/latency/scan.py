"""One subject's runs: the fit, and its maps and tables."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset, Layout, Table
from boldwarp.data.result import Result
from boldwarp.io.tables.regressors import read_regressor
from boldwarp.latency import summaries
from boldwarp.latency.estimator import LatencyModel
from boldwarp.methods.latency.model import model_of
from boldwarp.methods.latency.names import difference_name, map_name
from boldwarp.methods.latency.settings import Settings
from boldwarp.methods.neighbours import regional_graph
from boldwarp.stats.pvalues import benjamini_hochberg

MOST_PAIRED = 3  # conditions whose differences are all mapped by default
MOST_CURVES = 400  # regions whose fitted responses are kept, for each condition
_FEWEST_SITES = 25
MEASURES = (*summaries.TIMING, "amplitude")


def fit_scan(scan: Dataset, settings: Settings, seed: int) -> Result:
    """Return the numbers for the runs of one subject."""
    series = _regressors(scan, settings)
    shared = ("conditions", "hrf", "period", "max_delay", "high_pass", "fdr")
    model = model_of(
        scan,
        use_events=settings.reference == "auto" and settings.period is None and not series,
        graph=regional_graph(scan) if settings.spatial else None,
        find_period=settings.reference == "auto",
        random_state=seed,
        **{name: getattr(settings, name) for name in shared} | series,
    ).fit(scan.curves)
    if model.reference_ != "events" and (settings.conditions or settings.differences):
        raise InputError("`conditions` and `differences` need events; give the dataset `events`.")
    pairs, regions = _pairs(model.conditions_, settings), _regions(scan)
    tables = _region_tables(model, regions, np.random.default_rng(seed))
    if pairs:
        tables["differences"] = _difference_table(model, regions, pairs)
    responds, timed = model.qvalue_ <= settings.fdr, np.isfinite(model.delay_)
    pooling = model.fit_.pooling[:, model.rows_].T[timed[:, model.sites_]]
    summary = {
        "reference": model.reference_,
        "period": model.period_,
        "period_found": model.period_ != settings.period,
        "hrf": settings.hrf,
        "fdr": settings.fdr,
        "conditions": model.conditions_,
        "differences": [difference_name(*np.take(model.conditions_, pair)) for pair in pairs],
        "n_sites": int(model.sites_.sum()),
        "n_runs": len(scan.samples),
        "n_responding": int(responds.any(axis=0).sum()),
        "n_beyond_reach": int((responds & ~timed).any(axis=0).sum()),
        "max_delay": model.max_delay_,
        "n_drifts": model.n_drifts_,
        "spatial": model.graph is not None,
        "slice_times": scan.offsets is not None,
        "pooling": float(np.median(pooling)) if pooling.size else None,
    }
    return Result(
        summary=summary,
        tables={"conditions": _condition_table(model)} | tables,
        maps=_maps(model, pairs),
        curves={"cleaned": model.remove_signal(scan.curves)} if settings.remove_signal else {},
        layout=scan.without_curves(),
    )


def _regressors(scan: Dataset, settings: Settings) -> dict[str, Any]:
    """The model's arguments for the series that each run follows, if there is one."""
    given, column, values, times = settings.regressor, settings.regressor_column, [], []
    if given is None and column is None:
        return {}
    for name in scan.samples["sample"]:
        if isinstance(given, str):
            time, series = read_regressor(given, column, name)
        elif given is not None:
            time, series = None, np.array(given)
        elif scan.confounds is not None and column in scan.confounds:
            time, series = scan.confounds[scan.confounds["sample"] == name][
                ["time", column]
            ].T.values
        else:
            known = [] if scan.confounds is None else scan.confounds.columns[2:]
            raise InputError(
                f"regressor_column: no confound is {column!r}; {suggestion(column, known)}"
            )
        if settings.regressor_rate:
            time = np.arange(len(series)) / settings.regressor_rate
        elif time is None:
            time = _volume_times(scan, len(series))
        values.append(series)
        times.append(time + settings.regressor_start)
    return {"regressor": values, "regressor_time": times}


def _volume_times(scan: Dataset, n_values: int) -> Floats:
    """The times of a series with a value for each volume, with or without the dummy scans."""
    step = float(np.median(np.diff(scan.time)))
    dropped = n_values - len(scan.time)
    if dropped not in (0, max(int(scan.time[0] / step + 1e-6), 0)):
        raise InputError(
            f"regressor has {n_values:,} values for {len(scan.time)} volumes, so it does not cover "
            "the scan one for one; give `regressor_rate`, or a column time."
        )
    return np.r_[scan.time[0] - step * np.arange(dropped, 0, -1), scan.time]


def _pairs(conditions: list[str], settings: Settings) -> list[tuple[int, int]]:
    if settings.differences is None:
        return list(combinations(range(len(conditions) * (len(conditions) <= MOST_PAIRED)), 2))
    for name in {name for pair in settings.differences for name in pair} - set(conditions):
        raise InputError(f"differences: {name!r} is not mapped; {suggestion(name, conditions)}")
    return [(conditions.index(one), conditions.index(other)) for one, other in settings.differences]


def _regions(layout: Layout) -> dict[str, Ints]:
    """The sites of each region. In a table that has no regions, each site is one."""
    if isinstance(layout.geometry, Table) and len(layout.regions) == 1:
        return {str(name): np.array([i]) for i, name in enumerate(layout.sites["site"])}
    return layout.regions


def _maps(model: LatencyModel, pairs: list[tuple[int, int]]) -> dict[str, Floats]:
    names, maps = model.conditions_, {}
    kinds = [f"{measure}{end}" for measure in MEASURES for end in ("", "_error")]
    absent = {"events": (), "period": ("width",)}.get(model.reference_, ("width", "time_to_peak"))
    for c, condition in enumerate(names):
        for kind in (*(kind for kind in kinds if not kind.startswith(absent)), "qvalue"):
            maps[map_name(kind, condition, names)] = getattr(model, f"{kind}_")[c]
    for one, other in pairs:
        delay, error = summaries.difference(model, one, other)
        qvalue = benjamini_hochberg(summaries.two_sided(delay, error))
        for kind, values in {"delay": delay, "delay_error": error, "qvalue": qvalue}.items():
            maps[map_name(kind, difference_name(names[one], names[other]), names)] = values
    return maps


def _condition_table(model: LatencyModel) -> pd.DataFrame:
    rows = []
    for c, condition in enumerate(model.conditions_):
        responds, delays = model.qvalue_[c] <= model.fdr, pd.Series(model.delay_[c])
        sites = summaries.responding(model, c, np.arange(len(responds)))
        rows.append(
            {
                "condition": condition,
                "responding": responds.sum(),
                "negative": (responds & (model.amplitude_[c] < 0)).sum(),
                **_pooled(model, c, sites),
                "delay_5th": delays.quantile(0.05),
                "delay_95th": delays.quantile(0.95),
                "median_error": pd.Series(model.delay_error_[c]).dropna().quantile(0.5),
            }
        )
    return pd.DataFrame(rows)


def _enough(responding: Ints, members: Ints) -> bool:
    """Whether a region has more responding sites than stray false discoveries would give it."""
    return len(responding) >= min(len(members) / 20, _FEWEST_SITES)


def _pooled(model: LatencyModel, condition: int, sites: Ints) -> dict[str, float]:
    if len(sites):
        return summaries.pooled(model, condition, sites)
    return {f"{measure}{end}": np.nan for measure in MEASURES for end in ("", "_error")}


def _region_tables(
    model: LatencyModel, regions: dict[str, Ints], rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """A row for each region and condition, and the fitted responses of those that respond most."""
    rows, curves = [], []
    for c, condition in enumerate(model.conditions_):
        found = {name: summaries.responding(model, c, sites) for name, sites in regions.items()}
        drawn = set(sorted(found, key=lambda name: -len(found[name]))[:MOST_CURVES])
        for name, sites in found.items():
            keys, timed = {"region": name, "condition": condition}, _enough(sites, regions[name])
            mean = _pooled(model, c, sites if timed else sites[:0])
            rows.append(keys | {"sites": len(regions[name]), "responding": len(sites)} | mean)
            if timed and name in drawn:
                time, band = summaries.fitted_response(model, c, mean, rng)
                columns = dict(zip(("response", "lower", "upper"), band, strict=True))
                curves.append(pd.DataFrame(keys | {"time": time} | columns))
    responses = {"responses": pd.concat(curves, ignore_index=True)} if curves else {}
    return {"regions": pd.DataFrame(rows)} | responses


def _difference_table(
    model: LatencyModel, regions: dict[str, Ints], pairs: list[tuple[int, int]]
) -> pd.DataFrame:
    """A row for each region and pair, from the sites that respond to both."""
    rows = []
    for pair in pairs:
        name = difference_name(*np.take(model.conditions_, pair))
        both = summaries.shared(model, *pair)
        for region, members in regions.items():
            one, other = (summaries.responding(model, c, members[both[members]]) for c in pair)
            sites = np.intersect1d(one, other)
            mean = (
                summaries.pooled_difference(model, *pair, sites)
                if _enough(sites, members)
                else (np.nan,) * 2
            )
            rows.append((region, name, len(sites), *mean))
    table = pd.DataFrame(
        rows, columns=["region", "condition", "responding", "delay", "delay_error"]
    )
    pvalues = summaries.two_sided(*table[["delay", "delay_error"]].to_numpy().T)
    return table.assign(qvalue=benjamini_hochberg(pvalues))
