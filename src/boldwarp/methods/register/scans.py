"""`register` on fMRI, where most curves are noise: the latency model finds those that respond."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from boldwarp._utils.errors import InputError
from boldwarp._utils.seeds import derive_seed
from boldwarp._utils.validation import Floats, Ints
from boldwarp.data.dataset import Dataset
from boldwarp.latency.estimator import LatencyModel
from boldwarp.latency.responses import Responses, strongest_responses
from boldwarp.methods.latency.checks import fitted_together
from boldwarp.methods.latency.model import model_of
from boldwarp.methods.neighbours import regional_graph
from boldwarp.methods.register.settings import Settings
from boldwarp.registration.groups import Group
from boldwarp.registration.lagged import register_lagged
from boldwarp.registration.options import Plan


@dataclass(frozen=True)
class Scan:
    """The responses of all curves, flattened over samples and sites.

    `unused_events` says why the dataset's events could not serve, if they could not.
    """

    found: Responses
    unused_events: str | None = None

    def split(self, members: dict[str, Ints]) -> dict[str, Ints]:
        """Split each group by its responses. Curves that follow none stay with the commonest."""
        groups = {}
        for name, rows in members.items():
            followed = self.found.followed[rows]
            commonest = np.bincount(followed[followed >= 0], minlength=1).argmax()
            followed = np.where(followed < 0, commonest, followed)
            for response in (present := np.unique(followed)):
                own = self.found.names[response]
                title = (
                    name if len(present) == 1 else own if len(members) == 1 else f"{name}, {own}"
                )
                groups[title] = rows[followed == response]
        return groups

    def register(self, curves: Floats, rows: Ints, plan: Plan, seed: int) -> Group:
        """Register the `curves` of these `rows`. Delays keep the zero that all groups share."""
        found, delay = self.found, self.found.delay[rows]
        # A learned response has no drift to speak of, and removing one would take some of it.
        n_drifts = found.n_drifts if found.reference == "events" else 0
        group = register_lagged(curves, delay, found.sign[rows], n_drifts, plan, seed)
        timing = {"delay": delay, "delay_error": found.delay_error[rows]}
        timing["responsive"] = np.isfinite(delay).astype(delay.dtype)
        return replace(group, measures={k: v[:, None] for k, v in timing.items()} | group.measures)

    def response_map(self, n_sites: int) -> Floats:
        """Return which response each site follows, from 1, where it is surest; 0 for none."""
        surest = (
            np.nan_to_num(self.found.delay_error, nan=np.inf).reshape(-1, n_sites).argmin(axis=0)
        )
        return 1.0 + self.found.followed.reshape(-1, n_sites)[surest, np.arange(n_sites)]


def time_scan(dataset: Dataset, settings: Settings, plan: Plan, seed: int) -> Scan:
    """Find the responses: of each subject's runs, or of all curves if they share one clock."""
    (n_samples, n_sites, n_times), graph = dataset.curves.shape, regional_graph(dataset)
    reach = plan.frame.max_shift or (settings.period or np.ptp(dataset.time) / 2) / 2
    by_default = settings.max_shift == "auto" and settings.period is None
    options: dict[str, Any] = {
        "period": settings.period,
        "max_delay": None if by_default else reach,
    }
    events = dataset.events is not None and settings.period is None
    locked = settings.period is not None or dataset.time_zero != "start" or n_sites == 1
    if locked and not events and n_samples > 1:
        graph = None if graph is None else sparse.block_diag([graph] * n_samples, "csr")
        model = LatencyModel(dataset.time, graph=graph, random_state=seed, **options)
        return Scan(strongest_responses(model, dataset.curves.reshape(1, -1, n_times)))
    fits = []
    for name, rows in (together := fitted_together(dataset.samples, "label")).items():
        own = dataset if len(together) == 1 else dataset.select_samples(rows)
        own_seed = derive_seed(seed, "responses", name)
        model = model_of(own, use_events=events, graph=graph, random_state=own_seed, **options)
        try:
            fits.append((rows, strongest_responses(model, own.curves)))
        except InputError as error:
            if not events:
                raise
            # Curves can be aligned without their events, so the reader is warned instead.
            without = time_scan(replace(dataset, events=None), settings, plan, seed)
            return replace(without, unused_events=f"{name}: {error}")
    return Scan(_joined(fits, (n_samples, n_sites)))


def _joined(fits: list[tuple[Ints, Responses]], shape: tuple[int, int]) -> Responses:
    """The responses of all samples, from those of each subject's."""
    names = list(dict.fromkeys(name for _, own in fits for name in own.names))
    followed, (delay, error, sign) = np.empty(shape, np.int16), np.empty((3, *shape), np.float32)
    for rows, own in fits:
        followed[rows] = np.array([*map(names.index, own.names), -1])[own.followed]
        delay[rows], error[rows], sign[rows] = own.delay, own.delay_error, own.sign
    flat = followed.ravel(), delay.ravel(), error.ravel(), sign.ravel()
    return Responses(fits[0][1].reference, names, *flat, min(own.n_drifts for _, own in fits))
