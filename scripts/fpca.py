from boldwarp.fpca.analysis import analyse
from boldwarp.fpca.observations import join
from boldwarp.io import store
from boldwarp.study.job import job

with job(snakemake):
    dataset = join([store.load(path) for path in snakemake.input])
    result = analyse(dataset, snakemake.params.settings, snakemake.params.seed, snakemake.threads)
    store.save(result, snakemake.output[0])
