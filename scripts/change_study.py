import pandas as pd

from boldwarp.experiments.change_study import collect
from boldwarp.io import store
from boldwarp.study.job import job

with job(snakemake):
    batches = [store.load(path).tables["replicates"] for path in snakemake.input]
    result = collect(pd.concat(batches, ignore_index=True), snakemake.params.settings)
    store.save(result, snakemake.output[0])
