"""The `boldwarp` command. It imports what a subcommand needs only once that is chosen."""

import argparse
import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from boldwarp._utils.errors import InputError
from boldwarp.study.mistakes import mistakes_end_the_run

if TYPE_CHECKING:
    from boldwarp.study.load import Study


def main(argv: list[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    arguments = _parser().parse_args(argv)
    with mistakes_end_the_run():
        if arguments.command == "init":
            return _init(arguments.data, arguments.output)

        from boldwarp.study.launch import overrides_in
        from boldwarp.study.load import load_study

        study = load_study(arguments.study, overrides=overrides_in(arguments.options))
        return _run(study, arguments.options) if arguments.command == "run" else _check(study)


def _check(study: "Study") -> int:
    from boldwarp.study.check import check_study

    _show(*check_study(study))
    gc.freeze()  # spares the exit a sweep of all that the check has imported
    print(f"No problems found. Results will go to {study.output}")
    return 0


def _run(study: "Study", options: list[str]) -> int:
    from concurrent.futures import ProcessPoolExecutor

    from boldwarp.study.check import check_study
    from boldwarp.study.launch import snakemake_arguments
    from boldwarp.study.worker import PROCESSES, preload_for

    # The check needs the same libraries as the jobs, so it is forked as they are.
    preload_for(study)
    with ProcessPoolExecutor(1, PROCESSES) as pool:
        checked = pool.submit(check_study, study, thorough=False)
        from snakemake.cli import main as snakemake

        _show(*checked.result())
    try:
        snakemake(snakemake_arguments(study, options))
    except SystemExit as ending:
        if isinstance(ending.code, str):
            raise
        return ending.code or 0
    return 0


def _show(problems: list[str], plan: list[str]) -> None:
    if problems:
        raise InputError("\n".join(problems))
    print(*plan, sep="\n", flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="boldwarp", description="Elastic analysis of spatially indexed curves, above all fMRI."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="write a commented study file for your data")
    init.add_argument("data", nargs="?", type=Path, help="a table, an image or a BIDS folder")
    init.add_argument("-o", "--output", type=Path, default="study.yaml", help="default: study.yaml")
    check = commands.add_parser("check", help="list every problem with a study, and what will run")
    check.add_argument("study", type=Path)
    check.set_defaults(options=[])
    run = commands.add_parser("run", help="check a study, then run it on all cores")
    run.add_argument("study", type=Path)
    run.add_argument(
        "options", nargs=argparse.REMAINDER, help="any Snakemake option, such as --profile slurm"
    )
    return parser


class _Version(argparse.Action):
    def __call__(self, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("boldwarp", version("boldwarp"))
        sys.exit()


def _init(data: Path | None, destination: Path) -> int:
    from boldwarp._utils.files import write_text
    from boldwarp.study.drafts import FILL_IN
    from boldwarp.study.init import draft_study

    if destination.exists():
        raise InputError(f"{destination} exists already; remove it, or name another with --output.")
    write_text(destination, draft := draft_study(data, destination))
    step = f"Complete the line marked {FILL_IN}" if FILL_IN in draft else "Read it through"
    print(f"Wrote {destination}. {step}, then: boldwarp run {destination}")
    return 0
