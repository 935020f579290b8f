"""How a reference stands to the drifts, the confounds and its own other conditions."""

from collections.abc import Sequence

import numpy as np

from boldwarp._utils.errors import InputError
from boldwarp._utils.messages import listed
from boldwarp._utils.validation import Floats
from boldwarp.latency.references import Reference
from boldwarp.latency.runs import DRIFT_PERIOD, Run
from boldwarp.stats.spectra import span

_DISTINCT = 0.01  # the least share of a condition's variance that must be its own
_DRIFT_SHARE = 0.3  # the most of a response's variance that the default drifts may take


def _usual(reference: Reference, runs: Sequence[Run]) -> list[Floats]:
    """Each run's undelayed responses and their slopes, (n_times, n_conditions, 2)."""
    zeros = np.zeros((1, len(reference.conditions)))
    entries = reference.weights(zeros, zeros)[0][0, :, :2]
    return [
        np.einsum("tcj,cpj->tcp", reference.columns(i, run.time), entries)
        for i, run in enumerate(runs)
    ]


def _without(columns: Floats, nuisance: Floats) -> Floats:
    basis = span(nuisance)
    return columns - np.tensordot(basis, np.tensordot(basis, columns, (0, 0)), 1)


def sparing_drifts(runs: Sequence[Run], reference: Reference) -> list[Run]:
    """Return the runs with the usual drifts, or with fewer if a response is as slow as they are."""
    usual = _usual(reference, runs)

    def variances(runs: Sequence[Run]) -> Floats:
        left = [_without(own[..., 0], run.nuisance) for own, run in zip(usual, runs, strict=True)]
        return np.sum(np.vstack(left) ** 2, axis=0)

    for period in DRIFT_PERIOD * 1.5 ** np.arange(12):
        trial = [run.with_drifts(1 / period) for run in runs]
        fewest = max(run.n_drifts for run in trial) <= 1
        if fewest or (variances(trial) >= (1 - _DRIFT_SHARE) * variances(runs)).all():
            break
    return trial


def check_design(runs: Sequence[Run], reference: Reference) -> None:
    """Refuse responses that cannot be told from one another, or from drifts and confounds."""
    usual, names = _usual(reference, runs), np.array(reference.conditions)
    seen = [~np.isnan(np.fmax.reduce(run.curves, axis=0)) for run in runs]
    pieces = list(zip(usual, runs, seen, strict=True))
    needed = sum(span(run.nuisance).shape[1] for run in runs) + len(names) * reference.n_parts
    if (n_times := sum(map(np.sum, seen))) < needed + 4:
        raise InputError(
            f"{n_times} time points are too few for {len(names)} conditions with their drifts and "
            f"confounds, which take {needed}; merge conditions, or use fewer confounds."
        )
    total = sum(np.sum(own[kept, :, 0] ** 2, axis=0) for own, _, kept in pieces)
    left = np.vstack([_without(own[kept], run.nuisance[kept]) for own, run, kept in pieces])
    sizes = np.sum(left[..., 0] ** 2, axis=0)
    if (lost := sizes <= _DISTINCT / 10 * total).any():
        raise InputError(
            f"The response to {listed(names[lost])} cannot be separated from the baseline, drifts "
            "and confounds: it hardly varies within the run, or they have the same course. Lower "
            "`high_pass`, use fewer confounds, or leave out a condition that is always on."
        )
    others = (np.delete(left, c, axis=1).reshape(len(left), -1) for c in range(len(names)))
    own = [np.sum(_without(left[:, c, 0], rest) ** 2) for c, rest in enumerate(others)]
    if (mixed := own < _DISTINCT * sizes).any():
        raise InputError(
            f"The conditions {listed(names[mixed])} cannot be separated: their events coincide, "
            "follow one another at a short fixed interval, or together fill the whole run. Merge "
            "them into one trial_type, or call the one that is the baseline 'rest'."
        )
