"""What the process that forks the jobs imports, once for all of them."""

import gc
import logging
import os
from importlib import import_module

# Jobs use their threads through n_jobs. BLAS keeps to one, as its sums depend on the count.
for _library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
    os.environ[f"{_library}_THREADS"] = "1"

logging.captureWarnings(True)  # into each job's log
logging.raiseExceptions = False  # a log that finds the disk full needs no traceback

gc.set_threshold(50_000)  # imports make many objects and little garbage
for _module in ("boldwarp.study.worker", "boldwarp.io.store"):
    import_module(_module)
