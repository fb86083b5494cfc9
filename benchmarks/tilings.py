"""Generated puzzles of any cut, with the true pose of each piece."""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from benchmarks.puzzles import generated_files
from puzzle_nodes.api import Observation, list_images
from puzzle_nodes.cli.commands import generate
from puzzle_nodes.model.plane.geometry import Points, centroid, from_xy, resample_closed
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS
from puzzle_nodes.sim.puzzles.die import PITCH_MM
from puzzle_nodes.sim.puzzles.scans import (
    BUILT_IMAGE,
    NOISE_MM,
    ScannedPiece,
    deal_puzzle,
    outlines_as_seen,
    roughened,
    write_poses,
)
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.io.batch import read_observations
from puzzle_nodes.vision.observing import piece_of

_SEAM_MM = 0.3
"""Half the widest gap that is a seam of a built part, and no hole."""

_STEP_MM = 0.3


@dataclass(frozen=True)
class TruePose:
    puzzle: int
    """Zero for the main puzzle. Each stranger has a number of its own."""
    pose_mm: Pose
    """`puzzle_from_piece`, with y up."""
    unit_mm: float
    """The length of one unit of the piece's outline."""
    flaw: str = ""
    is_group: bool = False


@dataclass(frozen=True)
class Tiling:
    pieces: list[Observation]
    truth: list[TruePose]
    expected: int
    """How many pieces there are to be seen, a built part being one. Tracing may miss some."""


def generated_tiling(count: int, seed: int, cut: str, *options: object) -> Tiling:
    """Return the pieces that are traced from what `puzzle generate` writes with these options."""
    with generated_files(count, seed, "--cut", cut, *options) as images:
        if not (answer := images.parent / "poses.csv").exists():
            write_poses(_dealt(count, seed, cut, options)[0], answer)
        return read_tiling(images)


def outlined_tiling(count: int, seed: int, cut: str, *options: object) -> Tiling:
    """Return the same puzzle without drawing it: rough outlines in millimetres, with no print."""
    dealt, noise_mm = _dealt(count, seed, cut, options)
    rng, pieces, truth = np.random.default_rng([seed, 1]), [], []
    for piece in (piece for piece in dealt if not piece.cut.built):
        rough = Pose(0j, piece.angle).apply(roughened(piece.cut.outline_mm, noise_mm, rng))
        outline = resample_closed(rough, OUTLINE_POINTS)
        centre = centroid(outline)
        seen = piece_of(outline, find_corners(outline), piece.image, centre)
        pose = Pose(piece.cut.centre_mm, -piece.angle) @ Pose(centre)
        pieces.append(replace(seen, centre_px=piece.centre_px))
        truth.append(TruePose(piece.cut.puzzle, pose, 1.0, piece.cut.flaw))
    if built := [piece for piece in dealt if piece.cut.built]:
        seen, true = _outlined_group(built, outlines_as_seen(built, noise_mm, rng))
        pieces.append(seen)
        truth.append(true)
    return Tiling(pieces, truth, len(pieces))


def _outlined_group(
    built: Sequence[ScannedPiece], outlines_mm: Sequence[Points]
) -> tuple[Observation, TruePose]:
    turn, first = Pose(0j, built[0].angle), built[0]
    shapes = [
        shape_of(turn.apply(outline + piece.cut.centre_mm))
        for piece, outline in zip(built, outlines_mm, strict=True)
    ]
    whole = shapely.union_all(shapely.buffer(shapes, _SEAM_MM)).buffer(-_SEAM_MM)
    whole = shapely.geometry.polygon.orient(max(shapely.get_parts(whole), key=shapely.area))
    holes = [ring.reverse() for ring in whole.interiors if ring.length > PITCH_MM]
    outline, *rings = (
        resample_closed(from_xy(np.array(ring.coords))[:-1], round(ring.length / _STEP_MM))
        for ring in (whole.exterior, *holes)
    )
    centre = centroid(outline)
    from_first = (centre - turn.apply(first.cut.centre_mm)).conjugate() * first.px_per_mm
    centre_px = first.centre_px[0] + from_first.real, first.centre_px[1] + from_first.imag
    seen = Observation(
        outline - centre,
        None,
        first.image,
        centre_px,
        pitch=float(np.median(shapely.area(shapes)) ** 0.5),
        holes=tuple(ring - centre for ring in rings),
    )
    return seen, TruePose(0, turn.inverse() @ Pose(centre), 1.0, is_group=True)


def read_tiling(images: Path) -> Tiling:
    pieces = read_observations(list_images([images])).pieces
    with (answer := images.parent / "poses.csv").open(newline="") as file:
        names = [line["image"] for line in csv.DictReader(file)]
    built = [name for name in names if Path(name).stem == Path(BUILT_IMAGE).stem]
    return Tiling(pieces, true_poses(answer, pieces), len(names) - len(built) + bool(built))


def true_poses(answer: Path, pieces: Sequence[Observation]) -> list[TruePose]:
    """Return the truth about observations, from a `poses.csv`."""
    truth = read_poses(answer, [(piece.image, piece.centre_px, piece.is_group) for piece in pieces])
    return [
        replace(true, unit_mm=true.unit_mm / piece.scale)
        for true, piece in zip(truth, pieces, strict=True)
    ]


def read_poses(answer: Path, seen: Sequence[tuple[str, Sequence[float], bool]]) -> list[TruePose]:
    """Return the truth about frames, each given as (image, origin in pixels, is a built part)."""
    images = defaultdict(list)
    with answer.open(newline="") as file:
        for line in csv.DictReader(file):
            images[line["image"]].append((complex(float(line["x"]), -float(line["y"])), line))
    truth = []
    for image, (x, y), is_group in seen:
        point, line = min(images[image], key=lambda each: abs(each[0] - complex(x, -y)))
        unit_mm, turn = 1 / float(line["px_per_mm"]), math.radians(float(line["turn_deg"]))
        pose = Pose(complex(float(line["x_mm"]), -float(line["y_mm"])), turn)
        pose @= Pose((complex(x, -y) - point) * unit_mm)
        flaw = "" if is_group else line["flaw"]
        truth.append(TruePose(int(line["puzzle"]), pose, unit_mm, flaw, is_group))
    return truth


def _dealt(
    count: int, seed: int, cut: str, options: Sequence[object]
) -> tuple[list[ScannedPiece], float]:
    """Return the pieces that these options of `puzzle generate` give, and their noise in mm."""
    generate.add_arguments(parser := argparse.ArgumentParser())
    words = ["--pieces", count, "--cut", cut, "--out", "", *options]
    parsed = parser.parse_args([str(word) for word in words])
    return deal_puzzle(count, seed, generate.troubles_of(parsed)), parsed.noise * NOISE_MM
