"""What a method's settings tell the workflow: what it costs, and how it splits into jobs."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from boldwarp._utils.settings import Limits, Section

# A setting that names another analysis of the study. In Python, it is given that one's `Result`.
Analysis = Annotated[str, Limits(format="analysis")]


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What a job asks for. Memory (MB) and minutes grow with each MB that it holds as input."""

    threads: int = 1
    memory: int = 1000
    memory_per_mb: float = 8
    minutes: int = 10
    minutes_per_mb: float = 0.05


@dataclass(frozen=True, kw_only=True)
class Split:
    """Work that jobs do apart, before the method's `gather` makes one result of it.

    Attributes
    ----------
    rule : the name of those jobs' rule, which no other method may use.
    over : "parts", to call `analyse_part` on each part of the dataset; or the setting that counts
        pieces, such as "chains", to call `analyse_piece` on ranges of them.
    batch : the setting that gives the length of those ranges, if it is not 1.
    ignores : the settings that only `gather` reads, so that changing them reruns nothing else.
    """

    rule: str
    over: str = "parts"
    batch: str | None = None
    ignores: tuple[str, ...] = ()
    cost: Cost = Cost()


class MethodSettings(Section):
    """A method's settings. The subclass's docstring says what the method does."""

    needs_dataset: ClassVar[bool] = True
    # Unless a method allows for `Dataset.offsets` itself, its sites are put on one clock for it.
    reads_offsets: ClassVar[bool] = False
    cost: ClassVar[Cost] = Cost(threads=8, memory_per_mb=30, minutes_per_mb=1)
    split: ClassVar[Split | None] = None
