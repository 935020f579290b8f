"""The `register` method: align a dataset's curves, with a template for each group of them."""

from dataclasses import replace
from itertools import chain
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.parallel import thread_map
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset, Table
from boldwarp.data.result import Result
from boldwarp.methods.observations import MOST_CHANNELS
from boldwarp.methods.register import tables
from boldwarp.methods.register.checks import is_scan, plan_for, template_members
from boldwarp.methods.register.guides import guides
from boldwarp.methods.register.settings import Settings
from boldwarp.registration.groups import Group, channel_of, register_group
from boldwarp.registration.shapes import shape_labels

SHOWN_GROUPS, SHOWN_CURVES = 4, 100
SHAPE_SAMPLES = 200  # enough to know a site's mean shape


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None) -> Result:
    """Register the curves of `dataset`."""
    members, scan = template_members(dataset, settings), None
    curves = dataset.curves.reshape(-1, len(dataset.time))
    if is_scan(dataset, settings):
        from boldwarp.methods.register.scans import time_scan  # tables never wait for its imports

        scan = time_scan(dataset, settings, plan_for(dataset, settings), seed)
        members = scan.split(members)
    elif settings.templates == "auto" and not settings.channels:
        members = _by_shape(members, dataset, settings)
    plan = plan_for(dataset, settings, n_jobs if len(members) == 1 else None)
    outputs = _Outputs(dataset, alone=len(members) == 1 and not settings.channels)

    def register(name: str) -> dict[str, tuple[Ints, Group]]:
        rows, own_seed = members[name], derive_seed(seed, name)
        columns = rows.reshape(len(rows), -1)
        own = curves[:, None] if outputs.alone else curves[columns]
        if scan:
            group = scan.register(own, rows, plan, own_seed)
        else:
            given: dict[str, Any] = guides(dataset, settings, columns)
            group = register_group(own, plan, own_seed, **given)
        if not settings.channels:
            return {name: (rows, outputs.take(rows, group))}
        sites = map(str, dataset.sites["site"].iloc[columns[0]])
        return {
            site: (own_rows, outputs.take(own_rows, channel_of(group, own, channel)))
            for channel, (site, own_rows) in enumerate(zip(sites, columns.T, strict=True))
        }

    fits = dict(chain(*map(dict.items, thread_map(register, list(members), n_jobs, "Groups"))))
    members = {name: rows for name, (rows, _) in fits.items()}
    groups = {name: group for name, (_, group) in fits.items()}
    measures = outputs.arrays()
    aligned, warps = measures.pop("aligned"), measures.pop("warps")
    frames = {
        "groups": tables.group_table(groups, members),
        "template": tables.template_table(groups, dataset.time),
    }
    if len(search := tables.search_table(groups)):
        frames["penalty_search"] = search
    if isinstance(dataset.geometry, Table):
        frames["curves"] = tables.curve_table(dataset, measures)
    # A site's mean over the samples in which it has a value.
    maps = {name: pd.DataFrame(values).mean().to_numpy() for name, values in measures.items()}
    summary = tables.summary(groups, frames["groups"], measures["delay"], dataset)
    summary["channels"] = settings.channels
    summary["split_by_shape"] = (
        settings.templates == "auto"
        and len(groups) > len(dataset.regions)
        and not (scan or settings.channels)
    )
    if scan:
        summary |= {"reference": scan.found.reference, "responses": scan.found.names}
        summary["unused_events"] = scan.unused_events
        if len(scan.found.names) > 1:
            maps["response"] = scan.response_map(len(dataset.sites))
    return Result(
        summary=summary,
        tables=frames,
        maps=maps,
        curves={"aligned": aligned, "warps": warps},
        arrays=_examples(groups, members, curves),
        layout=dataset,
    )


class _Outputs:
    """The values of all curves. Each group hands its own over at once, so none is held twice."""

    def __init__(self, dataset: Dataset, alone: bool) -> None:
        self.alone, self._shape, self._lock = alone, dataset.curves.shape[:2], Lock()
        self._arrays: dict[str, Floats] = {}

    def take(self, rows: Ints, group: Group) -> Group:
        """Store the values of the curves at `rows`, and return the group without its curves."""
        own = {name: values[:, 0] for name, values in group.measures.items()}
        own |= {"aligned": group.aligned[:, 0], "warps": group.warps}
        if self.alone:
            self._arrays = own
            return group
        with self._lock:
            for name, values in own.items():
                if name not in self._arrays:
                    shape = (np.prod(self._shape), *values.shape[1:])
                    self._arrays[name] = np.empty(shape, values.dtype)
                self._arrays[name][rows] = values
        return replace(group, aligned=np.empty(0), warps=np.empty(0))

    def arrays(self) -> dict[str, Floats]:
        """Return each kind of value, by sample and site."""
        return {name: x.reshape(*self._shape, *x.shape[1:]) for name, x in self._arrays.items()}


def _by_shape(members: dict[str, Ints], dataset: Dataset, settings: Settings) -> dict[str, Ints]:
    """Split each region whose sites, averaged over the samples, have different shapes."""
    split, n_samples = {}, len(dataset.samples)
    for name, rows in members.items():
        by_site = rows.reshape(n_samples, -1)
        sites, labels = by_site[0], np.zeros(by_site.shape[1], dtype=int)
        if n_samples > 1 and 1 < len(sites) <= MOST_CHANNELS:
            some = dataset.curves[:: -(-n_samples // SHAPE_SAMPLES)][:, sites].astype(float)
            labels = shape_labels(some, dataset.time, settings.period)
        if not labels.any():
            split[name] = rows
            continue
        for label in dict.fromkeys(labels):
            first, *others = dataset.sites["site"].iloc[sites[labels == label]]
            title = f"{first} and {len(others)} more" if others else str(first)
            split[title] = by_site[:, labels == label].ravel()
    return split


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
