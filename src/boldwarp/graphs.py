"""Which sites are neighbours: symmetric sparse adjacency matrices with an empty diagonal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import Floats, Ints, as_floats, count, number

EARTH_RADIUS_KM = 6371.0


def as_graph(graph: Any, n_nodes: int) -> sparse.csr_array:
    """Return a dense or sparse adjacency matrix as a checked sparse one. None has no edges.

    The diagonal is ignored, since a site is not its own neighbour.
    """
    if graph is None:
        return sparse.csr_array((n_nodes, n_nodes))
    matrix = graph if sparse.issparse(graph) else as_floats(graph, "graph", 2)
    if matrix.shape != (n_nodes, n_nodes):
        raise InputError(
            f"graph has shape {matrix.shape}, but there are {n_nodes} curves; give an adjacency "
            f"matrix of shape ({n_nodes}, {n_nodes})."
        )
    edges = sparse.coo_array(sparse.csr_array(matrix, dtype=float))
    if (bad := np.flatnonzero(~np.isfinite(edges.data) | (edges.data < 0))).size:
        i, j, weight = edges.row[bad[0]], edges.col[bad[0]], edges.data[bad[0]]
        raise InputError(
            f"graph[{i}, {j}] is {weight:g}, but weights must be finite and not negative; "
            "use 0 for no edge."
        )
    kept = (edges.row != edges.col) & (edges.data > 0)
    matrix = sparse.csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), edges.shape)
    rows, columns = (abs(matrix - matrix.T) > 1e-6 * (matrix + matrix.T)).nonzero()
    if rows.size:
        i, j = rows[0], columns[0]
        raise InputError(
            f"graph must be symmetric, but graph[{i}, {j}] is {matrix[i, j]:g} and "
            f"graph[{j}, {i}] is {matrix[j, i]:g}; use (graph + graph.T) / 2."
        )
    return sparse.csr_array((matrix + matrix.T) / 2)


def radius_graph(
    coords: ArrayLike, max_distance: float, *, geographic: bool = False, weighted: bool = False
) -> sparse.csr_array:
    """Join the sites that are at most `max_distance` apart (the dissertation's Dmax).

    With `geographic`, `coords` holds latitude and longitude in degrees, and distances are
    great-circle kilometres. With `weighted`, an edge's weight is one over its length.

    >>> radius_graph([[0.0], [2.0], [5.0]], 2.5, weighted=True).toarray()[1]
    array([0.5, 0. , 0. ])
    """
    tree, reach = _tree(coords, geographic), number(max_distance, "max_distance", 0)
    if geographic:
        reach = 2 * EARTH_RADIUS_KM * np.sin(min(reach / EARTH_RADIUS_KM, np.pi) / 2)
    reach *= 1 + 1e-6  # coordinates from an image's header are rounded to single precision
    n_edges = (tree.count_neighbors(tree, reach) - tree.n) // 2
    check_limit("graph edges", n_edges, f"max_distance={max_distance:g}")
    pairs = tree.query_pairs(reach, output_type="ndarray")
    return _joined(tree.data, pairs[:, 0], pairs[:, 1], weighted)


def nearest_graph(
    coords: ArrayLike, n_neighbors: int = 4, *, geographic: bool = False, weighted: bool = False
) -> sparse.csr_array:
    """Join each site to its `n_neighbors` nearest, both ways. See `radius_graph` for the options.

    >>> nearest_graph([[0.0], [2.0], [5.0]], 1).toarray()[1]
    array([1., 0., 1.])
    """
    tree = _tree(coords, geographic)
    k = min(count(n_neighbors, "n_neighbors"), tree.n - 1)
    check_limit("graph edges", k * tree.n, f"n_neighbors={n_neighbors}")
    sources, targets = np.repeat(np.arange(tree.n), k + 1), tree.query(tree.data, k + 1)[1].ravel()
    return _joined(tree.data, sources[sources != targets], targets[sources != targets], weighted)


def lattice_graph(cells: ArrayLike) -> sparse.csr_array:
    """Join the cells that share a face. `cells` is a grid's shape, or one row of indices per cell.

    >>> lattice_graph((7, 7)).nnz // 2
    84
    """
    indices = np.asarray(cells)
    if indices.ndim == 1:
        indices = np.indices(tuple(count(n, "cells") for n in indices)).reshape(indices.size, -1).T
    return radius_graph(indices, 1.0)


def edge_graph(edges: pd.DataFrame, sites: Sequence[Any], name: str = "edges") -> sparse.csr_array:
    """Return the graph in a table with columns source and target (sites), and perhaps weight.

    An edge may be listed in one direction or in both.

    >>> edges = pd.DataFrame({"source": ["a"], "target": ["c"], "weight": [2.0]})
    >>> edge_graph(edges, ["a", "b", "c"]).toarray()[2]
    array([2., 0., 0.])
    """
    edges, names = edges.rename(columns=lambda c: str(c).casefold()), pd.Index(map(str, sites))
    if not {"source", "target"} <= set(edges):
        raise InputError(f"{name} needs columns source and target, but has {list(edges)}.")
    labels = edges[["source", "target"]].astype(str).to_numpy()
    ends = names.get_indexer(labels.ravel()).reshape(-1, 2)
    if (ends < 0).any():
        unknown = labels[ends < 0][0]
        raise InputError(f"{name}: {unknown!r} is not a site; {suggestion(unknown, names)}")
    typed = edges["weight"] if "weight" in edges else pd.Series(np.ones(len(edges)))
    weights = pd.to_numeric(typed, errors="coerce").to_numpy(float)
    if (bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        raise InputError(
            f"{name}: the edge {' - '.join(labels[bad[0]])} has weight {typed.iloc[bad[0]]}; "
            "weights must be numbers, and not negative."
        )
    pairs, first, same = np.unique(np.sort(ends), axis=0, return_index=True, return_inverse=True)
    if (bad := np.flatnonzero(~np.isclose(weights, weights[first][same], atol=0))).size:
        raise InputError(
            f"{name}: the edge {' - '.join(labels[bad[0]])} has two weights, but a graph must be "
            "symmetric; list the edge once."
        )
    upper = sparse.csr_array((weights[first], tuple(pairs.T)), (len(names), len(names)))
    return as_graph(upper + upper.T, len(names))


def _tree(coords: ArrayLike, geographic: bool) -> Any:
    from scipy.spatial import KDTree  # slow to import

    points = as_floats(coords, "coords", 2)
    check_limit("graph nodes", len(points), "coords")
    return KDTree(on_globe(points) if geographic else points)


def on_globe(points: Floats) -> Floats:
    """Return latitudes and longitudes, (n, 2) in degrees, as points in space, in kilometres."""
    if points.shape[1] != 2 or np.abs(points[:, 0]).max() > 90:
        raise InputError("coords must have two columns: latitude (-90 to 90), then longitude.")
    north, east = np.radians(points).T
    on_sphere = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    return EARTH_RADIUS_KM * np.transpose(on_sphere)


def _joined(points: Floats, sources: Ints, targets: Ints, weighted: bool) -> sparse.csr_array:
    lengths = np.ones(len(sources))
    if weighted:
        lengths = np.linalg.norm(points[sources] - points[targets], axis=1)
        lengths[lengths == 0] = lengths[lengths > 0].min() if lengths.any() else 1.0
    one_way = sparse.csr_array((1 / lengths, (sources, targets)), (len(points), len(points)))
    return one_way.maximum(one_way.T)
