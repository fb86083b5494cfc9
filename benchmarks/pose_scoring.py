"""Count the right and wrong pieces of a layout of any cut. It shares no code with the solver."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from benchmarks.tilings import TruePose, read_poses
from puzzle_nodes.api import Layout
from puzzle_nodes.model.plane.geometry import Flags
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.sim.puzzles.box import FACE_DOWN

# A scan's error is a twentieth of these, and a wrong mate is off by a piece or more.
_SHIFT_TOLERANCE_MM = 2.0
_TURN_TOLERANCE = np.radians(7)

_NEAREST = 12
"""How many pieces each is compared with. Large pieces have about this many neighbours."""

_SCALE_TOLERANCE = 0.02
"""How far a solver's estimate of a built part's scale may be off."""


@dataclass(frozen=True)
class PoseScore:
    pieces: int
    """A built part counts as one, here and below."""
    placed: int
    largest: int
    """The number of pieces in the largest island."""
    wrong_ids: tuple[int, ...]

    @property
    def wrong(self) -> int:
        return len(self.wrong_ids)

    def __str__(self) -> str:
        return (
            f"{self.placed:,} of {self.pieces:,} placed, {self.largest:,} in the largest island, "
            f"{self.wrong:,} wrong"
        )


def score_poses(layout: Layout, truth: Sequence[TruePose]) -> PoseScore:
    """Judge a layout whose ids are places in `truth`, and whose unit is that of the loose pieces.

    Two pieces near each other agree if they lie as they truly do. Of an island's groups of pieces
    that agree, the one with the built part is right, or else the largest, and the rest are wrong.
    So a slow drift is no error, and every piece of a wrongly attached group is one. Twins that
    have changed places are wrong.
    """
    islands: dict[int, list[int]] = {}
    for piece in layout.poses:
        islands.setdefault(layout.island_of(piece), []).append(piece)
    unit_mm = _unit_mm(truth)
    wrong = [
        piece
        for ids in islands.values()
        for piece, right in zip(ids, _right(ids, layout, truth, unit_mm), strict=True)
        if not right
    ]
    largest = max(map(len, islands.values()), default=0)
    return PoseScore(len(truth), len(layout.poses), largest, tuple(sorted(wrong)))


def judged_poses(layout: Layout, truth: Sequence[TruePose]) -> list[tuple[float, bool]]:
    """Return the confidence of each joint, and whether its two pieces truly lie so."""
    unit_mm = _unit_mm(truth)

    def right(joint: Joint) -> bool:
        one, other = truth[joint.piece], truth[joint.other]
        laid = layout.poses[joint.other].inverse() @ layout.poses[joint.piece]
        true = other.pose_mm.inverse() @ one.pose_mm
        return (
            one.puzzle == other.puzzle
            and abs(laid.position * unit_mm - true.position) < 2 * _SHIFT_TOLERANCE_MM
            and abs(math.remainder(laid.angle - true.angle, math.tau)) < _TURN_TOLERANCE
        )

    return [(joint.confidence, right(joint)) for joint in layout.joints]


def read_solution(solution: Path, answer: Path) -> tuple[Layout, list[TruePose]]:
    """Return what is needed to score a `solution.json` against a `poses.csv`."""
    entries = json.loads(solution.read_text())["pieces"]
    placed = {n: entry for n, entry in enumerate(entries) if entry["island"] is not None}
    seen = [(Path(e["image"]).name, e["centre_px"], e.get("group", False)) for e in entries]
    truth = read_poses(answer, seen)
    scale = truth[0].unit_mm / _unit_mm(truth)  # positions are in the first image's pixels
    poses = {
        n: Pose(complex(*e["position_px"]).conjugate() * scale, math.radians(e["turn_deg"]))
        for n, e in placed.items()
    }
    return Layout(poses, islands={n: entry["island"] for n, entry in placed.items()}), truth


def _unit_mm(truth: Sequence[TruePose]) -> float:
    return float(np.median([true.unit_mm for true in truth if not true.is_group] or [1]))


def _right(ids: list[int], layout: Layout, truth: Sequence[TruePose], unit_mm: float) -> Flags:
    if (count := len(ids)) == 1:
        return np.ones(1, bool)
    laid = np.array([layout.poses[n].position for n in ids]) * unit_mm
    true = np.array([truth[n].pose_mm.position for n in ids])
    turn = np.exp(1j * np.array([truth[n].pose_mm.angle - layout.poses[n].angle for n in ids]))
    puzzle = np.array([-1 - n if truth[n].flaw == FACE_DOWN else truth[n].puzzle for n in ids])
    groups = [place for place, n in enumerate(ids) if truth[n].is_group]

    xy = np.column_stack([laid.real, laid.imag])
    near = KDTree(xy).query(xy, min(count, _NEAREST + 1))[1]
    one, other = np.repeat(np.arange(count), near.shape[1]), near.ravel()
    # Where each of two pieces would put the point between them, were it the one that is right.
    half = (laid[other] - laid[one]) / 2
    shift = true[one] + turn[one] * half - (true[other] - turn[other] * half)
    for group in groups:
        # A built part's origin may be far from a piece, so they are compared at the piece.
        reach, true_reach = turn[group] * (laid - laid[group]), true - true[group]
        ratios = np.delete(true_reach, group) / (np.delete(reach, group) + 1e-9)
        close = ratios.real[np.abs(ratios - 1) < _SCALE_TOLERANCE]
        scale = np.median(close) if len(close) else 1
        one, other = np.r_[one, np.full(count, group)], np.r_[other, np.arange(count)]
        shift = np.r_[shift, scale * reach - true_reach]
    agree = (
        (np.abs(shift) < _SHIFT_TOLERANCE_MM)
        & (np.abs(np.angle(turn[one] / turn[other])) < _TURN_TOLERANCE)
        & (puzzle[one] == puzzle[other])
    )
    graph = coo_matrix((np.ones(agree.sum()), (one[agree], other[agree])), (count, count))
    labels = connected_components(graph, directed=False)[1]
    return labels == (labels[groups[0]] if groups else Counter(labels).most_common(1)[0][0])
