from pathlib import Path

from boldwarp.report.exhibits import copy_exhibit
from boldwarp.study.job import job

with job(snakemake):
    for target in snakemake.output:
        copy_exhibit(Path(snakemake.input[0]).parent, snakemake.params.source, Path(target))
