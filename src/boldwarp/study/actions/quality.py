"""Stack the quality and the exclusions of a dataset's parts, and note what is odd in them."""

from pathlib import Path

import pandas as pd

from boldwarp.data.oddities import doubts
from boldwarp.io import store
from boldwarp.io.tables.frames import write_table
from boldwarp.study.task import Task


def run(task: Task, stage: Path, threads: int) -> None:
    for name in ("quality", "exclusions"):
        write_table(store.load_tables(task.needs, name), (stage / task.output).with_stem(name))
    notes = list(doubts(map(store.load, filter(store.holds_a_table, task.needs))))
    write_table(pd.DataFrame({"note": notes}), (stage / task.output).with_stem("notes"))
