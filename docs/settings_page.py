"""Write docs/settings.md from the settings' declarations: `python docs/settings_page.py`."""

import json
from pathlib import Path

from boldwarp._utils.settings import schema_of
from boldwarp.io.images.settings import ScanSettings
from boldwarp.io.tables.settings import TableSettings
from boldwarp.preprocessing.settings import Preprocessing
from boldwarp.simulation.settings import MODELS
from boldwarp.study.registry import method_packages, settings_class
from boldwarp.study.settings import Labels, Source, StudySettings

PAGE = Path(__file__).with_name("settings.md")
DATASET = {
    "Source": Source,
    "Tables": TableSettings,
    "Scans": ScanSettings,
    "Labels": Labels,
    "Preprocessing": Preprocessing,
}


def page():
    lines = [
        "# Settings",
        "Every key of a [study file](study-file.md). `bw.read` and `bw.analyse` take them too.\n"
        "`python docs/settings_page.py` writes this page from their declarations in the code.",
        *section("## The study", StudySettings),
        "## Datasets",
    ]
    for title, settings in DATASET.items():
        lines += section(f"### {title}", settings)
    for title, shelf in (("Methods", ".methods."), ("The papers' studies", ".paper.")):
        lines.append(f"## {title}")
        for name in (name for name, package in method_packages().items() if shelf in package):
            lines += section(f"### `{name}`", settings_class(name))
    lines.append("## Simulated data")
    for name, settings in MODELS.items():
        lines += section(f"### `model: {name}`", settings)
    return "\n\n".join(lines) + "\n"


def section(heading, settings):
    schema = schema_of(settings)
    table = ["| Setting | Default | Meaning |", "|---|---|---|", *rows(schema)]
    return [heading, schema["description"], *["\n".join(table)] * bool(schema["properties"])]


def rows(schema, prefix=""):
    for name, setting in schema["properties"].items():
        default = json.dumps(setting.get("default", "required")).replace('"', "")
        options = setting.get("enum") or setting.get("items", {}).get("enum", ())
        meaning = setting["description"].replace("|", "\\|").replace("*", "\\*")
        if options:
            meaning += f" One of {', '.join(f'`{option}`' for option in options)}."
        shown = "" if default in ("null", "[]", "{}") else f"`{default}`"
        yield f"| `{prefix}{name}` | {shown} | {meaning} |"
        if "properties" in setting:
            yield from rows(setting, f"{prefix}{name}.")


if __name__ == "__main__":
    PAGE.write_text(page())
