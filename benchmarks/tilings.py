"""Generated puzzles of any cut, with the true pose of each piece."""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.puzzles import generated_files
from puzzle_nodes.api import Observation, list_images, read_pieces
from puzzle_nodes.cli import generate
from puzzle_nodes.model.geometry import centroid, resample_closed
from puzzle_nodes.model.observation import OUTLINE_POINTS
from puzzle_nodes.model.pose import Pose
from puzzle_nodes.sim.puzzles.scans import (
    NOISE_MM,
    ScannedPiece,
    deal_puzzle,
    roughened,
    write_poses,
)
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.pieces import piece_of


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


def generated_tiling(count: int, seed: int, cut: str, *options: object) -> Tiling:
    """Return the pieces that are traced from what `puzzle generate` writes with these options."""
    with generated_files(count, seed, "--cut", cut, *options) as images:
        if not (answer := images.parent / "poses.csv").exists():
            write_poses(_dealt(count, seed, cut, options)[0], answer)
        return read_tiling(images)


def outlined_tiling(count: int, seed: int, cut: str, *options: object) -> Tiling:
    """Return the same puzzle without drawing it: rough outlines in millimetres, with no print."""
    dealt, noise_mm = _dealt(count, seed, cut, options)
    rng, tiling = np.random.default_rng([seed, 1]), Tiling([], [])
    for piece in dealt:
        rough = Pose(0j, piece.angle).apply(roughened(piece.cut.outline_mm, noise_mm, rng))
        outline = resample_closed(rough, OUTLINE_POINTS)
        centre = centroid(outline)
        seen = piece_of(outline, find_corners(outline), piece.image, centre)
        pose = Pose(piece.cut.centre_mm, -piece.angle) @ Pose(centre)
        tiling.pieces.append(replace(seen, centre_px=piece.centre_px))
        tiling.truth.append(TruePose(piece.cut.puzzle, pose, 1.0, piece.cut.flaw))
    return tiling


def read_tiling(images: Path) -> Tiling:
    pieces = read_pieces(list_images([images])).pieces
    return Tiling(pieces, true_poses(images.parent / "poses.csv", pieces))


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
