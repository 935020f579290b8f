from boldwarp.experiments.svm_study import run_replicates
from boldwarp.io import store
from boldwarp.results import Result
from boldwarp.study.job import job

with job(snakemake):
    dataset, params = store.load_dataset(snakemake.input), snakemake.params
    table = run_replicates(dataset, params.source, params.settings, params.seed, params.replicates)
    store.save(Result(tables={"replicates": table}), snakemake.output[0])
