"""Merge clusters: those that a loop joins, those that share a seam, and those with one joint."""

import math

import numpy as np

from puzzle_nodes.matching.grid.evidence.total import Evidence
from puzzle_nodes.model.geometry import Floats, Ints
from puzzle_nodes.solving.grid.board import STEP_ARRAY, Board, Merge
from puzzle_nodes.solving.grid.loops import find_loops
from puzzle_nodes.solving.grid.odds import log_choices
from puzzle_nodes.solving.grid.shifts import oversteps
from puzzle_nodes.solving.odds import LEAD


def merge_loops(board: Board, evidence: Evidence, candidates: Ints, odds: float) -> None:
    """Join the pieces of the loops that (n, 2) candidate joints close.

    A loop may run through joints that are already made, which is how a cluster gains a new row.
    """
    made, choices = board.joints(), log_choices(board, evidence)
    # Each joint picks its mate out of all sides, but for the last of a loop, which has no choice.
    scores = np.concatenate([np.zeros(len(made)), evidence.llr(*candidates.T) - choices])
    joints = np.concatenate([made, candidates])
    loops = find_loops(len(board.mate), joints, scores, evidence.corners.loop_llr, LEAD)
    joints, support = loops[loops.scores > odds - choices].distinct_joints()
    unmade = board.mate[joints[:, 0]] != joints[:, 1]
    twice = joints[unmade & (support > 1)]
    for side, mate in (twice if len(twice) else joints[unmade]).tolist():
        merge = board.plan(side, mate)
        if merge and (len(merge.seam) == 1 or seam_llr(board, merge, evidence) > choices / 2):
            board.apply(merge)


def merge_seams(board: Board, evidence: Evidence, candidates: Ints, odds: float) -> None:
    """Join clusters at the relative poses for which several candidate joints vote."""
    pieces = candidates // 4
    apart = np.diff(board.cluster[pieces])[:, 0] != 0
    candidates = candidates[~board.free()[pieces].any(axis=1) & apart]
    _merge(board, evidence, _voted(board, candidates, evidence.llr(*candidates.T)), odds)


def merge_singly(board: Board, evidence: Evidence, candidates: Ints, odds: float) -> None:
    """Hang pieces and clusters on others by one joint that has no rival."""
    needed, llrs = log_choices(board, evidence) + odds, evidence.llr(*candidates.T)
    near = llrs > needed - LEAD
    total = np.bincount(candidates[near].ravel(), np.exp(llrs[near]).repeat(2), len(board.mate))
    alone = np.exp(llrs) > total[candidates].max(axis=1) / (1 + math.exp(-LEAD))
    chosen = np.flatnonzero(alone & (llrs > needed))
    _merge(board, evidence, candidates[chosen[np.argsort(-llrs[chosen], kind="stable")]], odds)


def seam_llr(board: Board, merge: Merge, evidence: Evidence) -> float:
    """Return the evidence of all the joints and corners that a merge would make."""
    seam = np.array(merge.seam)
    if len(merge.places) > 1 and oversteps(board, evidence.straight, seam):
        return -math.inf
    corners = evidence.corners.loop_llr(board.corners_closed_by(merge))
    return float(evidence.llr(*seam.T).sum() + corners.sum())


def _merge(board: Board, evidence: Evidence, joints: Ints, odds: float) -> None:
    needed = log_choices(board, evidence) + odds
    for side, mate in joints.tolist():
        if (merge := board.plan(side, mate)) and seam_llr(board, merge, evidence) > needed:
            board.apply(merge)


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
