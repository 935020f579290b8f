from pathlib import Path

from boldwarp._utils.files import write_text
from boldwarp.report.documents import render_document
from boldwarp.study.job import job

with job(snakemake):
    text = render_document(Path(snakemake.input.template), snakemake.params.analyses, Path())
    write_text(snakemake.output[0], text)
