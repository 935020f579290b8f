import json
from pathlib import Path

from boldwarp._utils.files import write_text
from boldwarp.report.page import render_report
from boldwarp.study.fingerprint import library_versions
from boldwarp.study.job import job

with job(snakemake):
    study, versions = snakemake.params.study, library_versions()
    write_text(snakemake.output.study, json.dumps(study, indent=2))
    write_text(snakemake.output.html, render_report(study, versions, Path()))
