"""The top level of a study file, and an entry under `datasets`."""

from typing import Annotated, Any

from boldwarp._utils.settings import File, Limits, Section, setting
from boldwarp.io.images.settings import ScanSettings
from boldwarp.io.tables.settings import TableSettings
from boldwarp.preprocessing.settings import Preprocessing

_EXHIBIT_KEYS = {key: {"type": "string"} for key in ("analysis", "figure", "table", "template")}
_EXHIBIT_KEYS["template"]["format"] = "path"
Exhibit = Annotated[dict[str, Any], Limits(properties=_EXHIBIT_KEYS, additionalProperties=False)]


class StudySettings(Section):
    """The top level of a study file."""

    title: str | None = setting(
        "The report's heading. By default, the study file's name.", default=None
    )
    seed: int = setting("Every random number in the study derives from this.", default=1)
    output: str | None = setting(
        "The output folder, relative to the working directory. By default, results/<study file's"
        " stem>.",
        default=None,
    )
    datasets: dict[str, dict[str, Any]] = setting("The data, by name.", default={})
    analyses: dict[str, dict[str, Any]] = setting("What to compute, by name.", minProperties=1)
    exhibits: dict[str, Exhibit] = setting(
        "Figures, tables and filled-in texts to collect in exhibits/, under the names that a "
        "paper gives them.",
        default={},
    )


class Source(Section):
    """Where a dataset comes from. Give one."""

    curves: File | None = setting("A table of curves (CSV, TSV or xlsx).", default=None)
    bold: list[File] | None = setting(
        "One run, as a 4-D image or a surface series; for two hemispheres, a list of two files.",
        default=None,
        minItems=1,
        maxItems=2,
    )
    bids: File | None = setting("A BIDS or fMRIPrep folder.", default=None)
    scans: File | None = setting(
        "A sample sheet, with a row per run and its image or table in the column bold or file.",
        default=None,
    )
    simulate: dict[str, Any] | None = setting(
        "Simulated data; `model` names the simulation.", default=None
    )


class Labels(Section):
    """The samples' labels and groups."""

    samples: File | None = setting(
        "A table with a row per sample or subject, joined by name, that gives labels, groups and"
        " covariates. For BIDS, participants.tsv by default.",
        default=None,
    )
    label_column: str | None = setting(
        "The column that gives each sample's class. By default, one called label.", default=None
    )
    group_column: str | None = setting(
        "The column whose samples cross-validation keeps together. By default the subject, or "
        "else a column called group; for one subject's scans, the run.",
        default=None,
    )
    exclude: list[str] = setting("Subjects, runs or curves to leave out, by name.", default=[])


class DatasetSettings(Preprocessing, ScanSettings, Labels, TableSettings, Source):
    """One entry under `datasets`."""
