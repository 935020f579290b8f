"""Write the report, and the study with every default filled in."""

import json
from pathlib import Path

from boldwarp._utils.files import write_text
from boldwarp.report.page import render_report
from boldwarp.study.fingerprint import library_versions
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    write_text(stage / "study.json", json.dumps(task.arguments["study"], indent=2))
    page = render_report(versions=library_versions(), folder=Path(), **task.arguments)
    write_text(stage / task.output, page)
