"""Cuts that are no grid, and built parts: real ones, and generated ones beside a grid."""

import json
import math

import numpy as np
from scipy.spatial import KDTree

from benchmarks.built import built_files, score_built
from benchmarks.command import Cost, solved_files
from benchmarks.pose_scoring import PoseScore, read_solution, score_poses
from benchmarks.puzzles import data, generated_files, real
from benchmarks.solving import solve
from benchmarks.tilings import generated_tiling
from puzzle_nodes.api import Layout, Observation, list_images
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.calibration import WINDOW
from puzzle_nodes.matching.windows.index import WindowIndex
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.outlines import Outlines, rings_of
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.vision.io.batch import read_observations

_CUTS = ("offset", "random", "round")
_SEEDS = 5


def run() -> None:
    generated_cuts()
    large_cuts()
    incomplete_cuts()
    real_cuts()
    built_parts()
    ranks()


def generated_cuts() -> None:
    for seed in range(_SEEDS):
        grid = _grid(1000, seed)
        for cut in _CUTS:
            score, cost = _command(1000, seed, cut)
            taken = f"{cost.wall_s:.1f} s, {cost.wall_s / grid.wall_s:.1f} times a grid"
            print(f"{cut}, seed {seed}: {score}, {taken}", flush=True)


def large_cuts() -> None:
    print(f"From 1,000 to 5,000, n log n grows {5 * math.log(5000) / math.log(1000):.1f} times")
    for cut in _CUTS:
        (_, small), (score, large) = (_command(count, 0, cut) for count in (1000, 5000))
        time, memory = large.wall_s / small.wall_s, large.peak_gib / max(small.peak_gib, 1e-9)
        cost = f"{large.wall_s:.0f} s (x {time:.1f}), {large.peak_gib:.2f} GiB (x {memory:.1f})"
        print(f"{cut}: {score}, {cost}", flush=True)


def incomplete_cuts() -> None:
    for cut in _CUTS:
        for seed in range(_SEEDS):
            score, cost = _command(1000, seed, cut, "--missing", 0.1)
            print(f"{cut} less a tenth, seed {seed}: {score}, {cost.wall_s:.0f} s", flush=True)


def real_cuts() -> None:
    for images in sorted(data("any-cut").iterdir()):
        with solved_files(images) as (solution, cost):
            summary = json.loads(solution.read_text())["summary"]
            print(f"{images.name}: {summary} {cost.wall_s:.1f} s", flush=True)


def built_parts() -> None:
    for name in ("white-1000", "outlines-1026"):
        for seed, pitch_px in enumerate((120, 60, 160, 90, 120)):
            with (
                built_files(name, 50, seed, 20, pitch_px, seams=not seed % 2) as images,
                solved_files(images) as (solution, cost),
            ):
                score = score_built(*read_solution(solution, images.parent / "poses.csv"))
            print(f"{name} built, seed {seed}: {score}, {cost.wall_s:.1f} s", flush=True)


def ranks() -> None:
    for images in sorted(data("any-cut").iterdir()):
        print(f"{images.name}: {_first_rank(read_observations(list_images([images])).pieces)}")
    for name in ("white-1000/pieces", "outlines-1026/pieces", "scans-1008/backs"):
        print(f"{name}: {_first_rank(real(name).pieces)}", flush=True)
    for cut in _CUTS:
        for count in (100, 1000):
            print(
                f"{count:,} {cut}: {_first_rank(generated_tiling(count, 0, cut).pieces)}",
                flush=True,
            )


def _first_rank(pieces: list[Observation]) -> str:
    """Say for how many tabs and blanks the index proposes first what the solution has there."""
    layout: Layout = solve(pieces)
    size, placed = typical_size(pieces), sorted(layout.poses)
    laid = Posed.of(range(len(placed)), [layout.poses[number] for number in placed])
    laid = Posed(laid.piece, laid.rotation, laid.position / size)
    outlines = Outlines([rings_of(pieces[number], size) for number in placed], 0)
    keypoints = find_keypoints(outlines, WINDOW)
    # The head of a tab is the strongest keypoint within half a window.
    bend = np.abs(keypoints.curvature)
    heads = np.flatnonzero(
        keypoints.strong & (bend > np.roll(bend, 1)) & (bend > np.roll(bend, -1))
    )
    walls = laid[keypoints.piece[heads]]
    windows = keypoints.windows[heads] * walls.rotation[:, None] + walls.position[:, None]
    # Those on the rim have no mate.
    points = outlines.points * laid.rotation[outlines.piece] + laid.position[outlines.piece]
    near = KDTree(to_xy(points)).query(to_xy(windows[:, 6:19:6]), 4)[1]
    windows = windows[(outlines.piece[near] != walls.piece[:, None, None]).any(axis=2).all(axis=1)]
    first = WindowIndex(outlines, keypoints, np.arange(len(bend))).mates(windows, 3)
    first_laid = first.laid[np.unique(first.query, return_index=True)[1]]
    right = np.abs(first_laid.position - laid.position[first_laid.piece]) < 0.15
    return f"the true mate ranks first for {right.mean():.0%} of {len(windows):,} windows"


def _grid(count: int, seed: int) -> Cost:
    with generated_files(count, seed) as images, solved_files(images) as (_, cost):
        return cost


def _command(count: int, seed: int, cut: str, *options: object) -> tuple[PoseScore, Cost]:
    with (
        generated_files(count, seed, "--cut", cut, *options) as images,
        solved_files(images) as (solution, cost),
    ):
        return score_poses(*read_solution(solution, images.parent / "poses.csv")), cost
