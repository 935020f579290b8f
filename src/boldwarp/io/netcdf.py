"""Plain labelled arrays in and out of a NetCDF-4 group, through h5py alone.

xarray's bookkeeping takes ten times as long as the writing, and a cohort has a thousand small
files. What is not plain, such as dates, is left to xarray.
"""

import json
from typing import Any

import h5py
import numpy as np
import xarray as xr

_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable.{:10d}"
CONTENTS = "boldwarp_arrays"  # the attribute that spares a reader the walk through the dimensions


def is_plain(arrays: xr.Dataset) -> bool:
    """Tell whether `write_group` can write these arrays."""
    variables = arrays.variables
    return all(isinstance(value, str) for value in arrays.attrs.values()) and all(
        variable.dtype.kind in "biufU"
        and not variable.attrs
        and isinstance(name, str)
        and "/" not in name
        and (name not in arrays.sizes or variable.dims == (name,))
        for name, variable in variables.items()
    )


def write_group(group: h5py.Group, arrays: xr.Dataset) -> None:
    """Write `arrays` into an empty group."""
    written = {name: _write(group, str(name), v.values) for name, v in arrays.variables.items()}
    for name, size in arrays.sizes.items():
        if name in written:
            written[name].make_scale(name)
        else:
            written[name] = group.create_dataset(name, (size,), ">f4")
            written[name].make_scale(_BARE_DIMENSION.format(size))
    for name, variable in arrays.variables.items():
        for axis, dimension in enumerate(variable.dims if name not in arrays.sizes else ()):
            h5py.h5ds.attach_scale(written[name].id, written[dimension].id, axis)
    group.attrs.update(arrays.attrs)
    if labels := [str(name) for name in arrays.coords if name not in arrays.sizes]:
        group.attrs["coordinates"] = " ".join(labels)


def contents(arrays: xr.Dataset) -> str:
    """Return the text of the attribute `CONTENTS`."""
    axes = {name: variable.dims for name, variable in arrays.variables.items()}
    return json.dumps({"axes": axes, "coords": list(arrays.coords), "attrs": arrays.attrs})


def read_group(group: h5py.Group) -> xr.Dataset:
    """Return the arrays in a group."""
    if CONTENTS not in group.attrs:
        options: dict[str, Any] = {"decode_times": False, "decode_timedelta": False}
        path = group.file.filename
        arrays = xr.load_dataset(path, engine="h5netcdf", group=group.name, **options)
        arrays.attrs.pop("format_version", None)
        return arrays
    about = json.loads(group.attrs[CONTENTS])
    variables = {name: (axes, read_array(group, name)) for name, axes in about["axes"].items()}
    coords = {name: variables.pop(name) for name in about["coords"]}
    return xr.Dataset(variables, coords, about["attrs"])


def read_array(group: h5py.Group, name: str) -> np.ndarray:
    """Return one variable's values."""
    node = h5py.h5d.open(group.id, name.encode())  # a fifth of the time of `group[name][...]`
    if node.dtype.kind == "O":
        return group[name].asstr()[...].astype(str)
    values = np.empty(node.shape, node.dtype)
    node.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return values.astype(bool) if node.dtype == "i1" and "dtype" in group[name].attrs else values


def _write(group: h5py.Group, name: str, values: np.ndarray) -> h5py.Dataset:
    if values.dtype.kind == "U":
        return group.create_dataset(name, data=values.astype(object), dtype=h5py.string_dtype())
    if values.dtype.kind != "b":
        return group.create_dataset(name, data=values)
    node = group.create_dataset(name, data=values.astype("i1"))
    node.attrs["dtype"] = "bool"  # NetCDF has no such type, and this is how xarray marks it
    return node
