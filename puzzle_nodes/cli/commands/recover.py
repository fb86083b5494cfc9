"""Make a sound bag of one whose recorder was killed."""

import argparse
from pathlib import Path

from puzzle_nodes.cli.terminal import say
from puzzle_nodes.model.exit_status import SOLVED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG", help="it is left as it is")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the new bag")


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.bags.writing import recover

    say(f"Recovered {recover(options.bag, options.out):,} messages: {options.out}")
    return SOLVED
