from boldwarp.io import store
from boldwarp.methods.changepoints.samples import analyse_part
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    part, params = store.load(snakemake.input[0]), snakemake.params
    result = analyse_part(part, method_settings(params.settings), params.seed, snakemake.threads)
    store.save(result, snakemake.output[0])
