"""Hand a checked study to Snakemake."""

import hashlib
import json
import re
from itertools import takewhile
from pathlib import Path

import yaml

from boldwarp._utils.files import write_text
from boldwarp.study.load import Settings, Study
from boldwarp.study.location import PIPELINE, SCRATCH

_CORES = re.compile(r"--cores|--jobs|-[npk]*[cj]")


def overrides_in(options: list[str]) -> Settings:
    """Return the settings given as `--config key=value ...`, so that they are checked too."""
    pairs = (options[i].partition("=") for i in _config_positions(options)[1:])
    return {key: yaml.load(value, yaml.BaseLoader) for key, _, value in pairs}


def snakemake_arguments(study: Study, options: list[str]) -> list[str]:
    """Return the command line that runs the workflow on `study`, with the user's `options`."""
    # Cluster jobs read the study again when they start, so they get a copy that no edit reaches.
    text = json.dumps({"checked_study": study.frozen()})
    frozen = study.output / SCRATCH / f"study-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    write_text(frozen, text)
    applied = _config_positions(options)
    options = _with_shipped_profiles([o for i, o in enumerate(options) if i not in applied])
    if not any(map(_CORES.match, options)):
        options = ["--cores=all", *options]
    command = ["--configfile", str(frozen)]
    command += ["--snakefile", str(PIPELINE / "Snakefile"), "--directory", str(study.output)]
    command += ["--workflow-profile", str(PIPELINE / "profiles" / "default"), *options]
    if not {"--verbose", "--logger"} & set(options):
        command += ["--logger", "boldwarp"]
    return command


def _config_positions(options: list[str]) -> list[int]:
    start = next((i for i, option in enumerate(options) if option in ("--config", "-C")), None)
    if start is None:
        return []
    rest = range(start + 1, len(options))
    return [start, *takewhile(lambda i: "=" in options[i] and options[i][0] != "-", rest)]


def _with_shipped_profiles(options: list[str]) -> list[str]:
    """Let `--profile slurm` name the package's profile, unless the user has such a folder."""
    options = [p for o in options for p in (o.split("=", 1) if o.startswith("--profile=") else [o])]
    for i, name in enumerate(options[1:], 1):
        shipped = PIPELINE / "profiles" / name
        if options[i - 1] == "--profile" and shipped.is_dir() and not Path(name).exists():
            options[i] = str(shipped)
    return options
