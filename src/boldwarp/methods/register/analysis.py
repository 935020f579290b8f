"""The `register` method: align a dataset's curves, with a template for each group of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset, Table
from boldwarp.data.result import Result
from boldwarp.methods.register import tables
from boldwarp.methods.register.checks import is_scan, options_for, template_members
from boldwarp.methods.register.settings import Settings
from boldwarp.registration.groups import Group, register_group
from boldwarp.registration.options import check_options

SHOWN_GROUPS, SHOWN_CURVES = 4, 100


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None) -> Result:
    """Register the curves of `dataset`."""
    members = template_members(dataset, settings.templates)
    options = options_for(dataset, settings, n_jobs if len(members) == 1 else None)
    curves, plan = (
        dataset.curves.reshape(-1, len(dataset.time)),
        check_options(options, dataset.time),
    )
    scan = None
    if is_scan(dataset, settings):
        from boldwarp.methods.register.scans import time_scan  # tables never wait for its imports

        scan = time_scan(dataset, settings, plan, seed)
        members = scan.split(members)

    def register(name: str) -> Group:
        rows, own_seed = members[name], derive_seed(seed, name)
        own = curves[:, None] if len(members) == 1 else curves[rows, None]
        return (
            scan.register(own, rows, plan, own_seed)
            if scan
            else register_group(own, plan, own_seed)
        )

    groups = dict(zip(members, thread_map(register, list(members), n_jobs, "Groups"), strict=True))
    order = np.argsort(np.concatenate(list(members.values())))

    def gathered(parts: Iterator[Floats]) -> Floats:
        joined = next(parts) if len(groups) == 1 else np.concatenate(list(parts))[order]
        return joined.reshape(*dataset.curves.shape[:2], *joined.shape[1:])

    names = next(iter(groups.values())).measures
    measures = {name: gathered(g.measures[name][:, 0] for g in groups.values()) for name in names}
    frames = {
        "groups": tables.group_table(groups),
        "template": tables.template_table(groups, dataset.time),
    }
    if len(search := tables.search_table(groups)):
        frames["penalty_search"] = search
    if isinstance(dataset.geometry, Table):
        frames["curves"] = tables.curve_table(dataset, measures)
    # A site's mean over the samples in which it has a value.
    maps = {name: pd.DataFrame(values).mean().to_numpy() for name, values in measures.items()}
    summary = tables.summary(groups, frames["groups"], measures["delay"], dataset)
    if scan:
        summary |= {"reference": scan.found.reference, "responses": scan.found.names}
        if len(scan.found.names) > 1:
            maps["response"] = scan.response_map(len(dataset.sites))
    return Result(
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
