"""The settings of `method: latency_group`."""

from boldwarp._utils.settings import setting
from boldwarp.methods.base import Analysis, Cost
from boldwarp.methods.latency.settings import GroupSettings


class Settings(GroupSettings):
    """Test the subjects' maps of other latency analyses as one group, without fitting again."""

    needs_dataset = False
    cost = Cost(memory=2000, memory_per_mb=6)

    analyses: list[Analysis] = setting(
        "The latency analyses, each of one subject or of a cohort. With `label: analysis`, their "
        "subjects are compared.",
        minItems=1,
    )
