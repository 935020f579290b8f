from pathlib import Path

from boldwarp.io import store
from boldwarp.methods.bayes.jobs import pose, run_chain
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    params, index = snakemake.params, int(snakemake.wildcards.chain) - 1
    dataset = store.load_dataset(snakemake.input.parts)
    problem = pose(dataset, method_settings(params.settings))
    run_chain(problem, params.seed, index, Path(snakemake.output[0]), params.code)
