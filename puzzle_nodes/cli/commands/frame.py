"""Pack straight-sided pieces into a frame: a tangram, polyominoes, a dissection."""

import argparse
from pathlib import Path

from puzzle_nodes.cli.arguments import add_report, between, report_folder
from puzzle_nodes.cli.terminal import say, showing_progress, warn
from puzzle_nodes.frame import TIME_LIMIT_S
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="JSON, or a photo of the pieces")
    parser.add_argument(
        "--size",
        default="",
        metavar="WxH_OR_FILE",
        help="the frame for a photo: a size such as 100x100, or a JSON file that has one",
    )
    parser.add_argument("--all", action="store_true", help="find every solution")
    parser.add_argument(
        "--flip",
        action=argparse.BooleanOptionalAction,
        help="whether pieces may be turned over (default: as the file says, or else yes)",
    )
    parser.add_argument(
        "--tolerance",
        type=between(0.0, 1e12),
        metavar="LENGTH",
        help="how far apart points may be that should meet (default: from the data)",
    )
    parser.add_argument(
        "--time-limit",
        type=between(0.0, 1e9),
        default=TIME_LIMIT_S,
        metavar="SECONDS",
        help="of the search (default %(default)g)",
    )
    parser.add_argument("--tree", action="store_true", help="draw the search tree too")
    add_report(parser, "frame")


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.frame import results
    from puzzle_nodes.frame.drawing import draw_found
    from puzzle_nodes.frame.packing import pack
    from puzzle_nodes.frame.reading import read_with_photo
    from puzzle_nodes.model.files.saving import save_image
    from puzzle_nodes.report.annotation import CHECKED, annotated_name

    puzzle, found = read_with_photo(options.file, options.size, options.flip, options.tolerance)
    folder, pictures = report_folder(options, "frame", needed=options.tree), []
    with showing_progress() as progress:
        packing = pack(puzzle, progress, every=options.all, time_limit_s=options.time_limit)
    if folder:
        results.write_packing(puzzle, packing, folder, options.tree)
        pictures += [("Picture", results.PICTURE)] * bool(packing.solutions)
        pictures += [("Tree", results.TREE)] * bool(options.tree and packing.tree)
        if found:
            pictures.append(("Pieces", numbered := annotated_name(options.file.name, CHECKED)))
            save_image(folder / numbered, draw_found(found.view, found.in_view))
    if options.json:
        say(results.packing_json(packing))
        if packing.shortfall:
            warn(f"{options.file}: {packing.summary()}")
    else:
        say(packing.summary())
        if packing.solutions and puzzle.tolerance:
            say(f"Misfit:  {packing.solutions[0].misfit:.2g} at the worst seam")
        for title, name in pictures:
            say(f"{title + ':':8} {Path(folder or '', name)}")
    return PARTIAL if packing.shortfall else SOLVED
