"""Time boldwarp beside its peers: `python benchmarks/harness.py [AREA ...] [--only TEXT]`.

An area is a file `speed_<area>.py` with a generator `cases()` of `Case`. Everything runs on one
thread, peers in the same process as boldwarp. A time is the best of the repeats that fit in about a
second; the first call, which may compile, is reported apart. Each area writes a Markdown table to
results/benchmarks/.
"""

import argparse
import contextlib
import importlib
import io
import os
import re
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SHARED_DATA = HERE.parents[1] / "shared" / "data"
RESULTS = HERE.parent / "results" / "benchmarks"
ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
}


@dataclass(frozen=True)
class Sampled:
    """A peer too slow to run in full: `run` does `share` of the work, and its time is scaled up."""

    run: Callable[[], Any]
    share: float


@dataclass(frozen=True)
class Case:
    """One feature on one input. `accuracy(ours, peers)` words a comparison of the return values."""

    feature: str
    input: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any] | Sampled] = field(default_factory=dict)
    accuracy: Callable[[Any, dict[str, Any]], str] | None = None


@dataclass(frozen=True)
class Timing:
    value: Any
    first: float
    best: float
    peak_mb: float


def measure(
    run: Callable[[], Any], clock: Callable[[], float] = time.perf_counter, repeats: int = 2
) -> Timing:
    """Call `run` at least `repeats` times, unless one call takes ten seconds."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the kernel's peak of resident memory
    before, times = _status_mb("VmRSS"), []
    while (len(times) < repeats and sum(times) < 10) or (sum(times) < 1 and len(times) < 200):
        with contextlib.redirect_stdout(io.StringIO()):  # peers print as they go
            started = clock()
            value = run()
            times.append(clock() - started)
    return Timing(value, times[0], min(times), _status_mb("VmHWM") - before)


def seconds(value: float) -> str:
    """Return a duration with three figures and a unit that suits it."""
    scale, unit = (1, "s") if value >= 0.9995 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{float(f'{value * scale:.3g}'):g} {unit}"


def markdown(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Return a Markdown table."""
    header = list(header)
    return "\n".join(_line(row) for row in [header, ["---"] * len(header), *rows])


def _line(cells: Iterable[object]) -> str:
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"


def _cpu_time() -> float:
    """That of this process, and of the commands that it has run."""
    return time.process_time() + sum(os.times()[2:4])


def _status_mb(key: str) -> float:
    return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _row(case: Case, clock: Callable[[], float]) -> list[str]:
    ours, values, peers = measure(case.ours, clock), {}, []
    for name, peer in case.peers.items():
        run, share = (peer, 1.0) if callable(peer) else (peer.run, peer.share)
        timing = measure(run, clock)
        values[name], whole = timing.value, timing.best / share
        ratio = whole / ours.best
        speedup = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}"
        peers.append(f"{name} {seconds(whole)}{'†' if share < 1 else ''} (**{speedup}x**)")
    accuracy = case.accuracy(ours.value, values) if case.accuracy else ""
    times = [seconds(ours.best), seconds(ours.first), f"{ours.peak_mb:.0f}"]
    return [case.feature, case.input, *times, "; ".join(peers), accuracy]


def _run_area(area: str, only: str, clock: Callable[[], float]) -> None:
    warnings.simplefilter("ignore")
    header = ["Feature", "Input", "Time", "First call", "Peak MB", "Peers", "Accuracy"]
    print(f"\n## {area}\n\n{markdown(header, [])}", flush=True)
    rows = []
    for case in importlib.import_module(f"speed_{area}").cases():
        if only in f"{case.feature} {case.input}":
            rows.append(_row(case, clock))
            print(_line(rows[-1]), flush=True)
    if not only:
        RESULTS.mkdir(parents=True, exist_ok=True)
        (RESULTS / f"{area}.md").write_text(markdown(header, rows) + "\n", encoding="utf-8")


def main() -> None:
    known = sorted(path.stem.removeprefix("speed_") for path in HERE.glob("speed_*.py"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("areas", nargs="*", help=f"default: all of {', '.join(known)}")
    parser.add_argument("--only", default="", help="just the cases whose name holds this text")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    arguments = parser.parse_args()
    if len(arguments.areas) == 1 and ONE_THREAD.items() <= os.environ.items():
        clock = _cpu_time if arguments.cpu else time.perf_counter
        _run_area(arguments.areas[0], arguments.only, clock)
        return
    options = ["--only", arguments.only, *["--cpu"] * arguments.cpu]
    for area in arguments.areas or known:
        command = [sys.executable, __file__, area, *options]
        subprocess.run(command, env=os.environ | ONE_THREAD, check=True)


if __name__ == "__main__":
    main()
