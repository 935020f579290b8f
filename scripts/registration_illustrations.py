from boldwarp.experiments.registration_illustrations import run
from boldwarp.io import store
from boldwarp.study.job import job

with job(snakemake):
    result = run(snakemake.params.settings["curves"], snakemake.params.seed)
    store.save(result, snakemake.output[0])
