import pandas as pd

from boldwarp.io import store
from boldwarp.paper.change_study.analysis import collect
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    batches = [store.load(path).tables["replicates"] for path in snakemake.input]
    result = collect(
        pd.concat(batches, ignore_index=True), method_settings(snakemake.params.settings)
    )
    store.save(result, snakemake.output[0])
