"""Fill a user's template with the study's numbers."""

from pathlib import Path

from boldwarp._utils.files import write_text
from boldwarp.report.documents import render_document
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    given = task.arguments
    text = render_document(Path(given["template"]), given["analyses"], Path())
    write_text(stage / task.output, text)
