from boldwarp.io import store
from boldwarp.paper.surface_study.analysis import analyse
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    result = analyse(
        None, method_settings(snakemake.params.settings), snakemake.params.seed, snakemake.threads
    )
    store.save(result, snakemake.output[0])
