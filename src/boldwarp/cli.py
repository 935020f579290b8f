"""The `boldwarp` command. It imports what a subcommand needs only once that is chosen."""

import argparse
import gc
import sys
from pathlib import Path

from boldwarp._utils.errors import InputError
from boldwarp.study.mistakes import mistakes_end_the_run


def main(argv: list[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    arguments = _parser().parse_args(argv)
    with mistakes_end_the_run():
        if arguments.command == "init":
            return _init(arguments.data, arguments.output)

        from boldwarp.study.check import check_study
        from boldwarp.study.launch import launch, overrides_in
        from boldwarp.study.load import load_study

        study = load_study(arguments.study, overrides=overrides_in(arguments.options))
        # A run simulates at once anyway, and each analysis then starts with the same checks.
        problems, plan = check_study(study, simulating=arguments.command == "check")
        gc.freeze()  # spares the exit a sweep of all that the check has imported
        if problems:
            raise InputError("\n".join(problems))
        print(*plan, sep="\n", flush=True)
        if arguments.command == "run":
            return launch(study, arguments.options)
        print(f"No problems found. Results will go to {study.output}")
        return 0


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
