"""Which of the columns about a table's curves name their samples, and which their sites."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.names import first_repeat
from boldwarp._utils.validation import Ints
from boldwarp.io.tables.cells import Cells
from boldwarp.io.tables.sheets import REGION_COLUMNS


@dataclass(frozen=True)
class Members:
    """The samples or the sites: their names, the columns that gave them, and each curve's."""

    names: list[str]
    columns: list[int]
    of_curve: Ints

    @property
    def first(self) -> Ints:
        """The first curve of each."""
        return np.unique(self.of_curve, return_index=True)[1]


def name_curves(about: Cells, settings: dict[str, Any], only_site: str) -> tuple[Members, Members]:
    """Return the samples and the sites. Repeats of a sample that no column names are numbered."""
    sample_columns, site_columns = _naming_columns(about, settings)
    curve = _combined(about, sample_columns + site_columns)
    turn = np.zeros(len(about), int)
    if (row := first_repeat(curve)) is not None:
        if sample_columns + site_columns and (
            not sample_columns or np.median(np.bincount(curve)) < 2
        ):
            name = " ".join(about.text[row, sample_columns + site_columns])
            raise InputError(
                f"{about.path}, line {about.lines[row]}: a second curve is called {name!r}; rename "
                "it, or list what tells curves apart under `sample_column` or `site_column`."
            )
        turn = pd.Series(curve).groupby(curve).cumcount().to_numpy() + 1
    if not (sample_columns or site_columns or _are_samples(about, [], settings)):
        return _members(about, [], 0 * turn, "all"), _members(about, [], turn, only_site)
    return _members(about, sample_columns, turn, "all"), _members(
        about, site_columns, 0 * turn, only_site
    )


def _naming_columns(about: Cells, settings: dict[str, Any]) -> tuple[list[int], list[int]]:
    samples, sites = (
        [about.column(name) for name in settings[key] or ()]
        for key in ("sample_column", "site_column")
    )
    asked, label = bool(samples), about.find(settings["label_column"] or "label")

    def hinted(*hints: str | None) -> list[int]:
        return [
            c for c, hint in enumerate(about.hints) if hint in hints and c not in samples + sites
        ]

    def splits(column: int) -> bool:
        return bool(
            _combined(about, [*samples, *sites, column]).max()
            > _combined(about, samples + sites).max()
        )

    samples = samples or hinted("subject")[:1]
    for column in hinted("site") + [
        c for c in hinted("place") if samples and c == about.find(*REGION_COLUMNS)
    ]:
        # A hospital's site describes its subjects; an electrode's tells their curves apart.
        if not sites and (not samples or splits(column) or len(about.distinct(column)[0]) == 1):
            sites = [column]
    apart = [
        c
        for c in hinted("id")
        + [c for c in hinted(None, "time", "index") if not about.has_numbers(c)]
        if len(about.distinct(c)[0]) == len(about)
    ]
    if not samples and not sites and apart:
        return (apart[:1], []) if _are_samples(about, apart[:1], settings) else ([], apart[:1])
    samples = samples or [c for c in hinted("id")[:1] if splits(c)]
    for column in hinted("repeat", "time") if samples or sites else ():
        samples += [column] if column != label and splits(column) else []
    # A name that repeats here and there is a slip; names that mostly repeat are a design.
    named = bool(samples or sites)
    if not named or np.median(np.bincount(_combined(about, samples + sites))) >= 2:
        for column in hinted(None, "id", "subject", "site", "repeat", "time", "place", "index"):
            if (
                splits(column)
                and all(about.typed(column))
                and not (about.loose_numbers(column) % 1 > 0).any()
            ):
                is_site = about.hints[column] == "site" or (
                    asked
                    and not settings["site_column"]
                    and column != label
                    and not about.has_numbers(column)
                )
                (sites if is_site and samples else samples).append(column)
    if not named:
        samples = (
            samples
            if samples and _combined(about, samples).max() + 1 == len(about) and samples != [label]
            else []
        )
        return (samples, []) if _are_samples(about, samples, settings) else ([], samples)
    labelled = settings["samples"] or settings["label_column"]
    if labelled and not (samples or settings["site_column"] or settings["sites"]):
        return sites, []
    return samples if asked else sorted(samples), sites


def _are_samples(about: Cells, naming: list[int], settings: dict[str, Any]) -> bool:
    """Curves of no stated kind are sites, unless they have labels or covariates and no places."""
    placed = "place" in about.hints or {"x", "y"} <= set(map(str.casefold, about.names))
    described = any(hint != "index" for c, hint in enumerate(about.hints) if c not in naming)
    if settings["sites"] or settings["region_column"] not in ("auto", None):
        return False
    return bool(
        settings["samples"]
        or settings["label_column"]
        or about.find("label") is not None
        or (described and not placed)
    )


def _combined(about: Cells, columns: list[int]) -> Ints:
    """Number the rows' combinations of values in `columns`."""
    codes = np.zeros(len(about), int)
    for column in columns:
        codes = pd.factorize(codes * len(about) + about.distinct(column)[1])[0]
    return codes


def _members(about: Cells, columns: list[int], turn: Ints, only: str) -> Members:
    members = Members(
        [only], columns, pd.factorize(_combined(about, columns) * (len(about) + 1) + turn)[0]
    )
    first = about.rows(members.first)
    parts = [
        first.words(c, gaps=False) if about.names == ["curve"] else first.labels(c) for c in columns
    ]
    parts += [turn[members.first].astype(str).tolist()] if turn.any() else []
    names = list(map(" ".join, zip(*parts, strict=True))) or [only]
    if (position := first_repeat(names)) is not None:
        raise InputError(f"{about.path}: {names[position]!r} names two curves.")
    return replace(members, names=names)
