from boldwarp.experiments.change_study import run_replicates
from boldwarp.io import store
from boldwarp.results import Result
from boldwarp.study.job import job

with job(snakemake):
    params = snakemake.params
    table = run_replicates(params.settings, params.seed, params.replicates)
    store.save(Result(tables={"replicates": table}), snakemake.output[0])
