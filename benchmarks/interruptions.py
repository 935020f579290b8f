"""Mistreat a running study: `python benchmarks/interruptions.py [STUDY] [KILLS]`.

A clean run on one core is the reference. The same study is then run on two cores while it is killed
at random moments, on a disk that fills up (this needs root, to mount one), and twice at once. After
each blow, every file under a result's name must equal the reference's; after a last run, all must
be there.
"""

import contextlib
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import xarray as xr
from harness import HERE

NAMES_ITS_FOLDER = {"report.html", "study.json"}


def start(study, output, cores=2):
    command = [sys.executable, "-m", "boldwarp", "run", study, f"--cores={cores}"]
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*command, "--config", f"output={output}"], **options)


def finish(process):
    messages = process.communicate()[1]
    return process.returncode, messages


def results(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    private = {"logs", "work", "_records"}
    return {p for p in paths if not any(part[0] == "." or part in private for part in p.parts)}


def verify(folder, reference, complete):
    """Check every result file against the reference, and return how many there are."""
    found = results(folder)
    assert not complete or found == results(reference), found ^ results(reference)
    for path in found:
        ours, theirs = folder / path, reference / path
        if path.name in NAMES_ITS_FOLDER:
            assert ours.read_text().rstrip().endswith(("</html>", "}")), path
        elif path.suffix == ".nc":
            with xr.open_datatree(ours) as a, xr.open_datatree(theirs) as b:
                assert a.equals(b), path
        else:
            assert ours.read_bytes() == theirs.read_bytes(), path
    return len(found)


def complete(study, folder, reference):
    status, messages = finish(start(study, folder))
    assert status == 0, messages
    assert not list(folder.rglob(".partial-*"))
    return verify(folder, reference, complete=True)


def kills(study, root, reference, count, longest):
    rng, done, rounds = random.Random(0), 0, 0
    while done < count:
        rounds += 1
        folder = root / f"killed{rounds}"
        while done < count:
            process = start(study, folder)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=rng.uniform(0.5, longest))
                break
            parent = psutil.Process(process.pid)
            # On alternate kills only Snakemake dies, and its jobs have to notice.
            for victim in [parent, *(parent.children(recursive=True) if done % 2 else ())]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    victim.kill()
            process.wait()
            done += 1
            print(f"kill {done}: {verify(folder, reference, False)} files, all whole", flush=True)
        print(f"finished: {complete(study, folder, reference)} files equal the reference")


def full_disk(study, root, reference):
    disk = root / "disk"
    disk.mkdir()
    needed = sum((reference / path).stat().st_size for path in results(reference))
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={needed // 2}", "tmpfs", disk], check=True)
    try:
        status, messages = finish(start(study, disk))
        assert status != 0
        print(f"full disk: {verify(disk, reference, False)} files, all whole; it ended with:")
        print(messages.splitlines()[-1])
        subprocess.run(["mount", "-o", "remount,size=2g", disk], check=True)
        print(f"with space again: {complete(study, disk, reference)} files equal the reference")
    finally:
        subprocess.run(["umount", disk], check=True)


def two_at_once(study, root, reference):
    runs = [start(study, root / "shared") for _ in range(2)]
    statuses = sorted(finish(run)[0] for run in runs)
    files = verify(root / "shared", reference, complete=True)
    print(f"two runs at once: exit statuses {statuses}; {files} files equal the reference")


def main(study=HERE / "six_methods.yaml", count=20):
    with tempfile.TemporaryDirectory() as scratch:
        root, started = Path(scratch), time.perf_counter()
        reference = root / "reference"
        status, messages = finish(start(study, reference, cores=1))
        assert status == 0, messages
        kills(study, root, reference, int(count), (time.perf_counter() - started) / 2)
        if os.geteuid() == 0:
            full_disk(study, root, reference)
        two_at_once(study, root, reference)


if __name__ == "__main__":
    main(*sys.argv[1:])
