"""The `register` method: align a dataset's curves, with a template for each group of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.parallel import progress, thread_map
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.methods.references import cited
from boldwarp.methods.register import findings as wording
from boldwarp.methods.register import tables
from boldwarp.methods.register.checks import is_scan, options_for, template_members
from boldwarp.methods.register.settings import Settings
from boldwarp.registration.frame import Frame
from boldwarp.registration.groups import Group, register_group
from boldwarp.registration.options import check_options
from boldwarp.registration.responses import find_responses

SHOWN_GROUPS, SHOWN_CURVES = 4, 100


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None) -> Result:
    """Register the curves of `dataset`."""
    members, scan = template_members(dataset, settings.templates), is_scan(dataset)
    options = options_for(dataset, settings, n_jobs if len(members) == 1 else None)
    curves = dataset.curves.reshape(-1, len(dataset.time))
    frame, _, auto = plan = check_options(options, dataset.time)
    if scan:
        members, response = _by_response(members, dataset, frame, seed)

    def register(name: str) -> Group:
        rows = members[name]
        responsive = response[rows] > 0 if scan else None
        seeded = derive_seed(seed, name)
        return register_group(curves[rows, None], plan, seeded, responsive=responsive)

    groups = dict(zip(members, thread_map(register, list(members), n_jobs, "Groups"), strict=True))
    order = np.argsort(np.concatenate(list(members.values())))

    def gathered(parts: Iterator[Floats]) -> Floats:
        joined = np.concatenate(list(parts))[order]
        return joined.reshape(*dataset.curves.shape[:2], *joined.shape[1:])

    names = next(iter(groups.values())).measures
    measures = {name: gathered(g.measures[name][:, 0] for g in groups.values()) for name in names}
    if scan:
        measures["responsive"] = np.isfinite(measures["delay"]).astype(float)
    frames = {
        "groups": tables.group_table(groups),
        "template": tables.template_table(groups, dataset.time),
    }
    if len(search := tables.search_table(groups)):
        frames["penalty_search"] = search
    if not scan:
        frames["curves"] = tables.curve_table(dataset, measures)
    # A site's mean over the samples in which it has a value.
    maps = {name: pd.DataFrame(values).mean().to_numpy() for name, values in measures.items()}
    if scan and response.max() > 1:
        surest = measures["correlation"].argmax(axis=0)  # the sample that speaks for each site
        by_sample = response.reshape(dataset.curves.shape[:2])
        maps["response"] = by_sample[surest, np.arange(len(surest))].astype(float)
    summary = tables.summary(groups, frames["groups"], measures["delay"], dataset)
    methods = wording.methods(summary, options, auto, settings.templates, scan)
    return Result(
        findings=wording.findings(summary, dataset, scan),
        warnings=wording.warnings(summary, frames["groups"], dataset, scan, "response" in maps),
        methods=methods,
        references=cited(methods),
        summary=summary,
        tables=frames,
        maps=maps,
        curves={
            "aligned": gathered(g.aligned[:, 0] for g in groups.values()),
            "warps": gathered(g.warps for g in groups.values()),
        },
        arrays=_examples(groups, members, curves),
        layout=dataset,
    )


def _by_response(
    members: dict[str, Ints], dataset: Dataset, frame: Frame, seed: int
) -> tuple[dict[str, Ints], Ints]:
    """Split each group by its responses. Curves that follow none stay with the first."""
    curves, n_sites = dataset.curves.reshape(-1, len(dataset.time)), len(dataset.sites)
    places = np.full((n_sites, 1), np.nan) if dataset.coords is None else dataset.coords
    split, response = {}, np.zeros(len(curves), dtype=int)
    for name, rows in progress(members.items(), "Finding responses"):
        rng = np.random.default_rng(derive_seed(seed, "responses", name))
        response[rows] = find_responses(
            curves[rows].astype(float), places[rows % n_sites], frame, rng
        )
        labels = np.maximum(response[rows], 1)
        for label in np.unique(labels):
            title = f"{name}, response {label}" if len(members) > 1 else f"response {label}"
            split[title if labels.max() > 1 else name] = rows[labels == label]
    return split, response


def _examples(groups: dict[str, Group], members: dict[str, Ints], curves: Floats) -> xr.Dataset:
    """Some curves of the largest groups as they came in, for the figures."""
    shown: list[tuple[str, int]] = []
    largest = sorted(groups, key=lambda name: -len(groups[name].used))[:SHOWN_GROUPS]
    for name in filter(largest.__contains__, groups):
        rows = members[name][groups[name].used] if groups[name].used.size else members[name]
        shown += [(name, row) for row in rows[:: -(-len(rows) // SHOWN_CURVES)]]
    names, rows = map(np.array, zip(*shown, strict=True))
    labels = {"group": ("example", names), "row": ("example", rows)}
    return xr.Dataset({"unaligned": (("example", "time"), curves[rows]), **labels})
