from pathlib import Path

from boldwarp._utils.files import file_name
from boldwarp.io import store
from boldwarp.io.outputs import write_outputs
from boldwarp.methods.changepoints.analysis import gather, sample_outputs
from boldwarp.paper.change_study.cohort import scored
from boldwarp.study.job import job

with job(snakemake):
    parts = [store.load(path) for path in snakemake.input.parts]
    result, folder = gather(parts, None, 0, 1), Path(snakemake.output.samples)
    folder.mkdir(exist_ok=True)
    for sample, outputs in sample_outputs(parts, result):
        write_outputs(outputs, folder / file_name(sample))
    for path in snakemake.input.truth:
        result = scored(result, store.load(path))
    store.save(result, snakemake.output.result)
