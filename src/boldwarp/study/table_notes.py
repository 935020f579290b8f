"""How a table was read, in the lines that `check` prints and `init` writes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from boldwarp._utils.messages import listed
from boldwarp._utils.names import name_key
from boldwarp.data.dataset import Dataset, Table
from boldwarp.io.tables.cells import NUMBER
from boldwarp.io.tables.companions import read_events
from boldwarp.io.tables.vocabulary import MISSING

_SHAPES = {"columns": "A curve per column", "rows": "A curve per row", "long": "A long table"}


def table_notes(dataset: Dataset) -> list[str]:
    """Return the layout, each column's role, and the first names as they were read."""
    table = dataset.geometry
    assert isinstance(table, Table)
    if table.layout == "rows":
        timed = "times from the columns' names" if table.header else "no header"
    elif names := table.reading.get("time_column"):
        timed = (
            f"times from column{'s' * (len(names) > 1)} {listed(names) if table.time_name else 1}"
        )
    else:
        timed = "no time column"
    gaps = int(np.isnan(dataset.curves).sum())
    notes = [f"{_SHAPES[table.layout]}, {timed}" + f", {gaps:,} gap{'s' * (gaps > 1)}" * (gaps > 0)]
    notes.append(f"Values: {listed(table.reading['value_column'], 10)}")
    if table.time_names and not NUMBER.fullmatch(table.time_names[0]):
        pairs = list(zip(table.time_names, dataset.time, strict=True))
        shown = [f"{typed!r} is {time:g}" for typed, time in pairs[:2] + pairs[-1:]]
        notes.append(f"Times: {shown[0]}, {shown[1]}, ... {shown[2]}")
    for of, frame in (("sample", dataset.samples), ("site", dataset.sites)):
        naming = table.reading[f"{of}_column"]
        derived = {of, "subject", "group", "curve", "label", *naming}
        about = [name.removesuffix("_") for name in frame if name not in derived]
        about = [name for name in about if name != "region" or len(dataset.regions) > 1]
        if len(frame) > 1 or naming:
            note = f"{of.title()}s: {listed(frame[of], 3)}"
            note += f", named by {listed(naming)}" * bool(naming)
            notes.append(note + f"; described by {listed(about, 30)}" * bool(about))
        for name, column in frame.select_dtypes(exclude="number").items():
            if words := set(column.dropna().unique()).intersection(MISSING):
                fix = "if it marks a gap, list it under `missing`"
                notes.append(f"{listed(words)} in {name!r} is read as a name; {fix}")
    if "group" in dataset.samples and dataset.samples["group"].duplicated().any():
        notes.append(f"Repeated measures: {dataset.samples['group'].nunique():,} groups")
    return notes


def event_notes(paths: Iterable[str]) -> list[str]:
    """Return how many events of each type the files hold, and which of them cannot be used."""
    if not (tables := [read_events(path, "", untimed=True) for path in dict.fromkeys(paths)]):
        return []
    events = pd.concat([table[["onset", "trial_type"]] for table in tables])
    counts = events.dropna()["trial_type"].value_counts(sort=False)
    shown = [f"{kind} ({count:,})" for kind, count in counts.head(20).items()]
    shown += [f"{len(counts) - 20:,} more types"] if len(counts) > 20 else []
    shown += [f"{n:,} without {name}" for name, n in events.isna().sum().items() if n]
    notes = [f"Events: {', '.join(shown) or 'none'}"]
    if len(alike := counts.index[counts.index.map(name_key).duplicated(keep=False)]):
        notes.append(f"Note: the trial types {listed(alike, 10)} look alike, but are kept apart")
    return notes
