from boldwarp.io import store
from boldwarp.methods.register.analysis import analyse
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    dataset = store.load_dataset(snakemake.input)
    result = analyse(
        dataset,
        method_settings(snakemake.params.settings),
        snakemake.params.seed,
        snakemake.threads,
    )
    store.save(result, snakemake.output[0])
