"""What a study gives the alignment to go by: a template of its own, and landmarks."""

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset, Layout
from boldwarp.io.tables.cells import read_cells
from boldwarp.methods.register.settings import Settings
from boldwarp.registration.landmarks import check_landmarks
from boldwarp.registration.options import check_template


def landmarks_of(layout: Layout, settings: Settings) -> Floats | None:
    """Return the landmarks (n_samples, n_sites, n_landmarks), as a view of one table's columns."""
    if not settings.landmarks:
        return None
    of_sites = len(layout.samples) == 1 and not settings.channels
    table, kind = (layout.sites, "site") if of_sites else (layout.samples, "sample")
    for name in settings.landmarks:
        if name not in table:
            raise InputError(
                f"landmarks: the {kind}s table has no column {name!r}; {suggestion(name, table)}"
            )
        if not pd.api.types.is_numeric_dtype(table[name]):
            raise InputError(f"landmarks: column {name!r} must hold numbers, in the units of time.")
    values, names = table[settings.landmarks].to_numpy(float), table[kind].tolist()
    marks = check_landmarks(values, "landmarks", len(table), layout.time, names=names)
    shape = (len(layout.samples), len(layout.sites), marks.shape[1])
    return np.broadcast_to(marks if of_sites else marks[:, None], shape)


def reference_of(layout: Layout, settings: Settings) -> tuple[int | None, int | None]:
    """Return the sample, or else the site, that `reference` names."""
    for axis, names in enumerate((layout.samples["sample"], layout.sites["site"])):
        if len(names) > 1 and settings.reference in (known := names.astype(str).tolist()):
            position = known.index(settings.reference)
            return (None, position) if axis else (position, None)
    names = layout.samples["sample"] if len(layout.samples) > 1 else layout.sites["site"]
    raise InputError(
        f"reference: no sample or site is named {settings.reference!r}; "
        f"{suggestion(settings.reference, names)}"
    )


def file_template(layout: Layout, path: str, sites: Ints) -> Floats:
    """Return the template (n_channels, n_times) in `path`, for the channels `sites`."""
    cells = read_cells(path)
    if len(cells.names) < 2:
        raise InputError(f"{path} needs a column of times, and then one of the template's values.")
    columns = [1]
    if len(cells.names) > 2 or len(sites) > 1:
        columns = [cells.column(str(name)) for name in layout.sites["site"].iloc[sites]]
    time = cells.numbers([0], gaps=False)[:, 0]
    try:
        return check_template(cells.numbers(columns).T, time, layout.time, len(sites))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def guides(dataset: Dataset, settings: Settings, rows: Ints) -> dict[str, Floats | None]:
    """Return the template and landmarks for the curves at `rows` (n_curves, n_channels)."""
    if not (settings.landmarks or settings.template or settings.reference):
        return {}
    samples, sites = np.divmod(rows, len(dataset.sites))
    everyones = landmarks_of(dataset, settings)
    marks = None if everyones is None else everyones[samples[:, 0], sites[:, 0]]
    template, targets = (
        None,
        np.array(settings.template_landmarks) if settings.template_landmarks else None,
    )
    if settings.template is not None:
        template = file_template(dataset, settings.template, sites[0])
    elif settings.reference is not None:
        sample, site = reference_of(dataset, settings)
        # A named sample gives each group its own curves; a named site gives all groups its mean.
        own = (samples if site is None else sites)[:, 0] == (sample if site is None else site)
        source = (
            dataset.curves[samples[own], sites[own]] if site is None else dataset.curves[:, [site]]
        )
        mean = pd.DataFrame(source.reshape(len(source), -1)).mean().to_numpy(float)
        try:
            template = check_template(
                mean.reshape(rows.shape[1], -1), None, dataset.time, rows.shape[1]
            )
        except InputError as error:
            raise InputError(f"reference {listed([settings.reference])}: {error}") from None
        if everyones is not None and targets is None:
            targets = (everyones[sample] if site is None else everyones[:, site]).mean(axis=0)
            if np.isnan(targets).any():
                raise InputError(f"reference {listed([settings.reference])} lacks a landmark.")
    return {"template": template, "marks": marks, "targets": targets}
