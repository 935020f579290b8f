from boldwarp.io import store
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.preprocessing.steps import preprocess
from boldwarp.study.job import job

with job(snakemake):
    raw = store.load(snakemake.input[0])
    store.save(preprocess(raw, Preprocessing.of(snakemake.params.settings)), snakemake.output[0])
