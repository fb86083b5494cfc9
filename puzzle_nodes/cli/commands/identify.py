"""Name the pieces in new pictures, and say where each goes in a solved puzzle."""

import argparse
import json
import math
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from puzzle_nodes.cli.arguments import add_images
from puzzle_nodes.cli.terminal import say, showing_progress, warn
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.exit_status import SOLVED

if TYPE_CHECKING:
    from puzzle_nodes.model.puzzle.observation import Observation

_COPIED = ("id", "island", "row", "col", "position_px", "neighbours", "reason")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("solved", type=Path, metavar="SOLVED_DIR", help="the --out of a solve")
    add_images(parser)
    parser.add_argument("--json", action="store_true", help="print a list for scripts")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where the marked pictures go (default SOLVED_DIR/identified, or none with --json)",
    )


def run(options: argparse.Namespace) -> int:
    from puzzle_nodes.matching.recognition import Recogniser
    from puzzle_nodes.project.photos import photos_in, skipped_in
    from puzzle_nodes.report.piece_file import saved_observations
    from puzzle_nodes.report.solution import PICTURE, read_entries, sighting
    from puzzle_nodes.vision.io.batch import read_observations

    paths, known = photos_in(options.images), saved_observations(options.solved)
    entries = read_entries(options.solved, known)
    built = {entry["id"] for entry in entries if entry.get("group")}
    entries = [entry for entry in entries if entry["id"] not in built]
    with showing_progress() as progress:
        reading = read_observations(paths, progress)
        for problem in skipped_in(options.images, paths) + reading.problems:
            warn(problem)
        for image in dict.fromkeys(piece.image for piece in reading.pieces if piece.is_group):
            warn(f"{image}: shows a built part, and only loose pieces are identified")
        loose = [piece for piece in reading.pieces if not piece.is_group]
        results = Recogniser([known[entry["id"]] for entry in entries]).identify(loose, progress)
    answers = []
    for piece, result in zip(loose, results, strict=True):
        answer = sighting(None, piece) | {"alike": [entries[n]["id"] for n in result.alike]}
        if result.id is not None:
            entry = entries[result.id]
            answer |= {key: entry[key] for key in _COPIED if key in entry}
            if entry["turn_deg"] is not None:
                turn_deg = entry["turn_deg"] + math.degrees(result.angle)
                answer["turn_deg"] = round(math.remainder(turn_deg, 360), 2)
        answers.append(answer)
    if options.json:
        lines = ("[\n" + ",\n".join(f" {json.dumps(each)}" for each in answers) + "\n]").split("\n")
    else:
        lines = [_in_words(answer, built) for answer in answers]
    for line in lines:
        say(line)
    if options.out or not options.json:
        folder = options.out or options.solved / "identified"
        try:
            _draw(paths, loose, answers, folder)
        except BadInput as error:
            if options.out:
                raise
            warn(f"{error}; choose another with --out")
        else:
            gridded = any(entry["row"] is not None for entry in entries)
            what = "row and column are" if gridded else f"number in {PICTURE} is"
            warn(f"each piece's {what} drawn on the pictures in {folder}")
    return SOLVED


def _draw(
    paths: list[Path], pieces: list["Observation"], answers: list[dict[str, Any]], folder: Path
) -> None:
    from puzzle_nodes.model.files.saving import make_folder, save_image
    from puzzle_nodes.report.annotation import IDENTIFIED, annotated_name, draw_destinations
    from puzzle_nodes.vision.io.files import pictures_at
    from puzzle_nodes.vision.io.listing import short_names

    make_folder(folder)
    seen = defaultdict(list)
    for piece, answer in zip(pieces, answers, strict=True):
        turn = None if answer["turn_deg"] is None else math.radians(answer["turn_deg"])
        seen[piece.image].append((piece, _label(answer), turn))
    for path, short in zip(paths, short_names(paths), strict=True):
        pictures = {}
        with suppress(BadInput):  # it was reported when the pieces were read
            for suffix, image in pictures_at(path):
                if marks := seen[name := short + suffix]:
                    pictures[name] = draw_destinations(image, *zip(*marks, strict=True))
        for name, picture in pictures.items():
            save_image(folder / annotated_name(name, IDENTIFIED), picture)


def _label(answer: dict[str, Any]) -> str:
    if answer["row"] is None:
        return "?" if answer["id"] is None else f"#{answer['id']}"
    island = f"{answer['island'] + 1}:" * bool(answer["island"])
    return f"{island}{answer['row'] + 1},{answer['col'] + 1}"


def _in_words(answer: dict[str, Any], built: set[int]) -> str:
    from puzzle_nodes.report.steps import turn_in_words

    where = "{} at ({:.0f}, {:.0f})".format(answer["image"], *answer["centre_px"])
    alike = " or ".join(map(str, answer["alike"]))
    if answer["id"] is None:
        return f"{where}: a stranger" + (f", or a poor picture of piece {alike}" if alike else "")
    name = f"piece {answer['id']}" + (f" (or its twin {alike})" if alike else "")
    if answer["island"] is None:
        return f"{where}: {name}, which has no place: {answer.get('reason')}"
    island = f"island {answer['island'] + 1}, " if answer["island"] else ""
    turn = turn_in_words(round(answer["turn_deg"]))
    if answer["row"] is None:
        near = [f"piece {n}" for n in sorted(set(answer["neighbours"]) - built)]
        near += ["the built part"] * bool(built.intersection(answer["neighbours"]))
        beside = " and ".join(filter(None, [", ".join(near[:-1]), *near[-1:]]))
        place = f"in {island}" * bool(island) + f"beside {beside}, " * bool(beside)
        return f"{where}: {name} goes {place or 'in '}{turn}"
    cell = f"row {answer['row'] + 1}, column {answer['col'] + 1}"
    return f"{where}: {name} goes in {island}{cell}, {turn}"
