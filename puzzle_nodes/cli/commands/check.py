"""Show which pieces are found in pictures, and say what to change if they are poor."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.cli.arguments import add_images
from puzzle_nodes.cli.terminal import say, warn
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.exit_status import BAD_INPUT, PARTIAL, SOLVED

if TYPE_CHECKING:
    from puzzle_nodes.model.puzzle.observation import Observation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_images(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("out/check"),
        metavar="DIR",
        help="where the numbered pictures go (default %(default)s)",
    )


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.model.files.saving import make_folder, save_image
    from puzzle_nodes.project.photos import photos_in, skipped_in
    from puzzle_nodes.report.annotation import CHECKED, annotated_name, draw_found
    from puzzle_nodes.vision.advice import crowding, faults_of, faulty_outlines
    from puzzle_nodes.vision.io.files import decode_pages, page_name, read_file
    from puzzle_nodes.vision.io.listing import short_names
    from puzzle_nodes.vision.pieces import find_pieces

    paths, status, total = photos_in(options.images), SOLVED, 0
    make_folder(options.out)
    for line in skipped_in(options.images, paths):
        warn(line)
    for path, short in zip(paths, short_names(paths), strict=True):
        try:
            for page, image in enumerate(decode_pages(read_file(path), path)):
                name = page_name(short, page)
                seen = find_pieces(image, name)
                picture = options.out / annotated_name(name, CHECKED)
                others = seen.scraps_px + seen.holes_px
                faulty = faulty_outlines(seen)
                save_image(
                    picture, draw_found(image, seen.pieces, seen.outlines_px, others, total, faulty)
                )
                count, faults = len(seen.pieces), faults_of(image, seen) + crowding(seen)
                slant = ", slant undone" * seen.rectified
                say(f"{name}: {_contents(seen.pieces)}{slant}. See {picture}")
                for fault in faults:
                    say(f"  {fault[0].upper()}{fault[1:]}.")
                total, status = total + count, status or PARTIAL * bool(faults)
        except BadInput as error:
            warn(str(error))
            status = BAD_INPUT
    say(f"{total:,} in all." + " The pictures are good." * (status == SOLVED))
    return status


def _contents(pieces: "Sequence[Observation]") -> str:
    parts = [f"a built part with {_counted(len(p.holes), 'hole')}" for p in pieces if p.is_group]
    loose = len(pieces) - len(parts)
    return ", ".join(parts + [_counted(loose, "piece")] * bool(loose or not parts))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
