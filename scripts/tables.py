from pathlib import Path

from boldwarp.io import store
from boldwarp.io.outputs import write_outputs, write_summary
from boldwarp.study.folder import record_files
from boldwarp.study.job import job

with job(snakemake):
    result, index = store.load(snakemake.input[0]), Path(snakemake.output[0])
    files = write_outputs(result, index.parent)
    record_files(index, files)
    write_summary(result, snakemake.params.settings, snakemake.params.seed, files, index)
