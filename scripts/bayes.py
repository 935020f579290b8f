from pathlib import Path

from boldwarp.io import store
from boldwarp.methods.bayes.analysis import gather
from boldwarp.study.job import job
from boldwarp.study.registry import method_settings

with job(snakemake):
    params, dataset = snakemake.params, store.load_dataset(snakemake.input.parts)
    states, settings = (
        list(map(store.load, snakemake.input.chains)),
        method_settings(params.settings),
    )
    extras = {
        "dataset": dataset,
        "checkpoints": None,
        "folder": Path(snakemake.output.result).parent,
    }
    store.save(
        gather(states, settings, params.seed, snakemake.threads, **extras), snakemake.output.result
    )
