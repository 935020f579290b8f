from boldwarp.experiments.prior_study import run
from boldwarp.io import store
from boldwarp.study.job import job

with job(snakemake):
    dataset = store.load_dataset(snakemake.input)
    result = run(dataset, snakemake.params.settings, snakemake.params.seed, snakemake.threads)
    store.save(result, snakemake.output[0])
