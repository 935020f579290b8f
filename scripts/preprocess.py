from boldwarp.io import store
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study.job import job

with job(snakemake):
    raw = store.load(snakemake.input[0])
    store.save(preprocess(raw, snakemake.params.settings), snakemake.output[0])
