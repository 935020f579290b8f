"""A first study file for a user's data, with comments on what they may want to change."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from boldwarp.study.drafts import Draft, drafts_for

_HEAD = """\
# A boldwarp study. `boldwarp check {name}` lists any problems; `boldwarp run {name}` runs it.
# Paths are relative to this file. To take up a suggested line, remove its #.
seed: 1
"""
_OTHER_METHODS = {
    "fpca": "the main modes of variation",
    "changepoints": "whether and when the series changes",
    "bayes": "warps with credible bands; slow, so keep to a region",
}
_COMMENT_COLUMN = 44


def draft_study(path: Path | None, destination: Path) -> str:
    """Return the study file `destination` for the data in `path`, or for simulated data."""
    drafts = [_example()] if path is None else drafts_for(Path(os.path.abspath(path.expanduser())))
    drafts = [own for draft in drafts for own in (draft, draft.twin) if own is not None]
    base = destination.absolute().parent
    names = _unique([draft.name[:80] for draft in drafts])
    lines = [_HEAD.format(name=_text(destination.name)), "datasets:"]
    for name, draft in zip(names, drafts, strict=True):
        lines.append(f"  {_text(name)}:")
        lines += [
            _line(4, key, _yaml(value, base), comment, used)
            for key, value, comment, used in draft.lines
        ]
    lines += ["", "analyses:"]
    offers = [
        (name, *offer)
        for name, draft in zip(names, drafts, strict=True)
        for offer in _analyses(draft, offer_more=name == names[-1])
    ]
    titles = [title for _, title, *_ in offers]
    for name, title, settings, comment, used in offers:
        key = _text(title if titles.count(title) == 1 else f"{title}_{name}")
        value = _yaml({"method": title, "dataset": name} | settings, base)
        lines.append(_line(2, key, value, comment, used))
    return "\n".join(lines) + "\n"


def _analyses(draft: Draft, *, offer_more: bool) -> Iterator[tuple[str, dict[str, Any], str, bool]]:
    """Yield each analysis's name, settings and comment, and whether it is in force."""
    yield from ((method, *offer) for method, offer in draft.analyses.items())
    if draft.source == "bold":
        periodic = {"method": "latency", "period": 60}
        yield "cycles", periodic, "delays within a repeating design; seconds per cycle", False
    if draft.classify is not None:
        yield "classify", draft.classify, "predict the labels, cross-validated", True
    if offer_more:
        for method, comment in _OTHER_METHODS.items():
            if method not in draft.analyses:
                yield method, {}, comment, False


def _example() -> Draft:
    draft = Draft("example")
    draft.set("simulate", {"model": "curves"}, "replace this line with one of those below")
    draft.suggest("curves", "curves.csv", "a table: a column of times, and one per curve")
    draft.suggest("bold", "func.nii.gz", "one scan")
    draft.suggest("bids", "derivatives/fmriprep", "a BIDS or fMRIPrep folder")
    draft.suggest("scans", "scans.csv", "a sample sheet, with columns bold, subject and label")
    return draft


def _unique(names: list[str]) -> list[str]:
    folded = [name.casefold() for name in names]
    return [
        name if name and folded.count(name.casefold()) == 1 else f"{name}_{number}"
        for number, name in enumerate(names, 1)
    ]


def _line(indent: int, key: str, value: str, comment: str, used: bool) -> str:
    line = f"{' ' * indent}{'' if used else '# '}{key}: {value}"
    remark = "".join(filter(str.isprintable, comment))
    if not key:
        return f"{' ' * indent}# {remark}"
    return f"{line:<{_COMMENT_COLUMN}}  # {remark}" if comment else line


def _yaml(value: Any, base: Path) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_text(k)}: {_yaml(v, base)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_yaml(item, base) for item in value) + "]"
    if isinstance(value, Path):
        inside = value.is_relative_to(base) and not value.name.startswith("~")
        return _text(str(value.relative_to(base) if inside else value))
    if isinstance(value, str):
        return _text(value)
    return "" if value is None else f"{value:g}" if isinstance(value, float) else json.dumps(value)


def _text(text: str) -> str:
    plain = re.fullmatch(r"[\w./][\w./+-]*", text)
    return text if plain else json.dumps(text, ensure_ascii=False)
