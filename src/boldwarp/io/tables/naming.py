"""Which of the columns about a table's curves name their samples, and which their sites."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.names import first_repeat
from boldwarp._utils.validation import Ints
from boldwarp.io.tables.cells import Cells, first_rows
from boldwarp.io.tables.sheets import REGION_COLUMNS

Settings = dict[str, Any]


@dataclass(frozen=True)
class Members:
    """The samples or the sites: their names and naming columns, each curve's, and their first."""

    names: list[str]
    columns: list[int]
    of_curve: Ints
    first: Ints


def name_curves(about: Cells, settings: Settings, only_site: str) -> tuple[Members, Members]:
    """Return the samples and the sites. Curves that no column tells apart are numbered."""
    samples, sites = _naming_columns(about, settings)
    curve, turns = _combined(about, samples + sites), np.zeros((2, len(about)), int)
    if (row := first_repeat(curve)) is not None:
        if (sites and not samples) or (samples and not _mostly_repeat(curve)):
            name = " ".join(about.text[row, samples + sites])
            raise InputError(
                f"{about.path}, line {about.lines[row]}: a second curve is called {name!r}; rename "
                "it, or list what tells curves apart under `sample_column` or `site_column`."
            )
        numbered = 0 if samples or _are_samples(about, [], settings) else 1
        turns[numbered] = pd.Series(curve).groupby(curve).cumcount() + 1
    return _members(about, samples, turns[0], "all"), _members(about, sites, turns[1], only_site)


def _naming_columns(about: Cells, settings: Settings) -> tuple[list[int], list[int]]:
    """The given columns and, in the order of their claim, those that tell more curves apart."""
    samples = [about.column(name) for name in settings["sample_column"] or ()]
    sites = [about.column(name) for name in settings["site_column"] or ()]
    asked, label = bool(samples), about.find(settings["label_column"] or "label")
    is_stated = bool(samples or sites or {"subject", "site"} & set(about.hints))
    ranks = {c: _rank(about, c, label) for c in range(len(about.names)) if c not in samples + sites}
    for c in sorted(ranks, key=ranks.__getitem__):
        hint, curve, named = about.hints[c], _combined(about, samples + sites), samples + sites
        splits = _combined(about, [*named, c]).max() > curve.max()
        # A hospital's site describes its subjects, but an electrode's tells their curves apart.
        if ranks[c] == 1 and not sites and (splits or not samples or not about[c].codes.any()):
            sites.append(c)
        elif hint == "subject" and not samples:
            samples.append(c)
        elif splits and (ranks[c] < 4 or (about[c].is_whole and _mostly_repeat(curve))):
            is_part = asked and ranks[c] == 4 and c != label and not about.numeric[c]
            is_site = hint == "site" or (is_part and not settings["site_column"])
            (sites if is_site else samples).append(c)
    samples = samples if asked else sorted(samples)
    if is_stated:
        labelled = settings["samples"] or settings["label_column"]
        stay = samples or settings["site_column"] or settings["sites"] or not labelled
        return (samples, sites) if stay else (sites, [])
    if any(about.hints[c] == "id" and about[c].repeats for c in samples):
        return samples, []  # repeated measures
    samples = samples if _combined(about, samples).max() + 1 == len(about) else []
    samples = samples or [c for c in ranks if ranks[c] == 2][:1]  # a single curve
    return (samples, []) if _are_samples(about, samples, settings) else ([], samples)


def _rank(about: Cells, c: int, label: int | None) -> int:
    hint, has_subjects = about.hints[c], "subject" in about.hints
    if hint == "site" or (has_subjects and about.keys[c] in REGION_COLUMNS):
        return 1
    if c != label and (hint == "id" or not (has_subjects or about.numeric[c] or about[c].repeats)):
        return 2
    return (
        4 if c == label else {"subject": 0, "repeat": 3, "time": 3, "index": 5}.get(hint or "", 4)
    )


def _are_samples(about: Cells, naming: list[int], settings: Settings) -> bool:
    """Curves of no stated kind are sites, unless they have labels, or covariates and no places."""
    if settings["sites"] or settings["region_column"] not in ("auto", None):
        return False
    labelled = settings["samples"] or settings["label_column"] or "label" in about.keys
    placed = "place" in about.hints or any(set(axes) <= set(about.keys) for axes in ("xy", "ijk"))
    return bool(labelled or (not placed and set(about.without(naming).hints) - {"index"}))


def _mostly_repeat(codes: Ints) -> bool:
    """A name that repeats here and there is a slip; names that mostly repeat are a design."""
    return bool(np.median(np.bincount(codes)) >= 2)


def _combined(about: Cells, columns: list[int]) -> Ints:
    """Number the rows' combinations of values in `columns`."""
    codes = np.zeros(len(about), int)
    for column in columns:
        codes = pd.factorize(codes * len(about) + about[column].codes)[0]
    return codes


def _members(about: Cells, columns: list[int], turn: Ints, only: str) -> Members:
    of_curve = pd.factorize(_combined(about, columns) * (len(about) + 1) + turn)[0]
    own = about.rows(first := first_rows(of_curve))
    parts = [own.typed(c) if about.names == ["curve"] else own.labels(c) for c in columns]
    parts += [turn[first].astype(str).tolist()] if turn.any() else []
    names = list(map(" ".join, zip(*parts, strict=True))) or [only]
    if (position := first_repeat(names)) is not None:
        raise InputError(f"{about.path}: {names[position]!r} names two curves.")
    return Members(names, columns, of_curve, first)
