from boldwarp.experiments.graph_study import run
from boldwarp.io import store
from boldwarp.study.job import job

with job(snakemake):
    result = run(snakemake.params.settings, snakemake.params.seed, snakemake.threads)
    store.save(result, snakemake.output[0])
