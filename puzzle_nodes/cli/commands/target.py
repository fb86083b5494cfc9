"""Write the robot's calibration target, for printing."""

import argparse
from pathlib import Path

from puzzle_nodes.cli.terminal import say
from puzzle_nodes.model.exit_status import SOLVED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where it goes")


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.model.files.saving import make_folder, save
    from puzzle_nodes.report.target import target_svg

    make_folder(options.out)
    save(options.out / "target.svg", target_svg().encode())
    say(f"Target: {options.out / 'target.svg'}")
    say("Print it at actual size on matt paper, cut off all the white margin, and stick it down.")
    return SOLVED
