"""One part of a dataset, from the spec that `boldwarp.study.parts` gives it."""

from dataclasses import replace
from typing import Any

from boldwarp.data.dataset import Dataset


def read_part(spec: dict[str, Any]) -> Dataset:
    """Read a table of curves, or a subject's runs."""
    # Imported here, so that a study of tables never waits for nibabel.
    if "runs" in spec:
        from boldwarp.io.images.scans import read_scans

        return read_scans(spec)
    from boldwarp.io.tables.curves import read_curves

    return with_modality(read_curves(spec), spec["modality"], spec["tr"])


def with_modality(table: Dataset, modality: Any, tr: float | None) -> Dataset:
    """Return a table of curves with its `modality`; under auto, a TR marks it as fMRI."""
    if modality == "auto":
        modality = "bold" if tr else "other"
    return replace(table, modality=modality)
