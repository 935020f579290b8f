from boldwarp.experiments.svm_concepts import illustrate
from boldwarp.io import store
from boldwarp.study.job import job

with job(snakemake):
    store.save(illustrate(snakemake.params.seed), snakemake.output[0])
