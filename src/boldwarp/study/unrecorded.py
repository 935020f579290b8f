"""The files that releases up to 0.2.0 wrote. Those kept no records, so marks have to tell."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from boldwarp._utils.files import file_name
from boldwarp.study.records import STEPS

_FIRST_LINE = re.compile(rb".*: started with \d+ thread\(s\)$")
_SUFFIXES = {"figure": (".pdf", ".png"), "table": (".csv", ".tex"), "template": ("",)}


def unrecorded_outputs(folder: Path) -> set[str]:
    """Return what such a release wrote into `folder`. It is only ever moved, never deleted."""
    if (folder / STEPS).exists():
        return set()
    # Each job began its log in the same way, and the logs' names tell what the jobs were about.
    logs = [log for log in folder.glob("logs/**/*.log") if _FIRST_LINE.match(_first_line(log))]
    study = _json(folder / "study.json")
    if study.keys() != {"title", "seed", "output", "datasets", "analyses", "exhibits"}:
        study = {}
    about: dict[str, set[str]] = {kind: set() for kind in ("datasets", "analyses", "exhibits")}
    for log in logs:
        rule, name, *_ = *log.relative_to(folder / "logs").with_suffix("").parts, ""
        prepares = rule in ("read", "simulate", "preprocess", "quality")
        about["datasets" if prepares else "exhibits" if rule == "exhibit" else "analyses"].add(name)
    for kind, names in about.items():
        names |= set(map(file_name, study.get(kind, ())))
        names.discard("")
    found = [*logs, *_outputs(folder, about)]
    if (report := folder / "report.html").is_file() and b"used boldwarp" in report.read_bytes():
        found += [report, *([folder / "study.json"] if study else [])]
    return {str(path.relative_to(folder)) for path in found if path.is_file()}


def _outputs(folder: Path, about: dict[str, set[str]]) -> Iterator[Path]:
    for own in (folder / "datasets" / name for name in about["datasets"]):
        yield from (own / "quality.csv", own / "exclusions.csv", *own.rglob("*.nc"))
    for name in about["exhibits"]:
        endings = {suffix for suffixes in _SUFFIXES.values() for suffix in suffixes}
        yield from (folder / "exhibits" / f"{name}{ending}" for ending in endings)
    for own in (folder / name for name in about["analyses"]):
        summary = _json(own / "summary.json")
        if "format_version" in summary:
            yield from (
                own / name
                for name in ("summary.json", *summary["files"])
                if ".." not in Path(name).parts
            )
        for stem in _json(own / "figures" / "captions.json"):
            yield from (own / "figures" / f"{stem}{suffix}" for suffix in _SUFFIXES["figure"])
        yield from (own / "result.nc", own / "posterior.nc", own / ".summary-files.json")
        yield from (own / "figures" / "captions.json", own / "figures" / ".captions-files.json")
        for pattern in ("work/**/*.nc", "work/**/*.npz", "samples/*/delta*", "samples/*/maps.csv"):
            yield from own.glob(pattern)
        yield from own.glob("samples/*/connectivity.csv")


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(1000)


def _json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
