from pathlib import Path

from boldwarp.bayes.jobs import pose, run_chain
from boldwarp.io import store
from boldwarp.io.tables import read_table
from boldwarp.study.job import job

with job(snakemake):
    params, index = snakemake.params, int(snakemake.wildcards.chain) - 1
    dataset = store.load_dataset(snakemake.input.parts)
    problem = pose(dataset, params.settings, *map(read_table, snakemake.input.edges))
    run_chain(problem, params.seed, index, Path(snakemake.output[0]), params.code)
