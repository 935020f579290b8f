from boldwarp.io import store
from boldwarp.paper.svm_concepts.analysis import analyse
from boldwarp.study.job import job

with job(snakemake):
    store.save(analyse(None, None, snakemake.params.seed), snakemake.output[0])
