"""A result as the files that users open: tables, maps in the input's space, and summary.json."""

from pathlib import Path
from typing import Any

import numpy as np

from boldwarp._utils.files import file_name, write_text
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Layout, Surface, Table
from boldwarp.data.result import Result
from boldwarp.io.store import FORMAT_VERSION, to_json
from boldwarp.io.tables.frames import write_curves, write_table


def write_outputs(result: Result, folder: Path) -> list[Path]:
    """Write every table, map and set of curves of `result` into `folder`, and list the files."""
    files = []
    for name, table in result.tables.items():
        files += write_table(table, folder / f"{file_name(name)}.csv")
    if (layout := result.layout) is None:
        return files
    if isinstance(layout.geometry, Table):
        for name, values in result.curves.items():
            files += write_curves(values, layout, folder / name)
        if result.maps:
            files += write_table(layout.sites.assign(**_columns(result.maps)), folder / "maps.csv")
        return files
    for name, values in result.maps.items():
        files += _write_image(values, layout, folder / file_name(name))
    step = float(np.median(np.diff(layout.time))) if result.curves else None
    for name, values in result.curves.items():
        for sample, series in zip(layout.samples["sample"], values, strict=True):
            stem = folder / name if len(values) == 1 else folder / name / file_name(str(sample))
            files += _write_image(series.T, layout, stem, step)
    return files


def write_derivative(result: Result, folder: Path) -> list[Path]:
    """Write the maps of BIDS input as a BIDS derivative too, in `folder`/bids."""
    if result.layout is None or result.layout.entities is None or not result.maps:
        return []
    from boldwarp.io.images import derivatives

    entities = derivatives.entities_of(result.layout)
    files = derivatives.write_maps(result, folder / "bids", result.settings, entities)
    return files + derivatives.write_description(folder / "bids")


def write_sample_derivative(
    own: Result, sample: str, whole: Result, settings: dict[str, Any], folder: Path
) -> None:
    """Add one subject's or run's maps to the derivative, unless they stand for the `whole`."""
    if own.layout is None or own.layout.entities is None:
        return
    from boldwarp.io.images import derivatives

    entities = derivatives.entities_of(own.layout, sample)
    if not (whole.layout and whole.maps and entities == derivatives.entities_of(whole.layout)):
        derivatives.write_maps(own, folder / "bids", settings, entities)


def write_summary(
    result: Result,
    settings: dict[str, Any],
    seed: int | None,
    files: list[Path],
    path: Path,
    **more: Any,
) -> None:
    """Write the headline numbers, the text for the report and how the result was made."""
    about = {
        "format_version": FORMAT_VERSION,
        "method": settings["method"],
        "findings": result.findings,
        "warnings": result.warnings,
    }
    provenance = {
        "methods": result.methods,
        "references": result.references,
        "settings": settings,
        "seed": seed,
        "files": [file.relative_to(path.parent).as_posix() for file in files],
    } | more
    if clashes := result.summary.keys() & (about | provenance).keys():
        raise ValueError(f"summary.json keeps {sorted(clashes)} for itself.")
    write_text(path, to_json(about | result.summary | provenance, indent=2) + "\n")


def _columns(maps: dict[str, Floats]) -> dict[str, Floats]:
    columns: dict[str, Floats] = {}
    for name, values in maps.items():
        stacked = {f"{name}_{k}": row for k, row in enumerate(values, 1)} if values.ndim > 1 else {}
        columns |= stacked or {name: values}
    return columns


def _write_image(
    values: Floats, layout: Layout, stem: Path, time_step: float | None = None
) -> list[Path]:
    # Imported here, so that a study of tables never waits for nibabel.
    if isinstance(layout.geometry, Surface):
        from boldwarp.io.images.surfaces import write_surface

        return write_surface(values, layout, stem, time_step)
    from boldwarp.io.images.volumes import write_volume

    return write_volume(values, layout, stem, time_step)
