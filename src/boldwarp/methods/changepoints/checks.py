"""Which way a dataset is read: as frames in time, or as a sequence of curves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats
from boldwarp.data.dataset import Dataset, Layout, Table, Volume
from boldwarp.methods.changepoints.settings import Settings


def resolved(settings: Settings, dataset: Dataset) -> Settings:
    """Return `settings` with a decision in place of each `auto`."""
    if faults := list(problems(dataset, settings)):
        raise InputError("\n".join(faults))
    sequence = settings.sequence if settings.sequence != "auto" else _sequence(dataset)
    frames = sequence == "frames"
    automatic = {
        "sequence": sequence,
        "alternative": "any" if not _names_cusum(settings) else "epidemic" if frames else "amoc",
        "trend": "drift" if frames else "change",
        "basis": "separable" if isinstance(dataset.geometry, Volume) else "ordinary",
    }
    decided: dict[str, Any] = {k: v for k, v in automatic.items() if getattr(settings, k) == "auto"}
    return replace(settings, **decided)


def problems(layout: Layout, settings: Settings) -> Iterator[str]:
    """Yield a message for each setting that does not fit the data."""
    if settings.basis == "separable" and not isinstance(layout.geometry, Volume):
        yield "basis: separable components need volumes; choose ordinary."
    if settings.alternative == "any" and _names_cusum(settings):
        yield (
            "alternative: `statistic` and `calibration` belong to the CUSUM tests; leave them out, "
            "or choose epidemic or amoc."
        )
    if settings.sequence == "curves" and not isinstance(layout.geometry, Table):
        yield "sequence: curves needs a table, but the dataset holds images; choose frames."


def _names_cusum(settings: Settings) -> bool:
    return (settings.statistic, settings.calibration) != ("sum", "auto")


def as_one_sequence(dataset: Dataset) -> Dataset:
    """Return samples of one curve each as one sample of all those curves."""
    if len(dataset.sites) > 1:
        return dataset
    return replace(
        dataset,
        curves=dataset.curves.transpose(1, 0, 2),
        sites=pd.DataFrame({"site": dataset.samples["sample"].to_numpy(), "region": "all"}),
        samples=pd.DataFrame({"sample": dataset.sites["site"].to_numpy()}),
    )


def curve_positions(layout: Layout) -> Floats:
    """The curves' names if they are increasing numbers, such as years; or else 1, 2, 3 and on."""
    numbers = pd.to_numeric(layout.sites["site"], errors="coerce").to_numpy(float)
    return numbers if (np.diff(numbers) > 0).all() else np.arange(1.0, len(numbers) + 1)


def _sequence(dataset: Dataset) -> str:
    """Curves if they are named by years or dates; frames unless they are copies of one shape."""
    table = dataset.geometry
    if not isinstance(table, Table) or table.time_name is None or dataset.quality is not None:
        return "frames"
    curves = as_one_sequence(dataset)
    names = curves.sites["site"].astype(str)
    if len(names) > 1 and names.str.fullmatch(r"(1[5-9]|20)\d\d(-\d\d.*)?").all():
        if not names.is_monotonic_increasing:
            raise InputError(
                "The curves are named by years or dates, but are not in their order; sort them, "
                "or set `sequence` to frames or curves."
            )
        return "curves"
    values = pd.DataFrame(curves.curves[0].T)
    if len(names) >= 30 and (values / values.std()).mean(axis=1).var() > 0.5:
        raise InputError(
            f"The table's {len(names)} curves share one shape, so it could be read in two ways. "
            "Set `sequence: curves` to look for a change from curve to curve, or "
            "`sequence: frames` to look for one along the time axis."
        )
    return "frames"
