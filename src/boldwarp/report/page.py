"""One self-contained HTML page, made from the files that each analysis wrote."""

import base64
import csv
import json
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2
import yaml

from boldwarp._utils.files import file_name
from boldwarp.report.cells import as_typed, rounded

_MOST_ROWS, _MOST_COLUMNS = 30, 12


@dataclass(frozen=True)
class _Table:
    name: str
    header: list[str]
    rows: list[list[str]]
    cut: bool


def render_report(
    study: dict[str, Any],
    versions: dict[str, str],
    folder: Path,
    failed: dict[str, list[str]] | None = None,
    other_failures: Sequence[str] = (),
) -> str:
    """Return the report of `study`, whose outputs are in `folder`.

    `failed` gives, for each analysis, why any of its steps did not finish.
    """
    analyses = [
        _analysis(name, study, folder / file_name(name))
        | {"failures": (failed or {}).get(name, [])}
        for name in study["analyses"]
    ]
    datasets = [
        {
            "name": name,
            "note": (settings.get("simulate") or {}).get("note"),
            "doubts": _table(folder / "datasets" / file_name(name) / "notes.csv", None),
            "size": _size(_table(folder / "datasets" / file_name(name) / "quality.csv", None)),
            "quality": _table(folder / "datasets" / file_name(name) / "quality.csv"),
            "exclusions": _table(folder / "datasets" / file_name(name) / "exclusions.csv", None),
        }
        for name, settings in study["datasets"].items()
    ]
    software = {"boldwarp": version("boldwarp"), "Python": platform.python_version(), **versions}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["cell"] = _cell
    return environment.get_template("page.html.jinja").render(
        study=study,
        resolved=yaml.safe_dump(
            study, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        analyses=analyses,
        other_failures=other_failures,
        datasets=datasets,
        references=sorted({work for analysis in analyses for work in analysis["references"]}),
        software=software,
    )


def _analysis(name: str, study: dict[str, Any], folder: Path) -> dict[str, Any]:
    entry = study["analyses"][name]
    unfinished = {"method": entry["method"], "settings": entry, "methods": "", "seed": None}
    unfinished |= {key: [] for key in ("findings", "warnings", "references", "files")}
    summary = _json(folder / "summary.json") or unfinished
    captions = _json(folder / "figures" / "captions.json")
    figures = [
        {
            "caption": caption,
            "viewer": (folder / "figures" / f"{stem}.html").exists()
            and f"{folder.name}/figures/{stem}.html",
            "png": base64.b64encode((folder / "figures" / f"{stem}.png").read_bytes()).decode(),
        }
        for stem, caption in captions.items()
    ]
    tables = [_table(folder / file) for file in summary["files"] if file.endswith(".csv")]
    dataset = study["datasets"].get(summary["settings"].get("dataset"), {})
    shown_elsewhere = {"format_version", "method", "methods", "seed"}
    return summary | {
        "name": name,
        "folder": folder.name,
        "note": (dataset.get("simulate") or {}).get("note"),
        "figures": figures,
        "tables": [table for table in tables if table and len(table.header) <= _MOST_COLUMNS],
        "numbers": {
            key.replace("_", " "): value
            for key, value in summary.items()
            if not isinstance(value, list | dict) and key not in shown_elsewhere
        },
    }


def _size(quality: _Table | None) -> str:
    """Runs may differ in length and in coverage, so each is given as a range."""
    if quality is None:
        return ""
    ranges = []
    for noun in (name for name in ("volumes", "sites") if name in quality.header):
        cells = (row[quality.header.index(noun)] for row in quality.rows)
        if counts := [round(float(cell)) for cell in cells if cell]:
            ends = dict.fromkeys(f"{end:,}" for end in (min(counts), max(counts)))
            ranges.append(f"{' to '.join(ends)} {noun}")
    runs = f"{len(quality.rows):,} run{'s' * (len(quality.rows) > 1)}"
    return f"As read: {runs} of {' and '.join(ranges)}." if ranges else ""


def _json(path: Path) -> dict[str, Any]:
    """A step that failed has left no file."""
    return json.loads(path.read_bytes()) if path.exists() else {}


def _table(path: Path, most_rows: int | None = _MOST_ROWS) -> _Table | None:
    if not path.exists():
        return None
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = csv.reader(file)
        header, rows = next(lines, []), list(islice(lines, most_rows))
        return _Table(path.name, header, rows, next(lines, None) is not None) if rows else None


def _cell(value: Any) -> str:
    """Show a long fraction to four figures, and everything else as it is."""
    if isinstance(value, bool) or value is None:
        return {True: "yes", False: "no", None: "not available"}[value]
    return rounded(as_typed(str(value)))
