"""The `boldwarp-bids` command, with the arguments that all BIDS Apps share."""

import argparse
from importlib.metadata import version
from pathlib import Path

from boldwarp.study.mistakes import mistakes_end_the_run


def main(argv: list[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    arguments = _parser().parse_args(argv)
    with mistakes_end_the_run():
        from boldwarp.study.bids_app import App

        app = App.of(
            arguments.bids_dir.absolute(),
            arguments.output_dir.absolute(),
            arguments.config,
            arguments.participant_label,
            arguments.task,
            arguments.n_cpus,
        )
        return app.participants() if arguments.analysis_level == "participant" else app.group()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="boldwarp-bids", description="Latency maps of a BIDS dataset, as a BIDS derivative."
    )
    add = parser.add_argument
    add("bids_dir", type=Path, help="a BIDS folder, or the output of fMRIPrep or XCP-D")
    add("output_dir", type=Path, help="the folder of the derivative")
    add("analysis_level", choices=["participant", "group"])
    add("--participant-label", "--participant_label", nargs="+", help="by default, all")
    add("--task", "--task-id", nargs="+", help="by default, each in turn")
    add("--config", type=Path, help="a YAML file with the sections dataset, analysis and seed")
    add("--n-cpus", "--n_cpus", "--nprocs", type=int, default=-1, help="by default, all")
    add(
        "--skip-bids-validator",
        "--skip_bids_validator",
        "--skip-bids-validation",
        action="store_true",
        help="accepted for the convention's sake; the validator is never run",
    )
    add("-v", "--version", action="version", version=f"boldwarp {version('boldwarp')}")
    return parser
