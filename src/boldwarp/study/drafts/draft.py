"""A dataset's drafted lines, and the offers that tables and scans share."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from boldwarp._utils.settings import schema_of
from boldwarp.study.parts import find_parts
from boldwarp.study.schema import Resolver
from boldwarp.study.settings import DatasetSettings

FILL_IN = "FILL IN"
IMAGES = (".nii", ".nii.gz", ".gii", ".mgz", ".mgh", ".head", ".hdr")

_MOST_CLASSES = 12
_FEWEST, _FOLDS = 3, 5  # samples in a class: to classify it at all, and with the default folds


@dataclass
class Draft:
    """A dataset's lines: key, value, comment and whether it is in force or only suggested.

    If the samples have labels, `classify` holds the settings that classifying them needs.
    `analyses` holds each other method's settings and comment, and whether it is in force.
    """

    name: str
    lines: list[tuple[str, Any, str, bool]] = field(default_factory=list)
    classify: dict[str, Any] | None = None
    analyses: dict[str, tuple[dict[str, Any], str, bool]] = field(
        default_factory=lambda: {"register": ({}, "align the curves in time", True)}
    )
    # The same data read in another way, where the analyses cannot share one dataset.
    twin: "Draft | None" = None

    @property
    def source(self) -> str:
        """The key that says where the data come from."""
        return self.lines[0][0]

    def set(self, key: str, value: Any, comment: str = "") -> None:
        """Add a setting."""
        self.lines.append((key, value, comment, True))

    def suggest(self, key: str, value: Any, comment: str) -> None:
        """Add a setting that is commented out."""
        self.lines.append((key, value, comment, False))

    def remark(self, comment: str) -> None:
        """Add a line that is only a comment."""
        self.lines.append(("", None, comment, False))

    def has(self, key: str) -> bool:
        """Tell whether a setting is in force."""
        return any(own == key and used for own, _, _, used in self.lines)

    def specs(self, **more: Any) -> list[dict[str, Any]]:
        """Return the parts' specs under the settings so far and `more`."""
        given = {key: value for key, value, _, used in self.lines if used} | more
        typed = {key: str(v) if isinstance(v, Path) else v for key, v in given.items()}
        settings = Resolver(Path.cwd()).resolve(typed, schema_of(DatasetSettings), "")
        return [part.spec for part in find_parts(settings).values()]


def offer_labels(draft: Draft, samples: pd.DataFrame) -> None:
    """Offer the columns that could be classes; one called so, or a table's only one, is taken."""
    is_called = re.compile("label|class|group|treat|diagn|cond|^case$|status", re.I).search
    counts = {name: samples[name].value_counts(dropna=False) for name in samples}
    options = [
        name
        for name, sizes in counts.items()
        if samples[name].dtype.kind == "O" or is_called(name)
        if 2 <= len(sizes) <= _MOST_CLASSES and sizes.min() >= _FEWEST and not sizes.index.hasnans
        if name not in ("group", "subject")
    ]
    called = list(filter(is_called, options))
    if not options:
        return
    first, names = (called or options)[0], [name.removesuffix("_") for name in options]
    comment = f"each sample's class; one of {', '.join(names)}"
    is_sure = called or (draft.source == "curves" and len(options) == 1)
    (draft.set if is_sure else draft.suggest)("label_column", first.removesuffix("_"), comment)
    if called:
        offer_classes(draft, counts[first])


def offer_classes(draft: Draft, counts: pd.Series) -> None:
    """Offer to classify, if each class has enough samples."""
    kinds, fewest = sorted(map(str, counts.index)), int(counts.min())
    if len(kinds) > 1 and fewest >= _FEWEST:
        draft.classify = {"folds": fewest} if fewest < _FOLDS else {}
    if len(kinds) > 2:
        draft.suggest("classes", kinds[:2], f"keep only some of {', '.join(kinds)}")


def files_in(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """Return the visible files in `folder` with one of `endings`."""
    found = (path for path in folder.iterdir() if path.is_file() and path.name[0] not in ".~")
    return sorted(path for path in found if ends(path, endings))


def ends(path: Path, endings: tuple[str, ...]) -> bool:
    """Tell whether a name has one of `endings`, in any letter case."""
    return path.name.casefold().endswith(endings)
