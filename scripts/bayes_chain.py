from boldwarp.io import store
from boldwarp.methods.bayes.jobs import pose, run_chain
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    params, index = snakemake.params, int(snakemake.wildcards.chain) - 1
    problem = pose(store.load_dataset(snakemake.input.parts), method_settings(params.settings))
    store.save(run_chain(problem, params.seed, index, None), snakemake.output[0])
