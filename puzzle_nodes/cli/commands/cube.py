"""Read a 2x2x2 cube from photos of its faces, and print a shortest solution."""

import argparse

from puzzle_nodes.cli.arguments import add_report, report_folder
from puzzle_nodes.cli.terminal import say, warn
from puzzle_nodes.cube import FACES, STANDARD
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "photos",
        nargs="+",
        metavar="PHOTO",
        help="L F R B, all upright, and perhaps U and D as they unfold above and below F",
    )
    parser.add_argument(
        "--scheme",
        default=STANDARD,
        metavar="COLOURS",
        help=f"of the solved cube, on the faces {' '.join(FACES)} (default %(default)s)",
    )
    add_report(parser, "cube")


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.cube.looking import read_cube
    from puzzle_nodes.cube.results import PICTURE, reading_json, write_reading
    from puzzle_nodes.cube.solving import solve_cube
    from puzzle_nodes.vision.io.listing import list_images

    # One by one, since the same file may well stand for two faces.
    paths = [path for photo in options.photos for path in list_images([photo])]
    reading = read_cube(paths, options.scheme)
    moves = [] if reading.refusal else solve_cube(reading.stickers, options.scheme)
    if folder := report_folder(options, "cube"):
        write_reading(reading, moves, folder)
    if options.json:
        say(reading_json(reading, moves))
    elif not reading.refusal:
        say("Faces:      " + "  ".join(f"{face} {own}" for face, own in reading.faces.items()))
        say(f"Confidence: {min(reading.confidence, 0.999):.1%}")
        say(f"Moves:      {' '.join(moves) or 'none, for it is solved'}")
    if folder and not options.json:
        say(f"Picture:    {folder / PICTURE}")
    if reading.refusal:
        warn(reading.refusal)
    return PARTIAL if reading.refusal else SOLVED
