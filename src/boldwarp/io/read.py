"""One part of a dataset, from the spec that `boldwarp.study.parts` gives it."""

from typing import Any

from boldwarp.data.dataset import Dataset


def read_part(spec: dict[str, Any]) -> Dataset:
    """Read a table of curves, or a subject's runs."""
    # Imported here, so that a study of tables never waits for nibabel.
    if "runs" in spec:
        from boldwarp.io.images.scans import read_scans

        return read_scans(spec)
    from boldwarp.io.tables.curves import read_curves

    return read_curves(spec)
