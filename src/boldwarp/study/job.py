"""What every rule's script runs inside: a log, and mistakes told apart from faults."""

import gc
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from typing import Any

from boldwarp._utils.errors import InputError

MISTAKE = "boldwarp: error: "


def as_mistake(message: object) -> str:
    """Return a message as the terminal shows it, with every line marked."""
    return "\n".join(MISTAKE + line for line in str(message).splitlines())


@contextmanager
def mistakes_end_the_run() -> Iterator[None]:
    """Turn a user's mistake, or a file that cannot be used, into a line and an exit status."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(as_mistake(error))


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Log the job. A user's mistake ends it with a line that the workflow repeats at its end."""
    logging.basicConfig(filename=snakemake.log[0], filemode="w", format="%(message)s", force=True)
    logging.captureWarnings(True)
    log = logging.getLogger("boldwarp")
    log.setLevel(logging.INFO)
    name = " ".join([snakemake.rule, *snakemake.wildcards])
    log.info("%s: started with %d thread(s)", name, snakemake.threads)
    gc.freeze()  # sweeping what the imports made, above all at exit, is a sixth of a short job
    started = time.perf_counter()
    try:
        # `boldwarp run` filters Snakemake's stderr, so progress bars take the other stream.
        with redirect_stderr(sys.stdout):
            yield
    except (InputError, OSError) as error:
        log.error(as_mistake(f"{name}: {error}"), exc_info=isinstance(error, OSError))
        sys.exit(1)
    except Exception:
        log.exception("%s: failed", name)
        raise
    log.info("%s: finished in %.1f s", name, time.perf_counter() - started)
