from importlib import import_module

from boldwarp.io import store
from boldwarp.simulation.settings import MODELS
from boldwarp.study.job import job

with job(snakemake):
    settings, part = snakemake.params.spec["settings"], snakemake.params.spec["index"]
    model = import_module(f"boldwarp.simulation.{settings['model']}")
    dataset, truth = model.simulate(
        MODELS[settings["model"]].of(settings), snakemake.params.seed, part
    )
    store.save(dataset, snakemake.output.dataset)
    store.save(truth, snakemake.output.truth)
