from pathlib import Path

from boldwarp.io import store
from boldwarp.io.tables.frames import write_table
from boldwarp.study.job import job

with job(snakemake):
    for name, path in snakemake.output.items():
        write_table(store.load_tables(snakemake.input, name), Path(path))
