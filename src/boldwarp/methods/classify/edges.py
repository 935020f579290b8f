"""The table of the edges whose connectivity goes with the decision."""

import numpy as np
import pandas as pd
import xarray as xr

from boldwarp._utils.validation import Floats
from boldwarp.classification.baselines import complete_curves
from boldwarp.classification.nodes import Nodes, SiteScaler
from boldwarp.classification.relevance import correlations
from boldwarp.data.dataset import Dataset
from boldwarp.methods.classify.checks import Labelled
from boldwarp.stats.connectivity import edge_correlations

_MOST_LISTED = 200


def decisive_edges(
    dataset: Dataset, samples: Labelled, scores: Floats
) -> tuple[pd.DataFrame, xr.DataArray]:
    """Return the strongest edges, and all as a matrix: their correlation with the held-out
    `scores`, or for several scores its root mean square.
    """
    curves = complete_curves(dataset)
    scaled = SiteScaler(curves)(curves)
    nodes = Nodes(scaled, list(dataset.regions.values()))
    names = dataset.sites["site"].astype(str).to_numpy()[[sites[0] for sites in nodes.members]]
    if nodes.kind != "site":
        names = np.array(list(dataset.regions) if nodes.kind == "region" else "around " + names)
    edges = edge_correlations(nodes(scaled))
    found = correlations(scores, edges)
    strength = found[0] if len(found) == 1 else np.sqrt((found**2).mean(axis=0))
    first, second = np.triu_indices(len(names), 1)
    top = np.argsort(-np.abs(strength), kind="stable")[:_MOST_LISTED]
    table = pd.DataFrame(
        {"from": names[first[top]], "to": names[second[top]], "with_decision": strength[top]}
        | {
            f"correlation_{name}": edges[:, top][samples.codes == code].mean(axis=0)
            for code, name in enumerate(samples.classes)
        }
    )
    matrix = np.zeros((len(names), len(names)))
    matrix[first, second] = matrix[second, first] = strength
    return table, xr.DataArray(matrix, {"node": list(names)}, ("node", "other_node"))
