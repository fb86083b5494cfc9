"""Puzzles with known answers: the public scans, and generated ones."""

import csv
import math
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from io import StringIO
from pathlib import Path

import numpy as np

from puzzle_nodes.api import Observation, list_images
from puzzle_nodes.cli.main import main
from puzzle_nodes.report.piece_file import saved_observations
from puzzle_nodes.vision.io.batch import read_observations

DATA = Path(os.environ.get("PUZZLE_DATA", Path(__file__).parents[2] / "shared" / "data"))

Place = tuple[complex, float | None]
"""A cell as col - i * row, and the turn that the piece needs there, if that is known."""

_BAD_INPUT = 2


class NoData(Exception):
    """The public scans are not on this computer."""


@dataclass(frozen=True)
class Puzzle:
    pieces: list[Observation]
    places: list[list[Place]]
    """For each piece, where it fits. A twin has two places, and a stranger none."""
    flaws: list[str]
    """For each piece, what the generator did to it, or nothing."""

    def only(self, numbers: Iterable[int]) -> "Puzzle":
        kept = list(numbers)
        return Puzzle(
            [self.pieces[n] for n in kept],
            [self.places[n] for n in kept],
            [self.flaws[n] for n in kept],
        )

    def neighbours(self, one: int, other: int) -> bool:
        return any(abs(a - b) == 1 for a, _ in self.places[one] for b, _ in self.places[other])

    def some(self, count: int, seed: int) -> "Puzzle":
        return self.only(np.random.default_rng(seed).permutation(len(self.pieces))[:count])


def data(name: str) -> Path:
    if not (DATA / name).exists():
        raise NoData(f"{name} is not in the folder that PUZZLE_DATA names")
    return DATA / name


@cache
def real(images: str) -> Puzzle:
    return read_puzzle(data(images))


@cache
def with_fronts(name: str) -> Puzzle:
    """Return a real set's backs with the print of their fronts, as seen from the front."""
    with tempfile.TemporaryDirectory() as out:
        _command("solve", data(f"{name}/backs"), "--fronts", data(f"{name}/fronts"), "--out", out)
        pieces = saved_observations(Path(out))
    places, flaws = read_truth(data(f"{name}/truth.csv"), [(p.image, p.centre_px) for p in pieces])
    mirrored = [[(-cell.conjugate(), turn and -turn) for cell, turn in each] for each in places]
    return Puzzle(pieces, mirrored, flaws)


def generated(count: int, seed: int, *options: object) -> Puzzle:
    with generated_files(count, seed, *options) as images:
        return read_puzzle(images)


@contextmanager
def generated_files(count: int, seed: int, *options: object) -> Iterator[Path]:
    """Yield the folder of images that `puzzle generate` writes with these options."""
    with tempfile.TemporaryDirectory() as folder:
        _command("generate", "--pieces", count, "--seed", seed, "--out", folder, *options)
        yield Path(folder) / "pieces"


def _command(*words: object) -> None:
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as errors:
        if main(list(map(str, words))) == _BAD_INPUT:
            raise RuntimeError(errors.getvalue())


def read_puzzle(images: Path) -> Puzzle:
    pieces = read_observations(list_images([images])).pieces
    seen = [(piece.image, piece.centre_px) for piece in pieces]
    return Puzzle(pieces, *read_truth(images.parent / "truth.csv", seen))


def read_truth(
    truth: Path, seen: Sequence[tuple[str, Sequence[float]]]
) -> tuple[list[list[Place]], list[str]]:
    """Return the places and flaws of the pieces that were seen at these points of these images."""
    sheets: dict[str, dict[tuple[int, int], list[Place]]] = defaultdict(dict)
    flaws = {}
    with truth.open(newline="") as file:
        for line in csv.DictReader(file):
            point = int(line["x"]), int(line["y"])
            places = sheets[line["image"]].setdefault(point, [])
            flaws[line["image"], point] = line.get("flaw", "")
            if line["row"]:
                turn = math.radians(float(line["turn_deg"])) if line["turn_deg"] else None
                places.append((complex(int(line["col"]), -int(line["row"])), turn))
    found = [
        (image, min(sheets[image], key=lambda point: math.dist(point, centre)))
        for image, centre in seen
    ]
    return [sheets[image][point] for image, point in found], [flaws[key] for key in found]
