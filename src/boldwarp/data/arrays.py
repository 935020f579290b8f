"""Curves held in Python as a dataset."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.inputs import checked_axis, time_dimension, unpacked
from boldwarp._utils.limits import check_limit
from boldwarp._utils.validation import as_floats
from boldwarp.data.dataset import Dataset


def from_curves(curves: Any, time: Any = None, sites: Any = None, samples: Any = None) -> Dataset:
    """Return curves with time last as a dataset; `bw.as_dataset` describes the arguments.

    >>> from_curves(np.zeros((2, 3, 4)), samples={"label": ["a", "b"]}).samples.to_dict("list")
    {'sample': [0, 1], 'label': ['a', 'b']}
    """
    given, axis = unpacked(curves, time, "curves")
    if not 1 <= (ndim := np.ndim(given)) <= 3:
        raise InputError(
            f"curves has shape {np.shape(given)}; give (n_curves, n_times), or (n_samples, "
            "n_sites, n_times). For an image, use bw.read(bold=PATH)."
        )
    single = getattr(given, "dtype", None) == np.float32
    values = as_floats(given, "curves", ndim, allow_nan=True, dtype=np.float32 if single else float)
    axis = checked_axis(axis, values, "curves")
    own: list[Any] = [*_own_labels(curves), None, None]
    if ndim == 2 and samples is not None and len(_table(samples, "sample")) > 1:
        values = values[:, None]
    elif ndim < 3:
        values, own = values.reshape(1, -1, values.shape[-1]), [None, own[0]]
    for what, size in zip(("samples", "sites", "points per curve"), values.shape, strict=True):
        check_limit(what, size, "curves")
    site_table = _described(sites, own[1], "site", values.shape[1])
    label = "time" if axis.unit is None else f"time ({axis.unit})"
    return Dataset(
        curves=np.ascontiguousarray(values[..., :: axis.sign]),
        time=axis.time[:: axis.sign].copy(),
        sites=site_table if "region" in site_table else site_table.assign(region="all"),
        samples=_described(samples, own[0], "sample", len(values)),
        time_label=f"days since {axis.origin}" if axis.origin else label,
        time_unit=axis.unit,
        time_origin=axis.origin,
    )


def _own_labels(curves: Any) -> list[pd.DataFrame]:
    """What a DataFrame's index, or a DataArray's coordinates, say of each axis but time."""
    if isinstance(curves, pd.DataFrame):
        return [pd.DataFrame(index=curves.index)]
    if not hasattr(curves, "dims"):
        return []
    tables = []
    for dim in (dim for dim in curves.dims if dim != time_dimension(curves)):
        columns = {k: v.values for k, v in curves.coords.items() if v.dims == (dim,) and k != dim}
        index = curves.indexes.get(dim, pd.RangeIndex(curves.sizes[dim]))
        tables.append(pd.DataFrame(columns, index=index))
    return tables


def _table(given: Any, key: str) -> pd.DataFrame:
    """A flat list holds names; if it repeats itself, the samples' labels or the sites' regions."""
    if isinstance(given, pd.DataFrame | Mapping):
        try:
            return pd.DataFrame(given)
        except ValueError as error:
            raise InputError(f"{key}s needs columns of equal length: {error}.") from None
    column = pd.Series(given)
    if isinstance(column.name, str):
        return column.to_frame()
    return column.to_frame(key if column.is_unique else {"sample": "label", "site": "region"}[key])


def _described(given: Any, own: pd.DataFrame | None, key: str, size: int) -> pd.DataFrame:
    """The table of sites or samples, with their unique names in the first column, `key`."""
    table = pd.DataFrame(index=range(size)) if own is None else own
    if given is not None:
        table = _joined(table, _table(given, key), key)
    if isinstance(table.index, pd.MultiIndex):
        names = [" ".join(map(str, parts)) for parts in table.index]
        table = table.reset_index().set_axis(names)
    names = table[key].to_numpy() if key in table else table.index
    if (repeated := pd.Index(names).duplicated()).any():
        raise InputError(f"The {key} {names[repeated.argmax()]!r} is named twice; rename one.")
    others = table.drop(columns=key, errors="ignore").reset_index(drop=True)
    return pd.concat([pd.DataFrame({key: names}), others], axis=1)


def _joined(own: pd.DataFrame, given: pd.DataFrame, key: str) -> pd.DataFrame:
    """Rows are matched by name where both the curves and the table have names, else in order."""
    named = not own.index.equals(pd.RangeIndex(len(own)))
    names = pd.Index(given[key]) if key in given and given.shape[1] > 1 else given.index
    if named and not names.equals(pd.RangeIndex(len(given))) and not names.equals(own.index):
        if not names.is_unique or (absent := own.index.difference(names)).size:
            fault = f"has no row for {absent[0]!r}" if names.is_unique else "names a row twice"
            raise InputError(f"{key}s {fault}; it needs one for each of the curves' {key}s.")
        given = given.iloc[names.get_indexer(own.index)]
    elif len(given) != len(own):
        raise InputError(f"{key}s has {len(given)} rows, but curves has {len(own)} {key}s.")
    index = own.index if named or not given.index.is_unique else given.index
    columns = {name: table[name].array for table in (own, given) for name in table}
    return pd.DataFrame(columns, index=index)
