"""Which curves share a template, and whether the settings fit them."""

from collections.abc import Iterator

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Ints
from boldwarp.data.dataset import Layout
from boldwarp.latency.runs import LEAST_TIMES
from boldwarp.methods.register.settings import Settings
from boldwarp.registration.options import Options, check_options


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    if len(layout.time) < 2 or len(layout.samples) * len(layout.sites) < 2:
        yield "register needs two or more curves, each of two or more time points."
        return
    if all(len(rows) < 2 for rows in template_members(layout, settings.templates).values()):
        yield (
            f"templates: {settings.templates} leaves each curve on its own, with nothing to "
            "align to; use `templates: common`."
        )
    try:
        check_options(options_for(layout, settings, None), layout.time)
    except InputError as error:
        yield str(error)


def is_scan(layout: Layout, settings: Settings) -> bool:
    """Tell whether the curves are fMRI, of which only those that respond are to be aligned."""
    return (
        layout.modality == "bold"
        and settings.templates != "site"
        and len(layout.time) >= LEAST_TIMES
    )


def options_for(layout: Layout, settings: Settings, n_jobs: int | None) -> Options:
    alignment = settings.alignment(layout.modality)
    return Options(**alignment, center=settings.center, solver=settings.solver, n_jobs=n_jobs)


def template_members(layout: Layout, templates: str) -> dict[str, Ints]:
    """Each template's curves, as rows of the curves flattened over samples and sites."""
    rows = np.arange(len(layout.samples) * len(layout.sites)).reshape(len(layout.samples), -1)
    if templates == "common":
        return {"all": rows.ravel()}
    if templates == "site":
        return dict(zip(map(str, layout.sites["site"]), rows.T, strict=True))
    return {name: rows[:, sites].ravel() for name, sites in layout.regions.items()}
