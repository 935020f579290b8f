"""`method: cluster`: k-means with alignment."""

import numpy as np
import pandas as pd

from boldwarp.clustering.kmeans import APART, ElasticKMeans
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.fpca.ordinary import Band
from boldwarp.methods.cluster.settings import Settings
from boldwarp.methods.curve_sets import band_table, curve_set, registration_of

_MOST_KEPT = 40  # curves of each cluster, for the figures


def analyse(dataset: Dataset, settings: Settings, seed: int, n_jobs: int | None = None) -> Result:
    """Return each curve's cluster, and each cluster's mean."""
    found = curve_set(dataset, settings.channels)
    model = ElasticKMeans(
        settings.clusters,
        kind=settings.variation,
        max_clusters=settings.max_clusters,
        registration=registration_of(dataset, settings, seed, n_jobs),
        random_state=seed,
    ).fit(found.curves)
    members = np.equal.outer(model.labels_, range(model.n_clusters_))
    shown = model.warps_ if settings.variation == "phase" else model.aligned_
    kept: list[int] = []
    centers, rng = {}, np.random.default_rng(seed)
    for k, own in enumerate(members.T, 1):
        lower, upper = np.quantile(shown[own], [0.25, 0.75], axis=0)
        centers[k] = Band(lower, model.cluster_centers_[k - 1], upper)
        kept.extend(rng.permutation(np.flatnonzero(own))[:_MOST_KEPT])
    tried = pd.DataFrame({"clusters": list(model.pvalues_), "pvalue": model.pvalues_.values()})
    tables = {
        "clusters": found.index.assign(
            cluster=model.labels_ + 1, distance=model.distances_[members]
        ),
        "centers": band_table(dataset, centers).rename(columns={"part": "cluster"}),
        "valleys": tried.assign(apart=tried["pvalue"] < APART).query("clusters > 1"),
    }
    maps = found.site_means(share=members)
    if maps:  # a site's cluster is the commonest among its samples
        share = maps["share"] if len(dataset.samples) > 1 else maps.pop("share")
        maps["cluster"] = np.where(np.isnan(share[0]), np.nan, share.argmax(axis=0) + 1)
    summary = {
        "n_curves": len(members),
        "n_clusters": model.n_clusters_,
        "sizes": members.sum(axis=0),
        "variation": settings.variation,
        "warped": bool(np.ptp(model.warps_, axis=0).any()),
    }
    arrays = found.examples(dataset, np.array(kept), model.aligned_, model.warps_)
    return Result(summary=summary, tables=tables, maps=maps, arrays=arrays, layout=dataset)
