"""A user's text with the study's numbers filled in, so that none is copied by hand."""

import json
from pathlib import Path

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from boldwarp._utils.errors import InputError
from boldwarp._utils.files import file_name


def render_document(template: Path, analyses: list[str], folder: Path) -> str:
    """Fill a Jinja `template`, in which `results[name]` is that analysis's summary.json."""
    results = {
        name: json.loads((folder / file_name(name) / "summary.json").read_bytes())
        for name in analyses
    }
    environment = SandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    try:
        return environment.from_string(template.read_text("utf-8-sig")).render(results=results)
    except (TemplateError, UnicodeError) as error:
        raise InputError(f"{template}: {error}") from None
