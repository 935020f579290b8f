from boldwarp.io import store
from boldwarp.methods.fpca.analysis import analyse
from boldwarp.methods.fpca.observations import join
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    dataset = join([store.load(path) for path in snakemake.input])
    result = analyse(
        dataset,
        method_settings(snakemake.params.settings),
        snakemake.params.seed,
        snakemake.threads,
    )
    store.save(result, snakemake.output[0])
