from boldwarp.io import store
from boldwarp.paper.registration_illustrations.analysis import analyse
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    result = analyse(None, method_settings(snakemake.params.settings), snakemake.params.seed)
    store.save(result, snakemake.output[0])
