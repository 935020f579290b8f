from boldwarp.data.result import Result
from boldwarp.io import store
from boldwarp.paper.svm_study.analysis import run_replicates
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    dataset, params = store.load_dataset(snakemake.input), snakemake.params
    table = run_replicates(
        dataset, params.source, method_settings(params.settings), params.seed, params.replicates
    )
    store.save(Result(tables={"replicates": table}), snakemake.output[0])
