import pandas as pd

from boldwarp.io import store
from boldwarp.paper.svm_study.summary import collect
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    batches = [store.load(path).tables["replicates"] for path in snakemake.input.batches]
    dataset = store.load_dataset(snakemake.input.parts)
    truth = next(map(store.load, snakemake.input.truth), None)
    replicates = pd.concat(batches, ignore_index=True)
    store.save(
        collect(replicates, dataset, truth, method_settings(snakemake.params.settings)),
        snakemake.output[0],
    )
