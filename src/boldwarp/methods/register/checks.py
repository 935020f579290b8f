"""Which curves share a template, and whether the settings fit them."""

from collections.abc import Iterator

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Ints
from boldwarp.data.dataset import Layout
from boldwarp.latency.runs import LEAST_TIMES
from boldwarp.methods.observations import MOST_CHANNELS
from boldwarp.methods.register.guides import landmarks_of, reference_of
from boldwarp.methods.register.settings import Settings
from boldwarp.registration.landmarks import check_landmarks
from boldwarp.registration.options import Options, Plan, check_options


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    n_curves = len(layout.samples) * (1 if settings.channels else len(layout.sites))
    if len(layout.time) < 2 or n_curves + (settings.template is not None) < 2:
        what = "samples, since `channels` makes each one curve" if settings.channels else "curves"
        yield f"register needs two or more {what}, each of two or more time points."
        return
    yield from _clashes(layout, settings)
    members = template_members(layout, settings)
    if all(len(rows) < 2 for rows in members.values()) and not _is_given(settings):
        yield (
            f"templates: {settings.templates} leaves each curve on its own, with nothing to "
            "align to; use `templates: common`."
        )
    try:
        plan_for(layout, settings)
        landmarks_of(layout, settings)
        if settings.template_landmarks:
            check_landmarks(settings.template_landmarks, "template_landmarks", 1, layout.time)
        if settings.reference and reference_of(layout, settings)[0] is None and settings.channels:
            yield "reference: with `channels`, name a sample rather than a site."
    except InputError as error:
        yield str(error)


def _clashes(layout: Layout, settings: Settings) -> Iterator[str]:
    if settings.template and settings.reference:
        yield "Curves are aligned to `template` or to `reference`; keep one."
    if settings.channels and settings.templates == "site":
        yield "With `channels`, sites share a warp, so `templates: site` has no meaning; drop it."
    if settings.channels and len(layout.sites) > MOST_CHANNELS:
        yield (
            f"{len(layout.sites):,} sites are past the limit of {MOST_CHANNELS} channels; "
            "set the dataset's `average_regions`."
        )
    n_marks, n_targets = len(settings.landmarks), len(settings.template_landmarks)
    if n_marks != n_targets and (n_targets or settings.template):
        yield (
            f"There are {n_marks} `landmarks` but {n_targets} `template_landmarks`; give the "
            "template's time for each."
        )


def _is_given(settings: Settings) -> bool:
    return bool(settings.template or settings.reference)


def is_scan(layout: Layout, settings: Settings) -> bool:
    """Tell whether the curves are fMRI, of which only those that respond are to be aligned."""
    return (
        layout.modality == "bold"
        and settings.templates != "site"
        and not (settings.channels or settings.landmarks or _is_given(settings))
        and len(layout.time) >= LEAST_TIMES
    )


def plan_for(layout: Layout, settings: Settings, n_jobs: int | None = None) -> Plan:
    """Return the checked settings of the alignment."""
    own = {name: getattr(settings, name) for name in ("center", "warping", "ends", "solver")}
    options = Options(**settings.alignment(layout.modality), **own, n_jobs=n_jobs)
    return check_options(options, layout.time, bool(settings.landmarks))


def template_members(layout: Layout, settings: Settings) -> dict[str, Ints]:
    """Each template's curves, as rows of the curves flattened over samples and sites.

    With `channels`, they have a column for each.
    """
    rows = np.arange(len(layout.samples) * len(layout.sites)).reshape(len(layout.samples), -1)
    if settings.templates == "site":
        return dict(zip(map(str, layout.sites["site"]), rows.T, strict=True))
    regions = {"all": slice(None)} if settings.templates == "common" else layout.regions
    blocks: dict[str, Ints] = {name: rows[:, sites] for name, sites in regions.items()}
    return blocks if settings.channels else {name: x.ravel() for name, x in blocks.items()}
