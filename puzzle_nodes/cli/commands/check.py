"""Show which pieces are found in pictures, and say what to change if they are poor."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from puzzle_nodes.cli.arguments import add_images
from puzzle_nodes.cli.terminal import say, showing_progress, warn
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
    from puzzle_nodes.vision.advice import crowding, faulty_outlines
    from puzzle_nodes.vision.io.batch import trace_files
    from puzzle_nodes.vision.io.files import pictures_at
    from puzzle_nodes.vision.io.listing import short_names
    from puzzle_nodes.vision.reading import gather

    paths, status, numbered = photos_in(options.images), SOLVED, 0
    make_folder(options.out)
    for line in skipped_in(options.images, paths):
        warn(line)
    with showing_progress() as progress:
        reading = gather(files := trace_files(paths, progress, None, ()))
    for file, short in zip(files, short_names(paths), strict=True):
        # The pages come first, so that a file is read no farther than it was traced.
        for page, (suffix, image) in zip(file.pages, pictures_at(file.path), strict=False):
            found, faults = page.found, reading.faults[name := short + suffix]
            picture = options.out / annotated_name(name, CHECKED)
            others, faulty = found.scraps_px + found.holes_px, faulty_outlines(faults)
            drawn = draw_found(image, found.seen, found.outlines_px, others, numbered, faulty)
            save_image(picture, drawn)
            slant = ", slant undone" * bool(found.slant)
            say(f"{name}: {_contents(found.pieces)}{slant}. See {picture}")
            for line in (lines := [*map(str, faults), *crowding(found)]):
                say(f"  {line[0].upper()}{line[1:]}.")
            numbered, status = numbered + len(found.seen), status or PARTIAL * bool(lines)
        if file.error:
            warn(file.error)
            status = BAD_INPUT
    once = ", counting once what overlapping pictures share" * any(s.table for s in reading.pieces)
    say(f"{len(reading.tracks):,} in all{once}." + " The pictures are good." * (status == SOLVED))
    return status


def _contents(pieces: "Sequence[Observation]") -> str:
    parts = Counter(_group(piece) for piece in pieces if piece.is_group)
    loose = len(pieces) - parts.total()
    named = [f"a {kind}" if count == 1 else _counted(count, kind) for kind, count in parts.items()]
    return ", ".join(named + [_counted(loose, "piece")] * bool(loose or not parts))


def _group(piece: "Observation") -> str:
    if piece.holes:
        return f"built part with {_counted(len(piece.holes), 'hole')}"
    return "joined group"


def _counted(count: int, noun: str) -> str:
    first, with_, rest = noun.partition(" with ")
    return f"{count:,} {first}{'s' * (count != 1)}{with_}{rest}"
