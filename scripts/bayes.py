from boldwarp.bayes.analysis import analyse, curve_names
from boldwarp.bayes.jobs import gather, pose
from boldwarp.files import atomic
from boldwarp.io import store
from boldwarp.io.tables import read_table
from boldwarp.study.job import job

with job(snakemake):
    params, dataset = snakemake.params, store.load_dataset(snakemake.input.parts)
    problem = pose(dataset, params.settings, *map(read_table, snakemake.input.edges))
    posterior = gather(problem, params.seed, snakemake.input.chains, params.code, snakemake.threads)
    result = analyse(dataset, params.settings, posterior)
    with atomic(snakemake.output.posterior) as scratch:
        posterior.as_tree(list(curve_names(result.layout))).to_netcdf(scratch, engine="h5netcdf")
    store.save(result, snakemake.output.result)
