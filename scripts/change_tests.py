from boldwarp.changepoints.samples import analyse_part
from boldwarp.io import store
from boldwarp.study.job import job

with job(snakemake):
    part, params = store.load(snakemake.input[0]), snakemake.params
    result = analyse_part(part, params.settings, params.seed, snakemake.threads)
    store.save(result, snakemake.output[0])
