"""The fits of one part of a dataset, held as one result so that a job can store them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result


def stacked(fits: dict[str, Result], part: Dataset) -> Result:
    """Return `fits` as one result: a map has a row for each, and a table names them in `fit`."""
    left_out = [f"{name} ({reason})" for name, reason in part.left_out]
    blank, places = np.full(len(part.sites), np.nan), pd.Index(part.samples["sample"])
    about, maps = {}, dict.fromkeys(key for fit in fits.values() for key in fit.maps)
    tables: dict[str, list[pd.DataFrame]] = {}
    curves: dict[str, Floats] = {}
    for name, fit in fits.items():
        assert fit.layout is not None
        rows = places.get_indexer(fit.layout.samples["sample"])
        about[name] = {"summary": fit.summary, "rows": rows.tolist(), "maps": list(fit.maps)}
        for key, table in fit.tables.items():
            tables.setdefault(key, []).append(table.assign(fit=name))
        for key, values in fit.curves.items():
            if key not in curves:
                curves[key] = np.empty_like(part.curves)
            curves[key][rows] = values
    return Result(
        summary={"fits": about, "left_out": left_out},
        maps={key: np.array([fit.maps.get(key, blank) for fit in fits.values()]) for key in maps},
        tables={key: pd.concat(pieces, ignore_index=True) for key, pieces in tables.items()},
        curves=curves,
        layout=part.without_curves() if fits else None,
    )


def each_fit(part: Result) -> Iterator[tuple[str, Result]]:
    """Undo `stacked`."""
    for i, (name, about) in enumerate(part.summary["fits"].items()):
        assert part.layout is not None
        rows, offsets = about["rows"], part.layout.offsets
        samples = part.layout.samples.iloc[rows].reset_index(drop=True)
        tables = {key: table[table["fit"] == name] for key, table in part.tables.items()}
        fit = Result(
            summary=about["summary"],
            maps={key: part.maps[key][i] for key in about["maps"]},
            tables={
                k: t.drop(columns="fit").reset_index(drop=True) for k, t in tables.items() if len(t)
            },
            curves={key: values[rows] for key, values in part.curves.items()},
            layout=replace(
                part.layout, samples=samples, offsets=None if offsets is None else offsets[rows]
            ),
        )
        yield name, fit
