"""Do a job in another Python, as under `--sdm conda`: `python job.py PYTHONPATH TASKS THREADS`."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

source, tasks, threads = sys.argv[1:]
sys.path += source.split(os.pathsep)  # last, so that the environment's own libraries come first
import_module("boldwarp.study.preloaded")
worker = import_module("boldwarp.study.worker")
given = [worker.Task.of(task) for task in json.loads(Path(tasks).read_bytes())]
sys.exit(0 if worker.work(given, int(threads)) else 1)
