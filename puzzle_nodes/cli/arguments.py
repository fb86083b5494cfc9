"""Kinds of argument that several commands take."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.model.puzzle.methods import METHODS
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.web import LOCALHOST

if TYPE_CHECKING:
    from puzzle_nodes.job.job import Solver


def add_images(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "images",
        nargs="+",
        metavar="IMAGE_OR_DIR",
        help="files, folders or wildcards. A video may be an MP4 or a MOV, in H.264 or HEVC, "
        "of up to 10 minutes and 8K",
    )


def add_method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method", choices=METHODS, default=METHODS[0], help="how to solve (default %(default)s)"
    )


def solver_for(method: str, frame: str) -> "Solver":
    """Return how a robot's job is solved: as a jigsaw, or into a frame if one is named."""
    if frame:
        from puzzle_nodes.frame.measured import frame_layout
        from puzzle_nodes.frame.puzzle_file import read_frame

        return partial(frame_layout, read_frame(frame))
    from puzzle_nodes.solving.solver import solve

    return partial(solve, method=method)


def add_picture(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--picture",
        nargs="?",
        const=MADE_UP,
        default="",
        metavar="FILE",
        help="print this picture on the pieces, or with no file a made-up one",
    )
    parser.add_argument(
        "--identical-tabs", action="store_true", help="cut every tab alike, so only print tells"
    )


def add_machine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, required=True, metavar="FILE", help="a copy of config/robot.yaml"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where the results go, if not where that says"
    )
    parser.add_argument(
        "--simulate", metavar="N_OR_DIR", help="try it on the simulated machine, with these pieces"
    )


def add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host",
        default=LOCALHOST,
        metavar="H",
        help="the address to listen on; 0.0.0.0 lets a phone in (default %(default)s)",
    )
    parser.add_argument(
        "--port",
        type=between(0, 65535),
        default=0,
        metavar="N",
        help="by default a free one, which a served project keeps",
    )


def add_report(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help=f"where the results go (default out/{name}, or nowhere with --json)",
    )


def report_folder(options: argparse.Namespace, name: str, needed: bool = False) -> Path | None:
    """Return the folder of `add_report`, ready to be written in, if files are wanted."""
    from puzzle_nodes.model.files.saving import make_folder

    if options.json and not (options.out or needed):
        return None
    make_folder(folder := options.out or Path("out", name))
    return folder


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=_seed, default=0, metavar="S", help="the same seed gives the same puzzle"
    )


def between(low: float, high: float) -> Callable[[str], float]:
    """Return a parser of numbers in this range, which are whole if `low` is."""

    def number(text: str) -> float:
        try:
            value = type(low)(text)
        except ValueError:
            kind = "whole number" if isinstance(low, int) else "number"
            raise argparse.ArgumentTypeError(
                f"must be a {kind} from {low:g} to {high:g}, not {text!r}"
            ) from None
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}, not {text}")
        return value

    return number


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 up, not {text!r}")
    return int(text)
