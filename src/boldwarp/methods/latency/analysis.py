"""The `latency` method: a fit for each subject, and then the group's maps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from boldwarp._utils.errors import InputError
from boldwarp._utils.parallel import thread_map
from boldwarp._utils.seeds import derive_seed
from boldwarp.data.dataset import Dataset
from boldwarp.data.result import Result
from boldwarp.methods.latency.checks import fitted_together
from boldwarp.methods.latency.cohort import Cohort
from boldwarp.methods.latency.fits import each_fit, stacked
from boldwarp.methods.latency.group import group_result
from boldwarp.methods.latency.scan import fit_scan
from boldwarp.methods.latency.settings import Settings


def analyse_part(part: Dataset, settings: Settings, seed: int, n_jobs: int | None) -> Result:
    """Fit each subject of one part of the dataset."""
    together = fitted_together(part.samples, settings.label)

    def fit(name: str) -> Result:
        scan = part if len(together) == 1 else part.select_samples(together[name])
        try:
            return fit_scan(scan, settings, derive_seed(seed, name))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    fits = thread_map(fit, list(together), n_jobs, "Subjects" if len(together) > 1 else None)
    return stacked(dict(zip(together, fits, strict=True)), part)


def gather(parts: Sequence[Result], settings: Settings, seed: int, n_jobs: int | None) -> Result:
    """Return one subject's result, or the group's. Of each subject, only a few maps are kept."""
    cohort, left_out, cleaned = Cohort(), [], {}
    for part in parts:
        left_out += part.summary["left_out"]
        # A table, or a dataset in memory, is one part, and gets its cleaned curves back whole.
        cleaned = part.curves if len(parts) == 1 else {}
        for name, fit in each_fit(part):
            cohort.add(name, fit)
    if not cohort.rows:
        raise InputError(f"No scan is left to analyse. {'; '.join(left_out[:3])}".strip())
    if len(cohort.rows) == 1:
        return replace(fit, summary=fit.summary | {"left_out": left_out})
    result = group_result(cohort, settings, seed)
    return replace(result, summary=result.summary | {"left_out": left_out}, curves=cleaned)


def sample_outputs(parts: Sequence[Result], result: Result) -> Iterator[tuple[str, Result]]:
    """Yield each subject's own maps and tables, if the result is a group's."""
    if "subjects" in result.tables:
        for part in parts:
            yield from each_fit(part)
