"""The `latency_group` method: the group's tests, on the results of other analyses."""

from collections.abc import Mapping

from boldwarp._utils.errors import InputError
from boldwarp.data.result import Result
from boldwarp.methods.latency.cohort import Cohort
from boldwarp.methods.latency.group import group_result
from boldwarp.methods.latency_group.settings import Settings


def analyse(
    dataset: None,
    settings: Settings,
    seed: int,
    n_jobs: int | None,
    *,
    inputs: Mapping[str, Result],
) -> Result:
    """Return the group of all subjects in the analyses that the settings name."""
    cohort = Cohort()
    for name in settings.analyses:
        result = inputs[name]
        if "reference" not in result.summary or "regions" not in result.tables:
            raise InputError(f"analyses: {name!r} is not the result of `method: latency`.")
        cohort.add_analysis(name, result)
    if len(cohort.rows) < 2:
        raise InputError("analyses: a group needs two or more subjects; name more analyses.")
    return group_result(cohort, settings, seed)
