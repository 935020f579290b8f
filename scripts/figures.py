from importlib import import_module
from pathlib import Path

from boldwarp._utils.files import write_text
from boldwarp.io import store
from boldwarp.plotting.style import save_plots
from boldwarp.study.folder import record_files
from boldwarp.study.job import job

with job(snakemake):
    result, index = store.load(snakemake.input[0]), Path(snakemake.output[0])
    plots = import_module(snakemake.params.module).plots
    captions, files = {}, []
    for plot, paths in save_plots(plots, result, index.parent, snakemake.params.note):
        captions[paths[0].stem] = plot.caption
        files += paths
    record_files(index, files)
    write_text(index, store.to_json(captions, indent=2))
