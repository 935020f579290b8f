"""Which curves of a dataset `method: bayes` registers, and on which graph."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from boldwarp import graphs, meshes
from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.limits import check_limit
from boldwarp._utils.messages import listed
from boldwarp._utils.names import name_key
from boldwarp._utils.validation import Ints
from boldwarp.data.dataset import Dataset, Layout, Surface, Table, Volume
from boldwarp.io.tables.frames import read_table
from boldwarp.methods.bayes.settings import Settings

_SETTING_OF = {"edges": "edges", "radius": "max_distance", "nearest": "neighbors"}
_GLOBE = ["latitude", "longitude"]


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    faults = []
    for check in (_sites, _samples, graph_kind, _graph):
        try:
            check(layout, settings)
        except InputError as error:
            faults.append(str(error))
    yield from dict.fromkeys(faults)


def _graph(layout: Layout, settings: Settings) -> None:
    """Build the graph where the user's own files can spoil it: an edge list, or coordinates."""
    edges = read_table(settings.edges) if settings.edges else None
    if edges is not None or isinstance(layout.geometry, Table):
        build_graph(layout, settings, edges)


def select(dataset: Dataset, settings: Settings) -> Dataset:
    """Return one sample's chosen sites; or, if there is only one site, all of its samples."""
    chosen = dataset.select_sites(_sites(dataset, settings))
    rows = _samples(dataset, settings)
    samples = chosen.samples.iloc[rows].reset_index(drop=True)
    return replace(chosen, curves=chosen.curves[rows], samples=samples)


def graph_kind(layout: Layout, settings: Settings) -> str:
    """Return the graph that the settings ask for; with "auto", what suits the geometry."""
    placed = layout.coords is not None or set(_GLOBE) <= set(layout.sites)
    possible = {
        "lattice": isinstance(layout.geometry, Volume),
        "mesh": isinstance(layout.geometry, Surface),
        "nearest": placed and len(layout.sites) > 1,
        "none": True,
        "radius": placed and settings.max_distance is not None,
        "edges": settings.edges is not None,
    }
    implied = [kind for kind, key in _SETTING_OF.items() if getattr(settings, key) is not None]
    kind: str = settings.graph
    if kind == "auto":
        kind = next(iter(implied or [name for name, fits in possible.items() if fits]))
    if unused := [_SETTING_OF[other] for other in implied if other != kind]:
        raise InputError(f"{unused[0]} has no effect on the graph {kind!r}; remove one of them.")
    if not possible[kind]:
        needs = {"lattice": "an image", "mesh": "surface data", "edges": "`edges`, a table"}
        places = "`max_distance`" if placed else "sites with coordinates"
        raise InputError(f"graph: {kind} needs {needs.get(kind, places)}.")
    if settings.weighted and kind not in ("radius", "nearest"):
        raise InputError(
            "weighted needs `max_distance` or `neighbors`; `edges` has its own weights."
        )
    return kind


def build_graph(
    layout: Layout, settings: Settings, edges: pd.DataFrame | None
) -> sparse.csr_array | None:
    """Return the graph on the sites that `select` keeps. `edges` is the table that was named."""
    kind, kept = graph_kind(layout, settings), _sites(layout, settings)
    sites = layout.sites.iloc[kept]
    if edges is not None and settings.edges:
        if len(kept) == 1:
            return _listed_graph(edges, layout.samples["sample"].tolist(), settings.edges)
        graph = _listed_graph(edges, layout.sites["site"].tolist(), settings.edges)
        return graph[kept][:, kept]
    if kind == "none" or len(kept) == 1:
        return None
    if kind == "lattice":
        return graphs.lattice_graph(sites[["i", "j", "k"]])
    if kind == "mesh" and isinstance(mesh := layout.geometry, Surface):
        vertices = sites["vertex"].to_numpy()
        return meshes.adjacency(mesh.faces, len(mesh.vertices))[vertices][:, vertices]
    geographic = set(_GLOBE) <= set(sites)
    coords = sites[_GLOBE if geographic else [axis for axis in "xyz" if axis in sites]]
    if (unplaced := sites["site"][coords.isna().any(axis=1)]).size:
        raise InputError(f"{listed(unplaced)}: no coordinates; add them, or set `graph: none`.")
    options = {"geographic": geographic, "weighted": settings.weighted}
    if settings.max_distance is not None:
        return graphs.radius_graph(coords, settings.max_distance, **options)
    return graphs.nearest_graph(coords, settings.neighbors or 4, **options)


def _listed_graph(edges: pd.DataFrame, nodes: list[str], path: str) -> sparse.csr_array:
    """The graph in an edge list, which may spell the `nodes` as any other table may."""
    spellings = {name_key(node): node for node in nodes}
    ends = [column for column in edges if name_key(column) in ("source", "target")]
    if edges[ends].isna().any(axis=None):
        raise InputError(f"{path}: an edge has no source or no target; fill it in, or remove it.")
    named = edges[ends].map(lambda typed: spellings.get(name_key(typed), typed))
    return graphs.edge_graph(edges.assign(**named), nodes, path)


def _sites(layout: Layout, settings: Settings) -> Ints:
    region, regions = settings.region, layout.regions
    if region is not None and region not in regions:
        raise InputError(f"region: {region!r} is not in the data; {suggestion(region, regions)}")
    sites = np.arange(len(layout.sites)) if region is None else regions[region]
    check_limit("curves in one posterior", len(sites), "bayes (choose a `region`)")
    return sites


def _samples(layout: Layout, settings: Settings) -> list[int]:
    names, sample = [str(name) for name in layout.samples["sample"]], settings.sample
    if sample is not None:
        if sample not in names:
            raise InputError(f"sample: {sample!r} is not in the data; {suggestion(sample, names)}")
        return [names.index(sample)]
    lone_site = len(layout.regions.get(settings.region or "", layout.sites)) == 1
    if len(names) > 1 and not lone_site:
        raise InputError(
            f"bayes registers the sites of one sample, but there are {len(names)}; set `sample` to "
            f"one of {listed(names)}, or combine them with the dataset's `average`."
        )
    return list(range(len(names)))
