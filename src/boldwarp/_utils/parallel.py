"""Threads and progress. Kernels release the GIL (`nogil=True`), so threads are enough."""

import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")


def n_threads(n_jobs: int | None) -> int:
    """Resolve `n_jobs` as scikit-learn does: None is one thread and -1 is every core."""
    if n_jobs is None or n_jobs >= 0:
        return n_jobs or 1
    from joblib import cpu_count  # respects affinity and container quotas; slow to import

    return max(cpu_count() + 1 + n_jobs, 1)


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Yield `items`, showing progress on stderr once the work has taken five seconds."""
    if sys.stderr.isatty():
        return tqdm(items, label, total, leave=False, delay=5.0, mininterval=0.5)
    line = "{desc}: {n_fmt} of {total_fmt} after {elapsed}, about {remaining} to go\n"  # for logs
    return tqdm(
        items, label, total, leave=False, delay=5.0, mininterval=15.0, bar_format=line, position=0
    )


def thread_map(
    function: Callable[[T], R], items: Sequence[T], n_jobs: int | None, label: str | None = None
) -> list[R]:
    """Apply `function` to `items` in order on `n_jobs` threads, with progress if labelled."""

    def gather(results: Iterable[R]) -> list[R]:
        return list(progress(results, label, len(items)) if label else results)

    threads = min(n_threads(n_jobs), len(items))
    if threads <= 1:
        return gather(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return gather(pool.map(function, items))
