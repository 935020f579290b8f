from boldwarp.io import store
from boldwarp.io.read import read_part
from boldwarp.study.job import job

with job(snakemake):
    store.save(read_part(snakemake.params.spec), snakemake.output[0])
