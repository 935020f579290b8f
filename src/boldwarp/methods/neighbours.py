"""Which voxels or vertices of a scan are neighbours."""

import numpy as np
import pandas as pd
from scipy import sparse

from boldwarp import graphs, meshes
from boldwarp.data.dataset import Layout, Surface


def regional_graph(layout: Layout) -> sparse.csr_array | None:
    """Return the graph of sites that touch and lie in one region, or None for a table.

    Nothing is then smoothed across a border, where an atlas says that timing may jump.
    """
    sites = layout.sites
    if isinstance(mesh := layout.geometry, Surface):
        vertices = sites["vertex"].to_numpy()
        graph = meshes.adjacency(mesh.faces, len(mesh.vertices))[vertices][:, vertices]
    elif {"i", "j", "k"} <= set(sites):
        graph = graphs.lattice_graph(sites[["i", "j", "k"]])
    else:
        return None
    edges, regions = graph.tocoo(), pd.factorize(sites["region"])[0]
    kept = regions[edges.row] == regions[edges.col]
    return sparse.csr_array((np.ones(kept.sum()), (edges.row[kept], edges.col[kept])), graph.shape)
