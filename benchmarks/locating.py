"""Pieces located in the box's picture: real close-ups, and generated pieces on rendered lids."""

import csv
import math
import time
from dataclasses import dataclass

import cv2
import numpy as np

from benchmarks.puzzles import Puzzle, data, generated
from puzzle_nodes.api import Observation
from puzzle_nodes.matching.picture.locating import Locator
from puzzle_nodes.matching.picture.warps import mapped
from puzzle_nodes.model.plane.geometry import Flags, Floats, Image, Points
from puzzle_nodes.model.puzzle.location import Location
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.photos.lid import photograph_lid
from puzzle_nodes.sim.puzzles import GRID
from puzzle_nodes.sim.puzzles.artwork import load_artwork
from puzzle_nodes.sim.puzzles.cuts import extent_of
from puzzle_nodes.vision.io.batch import read_observations
from puzzle_nodes.vision.io.files import decode_image, read_file

_PATTERNED = 5.0
"""Grey levels. A patterned piece's cell of the picture departs from a plane by this RMS."""

_ALONE = 7


@dataclass(frozen=True)
class Lid:
    pieces: list[Observation]
    photo: Image
    to_photo: Floats
    """From cells, as column + i * row."""
    cells: Points
    patterned: Flags

    def misses(self, located: list[Location | None]) -> Floats:
        """Return how far off each of the first pieces is, in pieces. NaN if it has no place."""
        seen = np.array([complex(*each.picture_px) if each else math.nan for each in located])
        return np.abs(mapped(np.linalg.inv(self.to_photo), seen) - self.cells[: len(seen)])


def lid_of(count: int, seed: int, picture: str = MADE_UP, *options: object) -> Lid:
    puzzle = generated(count, seed, "--picture", picture, *options)
    rows, cols = extent_of(count, GRID, 1)
    artwork = load_artwork(picture, rows, cols, seed)
    assert artwork
    photo, to_photo = photograph_lid(artwork.image, np.random.default_rng(seed))
    pitch = artwork.image.shape[0] / rows
    from_cells = np.array([[pitch, 0, pitch / 2], [0, pitch, pitch / 2], [0, 0, 1]])
    patterned = patterned_pieces(puzzle, picture, seed)
    return Lid(puzzle.pieces, photo, to_photo @ from_cells, _cells(puzzle), patterned)


def patterned_pieces(puzzle: Puzzle, picture: str, seed: int) -> Flags:
    """Return which pieces of a whole generated puzzle have a pattern in their cell."""
    cells = _cells(puzzle)
    rows, cols = int(cells.imag.max()) + 1, int(cells.real.max()) + 1
    artwork = load_artwork(picture, rows, cols, seed)
    assert artwork
    small = cv2.resize(artwork.image, (16 * cols, 16 * rows), interpolation=cv2.INTER_AREA)
    tiles = small.reshape(rows, 16, cols, 16, 3).transpose(0, 2, 4, 1, 3).reshape(rows, cols, 3, -1)
    plane = np.linalg.qr(np.vstack([np.ones(256), *np.indices((16, 16)).reshape(2, -1)]).T)[0]
    rough = np.sqrt(((tiles - tiles @ plane @ plane.T) ** 2).mean(axis=(2, 3)))
    return rough[cells.imag.astype(int), cells.real.astype(int)] > _PATTERNED


def _cells(puzzle: Puzzle) -> Points:
    return np.array([places[0][0].conjugate() for places in puzzle.places])


def real_close_ups() -> list[tuple[str, float, float]]:
    """Return each photo's name, its miss in pieces, and the seconds to trace and locate it."""
    path, results = data("box-picture/picture.png"), []
    with data("box-picture/truth.csv").open(newline="") as file:
        for line in csv.DictReader(file):
            start, picture = time.perf_counter(), decode_image(read_file(path), path)
            pieces = read_observations([data("box-picture/pieces") / line["image"]]).pieces
            (found,) = Locator(picture).locate(pieces)
            truth, pitch = (float(line["x"]), float(line["y"])), picture.shape[1] / 36
            miss = math.dist(found.picture_px, truth) / pitch if found else math.nan
            results.append((line["image"], miss, time.perf_counter() - start))
    return results


def run() -> None:
    for count in (100, 500, 1000):
        together, alone, patterned, taken, strays = [], [], [], 0.0, 0
        other = lid_of(count, 99).photo
        for seed in range(100, 103):
            lid, start = lid_of(count, seed), time.perf_counter()
            together += lid.misses(Locator(lid.photo).locate(lid.pieces)).tolist()
            taken += (time.perf_counter() - start) / 3
            singles = [Locator(lid.photo).locate([piece])[0] for piece in lid.pieces[:_ALONE]]
            alone += lid.misses(singles).tolist()
            strays += sum(bool(Locator(other).locate([p])[0]) for p in lid.pieces[:_ALONE])
            patterned += lid.patterned.tolist()
        misses = np.array(together)
        print(
            f"{count:,} pieces: {(misses[patterned] < 0.5).mean():.1%} of {sum(patterned):,} "
            f"patterned located, {(misses >= 0.5).sum()} of {len(misses):,} wrong, in {taken:.0f} "
            f"s. Alone, {np.less(alone, 0.5).sum()} of {len(alone)} located and "
            f"{np.greater(alone, 0.5).sum()} wrong, and {strays} on another puzzle's lid",
            flush=True,
        )
    for name, miss, seconds in real_close_ups():
        print(f"{name}: {miss:.2f} pieces off, in {seconds:.1f} s")
