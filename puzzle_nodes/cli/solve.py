"""Solve a puzzle from scans or photos of its pieces, or from a ROS 2 bag."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.cli.arguments import add_images
from puzzle_nodes.cli.terminal import say, showing_progress, warn
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.exit_status import BAD_INPUT, PARTIAL, SOLVED
from puzzle_nodes.model.hints import read_hints
from puzzle_nodes.model.methods import METHODS
from puzzle_nodes.model.progress import Progress

if TYPE_CHECKING:
    from puzzle_nodes.vision.batch import Reading

_DOUBTS_SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_images(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where the results go"
    )
    parser.add_argument(
        "--hints",
        type=Path,
        metavar="FILE",
        help='lines of "join ID ID", "apart ID ID" or "grid ROWS COLUMNS"',
    )
    parser.add_argument(
        "--positions",
        type=Path,
        metavar="FILE",
        help="lines of image,x,y for overlapping photos from a moving camera, in any unit",
    )
    parser.add_argument("--topic", default="", help="of a ROS 2 bag that has several cameras")
    parser.add_argument(
        "--method", choices=METHODS, default=METHODS[0], help="how to solve (default %(default)s)"
    )


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.model.saving import make_folder
    from puzzle_nodes.report.solution import PICTURE, SOLUTION, write_solution
    from puzzle_nodes.solving.solver import solve

    picture, read = options.out / PICTURE, _reader(options)
    hints = read_hints(options.hints) if options.hints else []
    make_folder(options.out)
    with showing_progress() as progress:
        reading = read(progress)
        for problem in reading.problems:
            warn(problem)
        layout = solve(reading.pieces, progress, hints=hints, method=options.method)
        progress("Drawing", 0, 1)
        write_solution(reading.pieces, layout, options.out, reading.problems)
    say(layout.summary())
    for doubt in layout.doubts[:_DOUBTS_SHOWN]:
        say(f"Doubt:    do pieces {doubt.piece} and {doubt.other} join? Answer with --hints")
    say(f"Picture:  {picture}")
    say(f"Solution: {options.out / SOLUTION}")
    for line in layout.refused:
        warn(line)
    if layout.refused:
        return BAD_INPUT
    return PARTIAL if layout.shortfall else SOLVED


def _reader(options: argparse.Namespace) -> Callable[[Progress], "Reading"]:
    from puzzle_nodes.bags.files import is_bag
    from puzzle_nodes.bags.pieces import read_bag
    from puzzle_nodes.report.piece_file import read_saved_pieces
    from puzzle_nodes.report.solution import PICTURE, SOLUTION
    from puzzle_nodes.vision.batch import read_pieces
    from puzzle_nodes.vision.files import list_images

    if bags := [path for path in map(Path, options.images) if is_bag(path)]:
        if len(options.images) > 1 or options.positions:
            raise BadInput(f"{bags[0]}: a bag is solved alone, with no other input")
        return lambda progress: read_bag(bags[0], progress, options.topic)
    # The results of an earlier run may lie among the images.
    paths = [
        path
        for path in list_images(options.images)
        if path.name != PICTURE or not (path.parent / SOLUTION).exists()
    ]

    def read(progress: Progress) -> "Reading":
        try:
            known = read_saved_pieces(options.out)
        except BadInput:
            known = []  # they only save time
        return read_pieces(paths, progress, known=known)

    return _merging(read, paths, options.positions) if options.positions else read


def _merging(
    read: Callable[[Progress], "Reading"], paths: list[Path], table: Path
) -> Callable[[Progress], "Reading"]:
    from puzzle_nodes.matching.overlaps import merge_photos
    from puzzle_nodes.model.positions import position_of, read_positions
    from puzzle_nodes.vision.batch import CUT_BY_FRAME, Reading
    from puzzle_nodes.vision.files import short_names

    positions = read_positions(table)
    cameras = {name: position_of(name, positions, table) for name in short_names(paths)}

    def merged(progress: Progress) -> "Reading":
        reading = read(progress)
        try:
            pieces = merge_photos(reading.pieces, cameras)
        except BadInput as error:
            raise BadInput(f"{table}: {error}") from error
        # What one frame cuts is whole in the next.
        return Reading(
            pieces, [line for line in reading.problems if not line.endswith(CUT_BY_FRAME)]
        )

    return merged
