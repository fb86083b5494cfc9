"""Find merges: of clusters that a loop joins, that share a seam, or that have one joint."""

import math
from collections.abc import Iterator

import numpy as np

from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.solving.sides.beliefs import Beliefs, propagate
from puzzle_nodes.solving.sides.board import STEP_ARRAY, Board, Merge, closed_corners
from puzzle_nodes.solving.sides.odds import log_choices
from puzzle_nodes.solving.sides.shifts import oversteps


def beliefs_on(board: Board, evidence: Evidence, candidates: Ints, llrs: Floats) -> Beliefs:
    """Return the beliefs in (n, 2) candidate joints.

    A loop may run through joints that are already made, which is how a cluster gains a new row.
    """
    made, choices = board.joints(), log_choices(board, evidence)
    closed = np.bincount(
        closed_corners(board.mate, made.ravel()).ravel(), minlength=len(board.mate)
    )
    made = made[closed[made].sum(axis=1) < 2]
    joints, llrs = np.concatenate([candidates, made]), np.append(llrs, np.full(len(made), np.inf))
    return propagate(evidence, joints, llrs, choices)[: len(candidates)]


def loop_merges(board: Board, evidence: Evidence, beliefs: Beliefs, odds: float) -> Iterator[Merge]:
    """Yield the joints that loops bear out at these odds, the surest first."""
    choices, chosen = log_choices(board, evidence), beliefs.in_loops(odds)
    believed = np.full(len(board.mate), -1)
    believed[chosen] = chosen[:, ::-1]
    for side, mate in chosen.tolist():
        if (merge := board.plan(side, mate)) and (
            all(believed[one] == other for one, other in merge.seam)
            or seam_llr(board, merge, evidence) > choices / 2
        ):
            yield merge


def seam_merges(board: Board, evidence: Evidence, beliefs: Beliefs, odds: float) -> Iterator[Merge]:
    """Yield the merges at the relative poses for which several candidate joints vote."""
    pieces = beliefs.joints // 4
    apart = np.diff(board.cluster[pieces])[:, 0] != 0
    between = beliefs[~board.free()[pieces].any(axis=1) & apart]
    needed = log_choices(board, evidence) + odds
    for side, mate in _voted(board, between.joints, between.llrs).tolist():
        if (merge := board.plan(side, mate)) and seam_llr(board, merge, evidence) > needed:
            yield merge


def single_merges(
    board: Board, evidence: Evidence, beliefs: Beliefs, odds: float
) -> Iterator[Merge]:
    """Yield the merges that hang pieces and clusters on others by one joint."""
    choices, chosen = log_choices(board, evidence), beliefs.best_first(odds)
    for (side, mate), llr in zip(chosen.joints.tolist(), chosen.llrs.tolist(), strict=True):
        if merge := board.plan(side, mate):
            alone = len(merge.seam) == len(merge.places) == 1
            if (llr if alone else seam_llr(board, merge, evidence)) > choices + odds:
                yield merge


def seam_llr(board: Board, merge: Merge, evidence: Evidence) -> float:
    """Return the evidence of all the joints and corners that a merge would make."""
    seam = np.array(merge.seam)
    if len(merge.places) > 1 and oversteps(board, evidence.straight, seam):
        return -math.inf
    corners = evidence.corners.loop_llr(board.corners_closed_by(merge))
    return float(evidence.llr(*seam.T).sum() + corners.sum())


def _voted(board: Board, joints: Ints, llrs: Floats) -> Ints:
    """Return one joint for each relative pose with more than one vote, best first."""
    swap = board.cluster[joints[:, 0] // 4] > board.cluster[joints[:, 1] // 4]
    joints = np.where(swap[:, None], joints[:, ::-1], joints)
    side, mate = joints.T
    direction, cell = board.facing(side)
    turns = (direction + 2 - board.facing(mate)[0]) % 4
    shift = cell - board.cell[mate // 4] * STEP_ARRAY[turns]
    poses = np.stack([*board.cluster[joints.T // 4], turns, shift.real, shift.imag], axis=1)
    _, first, pose, votes = np.unique(
        poses.astype(int), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.argsort(-np.bincount(pose.ravel(), llrs, len(first)), kind="stable")
    return joints[first[order[votes[order] > 1]]]
