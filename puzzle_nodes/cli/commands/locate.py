"""Say where loose pieces belong in the picture on the box."""

import argparse
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from puzzle_nodes.cli.arguments import add_images
from puzzle_nodes.cli.terminal import say, showing_progress, warn
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED

if TYPE_CHECKING:
    from puzzle_nodes.model.puzzle.location import Location
    from puzzle_nodes.model.puzzle.observation import Observation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "picture", type=Path, metavar="PICTURE", help="the picture, or a photo of the lid"
    )
    add_images(parser)
    parser.add_argument("--json", action="store_true", help="print a list for scripts")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where to write located.png, with the places marked"
    )


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.matching.picture.locating import Locator
    from puzzle_nodes.model.files.saving import make_folder, save_image
    from puzzle_nodes.project.photos import photos_in, skipped_in
    from puzzle_nodes.report.annotation import LOCATED, draw_located
    from puzzle_nodes.vision.io.batch import read_observations
    from puzzle_nodes.vision.io.files import decode_image, read_file

    picture = decode_image(read_file(options.picture), options.picture)
    paths = photos_in(options.images, besides=options.picture)
    if options.out:
        make_folder(options.out)
    with showing_progress() as progress:
        reading = read_observations(paths, progress)
        for problem in skipped_in(options.images, [*paths, options.picture]) + reading.problems:
            warn(problem)
        pieces = reading.pieces
        places = Locator(picture).locate(pieces, progress)
    if options.json:
        lines = ",\n".join(f" {json.dumps(_entry(*e))}" for e in zip(pieces, places, strict=True))
        for line in ("[", *lines.split("\n"), "]"):
            say(line)
    else:
        for number, (piece, place) in enumerate(zip(pieces, places, strict=True), 1):
            x, y = piece.centre_px
            say(f"{number}. {piece.image} at ({x:.0f}, {y:.0f}): {_in_words(place, picture.shape)}")
    if not any(places):
        warn(f"{options.picture}: none of these pieces was surely found in this picture")
    if options.out:
        save_image(options.out / LOCATED, draw_located(picture, places))
    return SOLVED if all(places) else PARTIAL


def _in_words(place: "Location | None", shape: tuple[int, ...]) -> str:
    from puzzle_nodes.report.steps import region_of, turn_in_words

    if not place:
        return "no sure place"
    (x, y), turn = place.picture_px, turn_in_words(round(math.degrees(place.angle)))
    return f"{region_of(x / shape[1], y / shape[0])}, at ({x:.0f}, {y:.0f}), {turn}"


def _entry(piece: "Observation", place: "Location | None") -> dict[str, Any]:
    return {
        "image": piece.image,
        "centre_px": [round(value, 2) for value in piece.centre_px],
        "turn_deg": place and round(math.degrees(place.angle), 2),
        "picture_px": place and [round(value, 2) for value in place.picture_px],
    }
