from boldwarp._utils.files import atomic
from boldwarp.io import store
from boldwarp.methods.bayes.analysis import curve_names, summarise
from boldwarp.methods.bayes.jobs import gather, pose
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    params, dataset = snakemake.params, store.load_dataset(snakemake.input.parts)
    problem = pose(dataset, method_settings(params.settings))
    posterior = gather(problem, params.seed, snakemake.input.chains, params.code, snakemake.threads)
    result = summarise(dataset, method_settings(params.settings), posterior)
    with atomic(snakemake.output.posterior) as scratch:
        posterior.as_tree(list(curve_names(result.layout))).to_netcdf(scratch, engine="h5netcdf")
    store.save(result, snakemake.output.result)
