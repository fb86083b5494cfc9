"""The likeliest joints that were not sure enough to make. A person can settle each one."""

from collections import defaultdict

import numpy as np

from puzzle_nodes.model.plane.geometry import fit_rigid
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.solving.grid.growth import Growth
from puzzle_nodes.solving.grid.merging import seam_llr
from puzzle_nodes.solving.grid.odds import log_choices
from puzzle_nodes.solving.odds import LEAST_DOUBT, MOST_DOUBT

_TRIED = 6
"""Candidates that are weighed in full, for each loose piece or cluster."""


def find_doubts(growth: Growth) -> list[Joint]:
    """Return the best guess for each loose piece and lesser cluster that has one, best first."""
    board, evidence = growth.board, growth.evidence
    if len(board.clusters) == 1:
        return []
    candidates, choices = growth.beliefs().joints, log_choices(board, evidence)
    candidates = candidates[np.diff(board.cluster[candidates // 4])[:, 0] != 0]
    scores = evidence.llr(candidates[:, 0], candidates[:, 1])
    tried: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for joint in candidates[np.argsort(-scores, kind="stable")[: (scores > 0).sum()]].tolist():
        side, mate = sorted(joint, key=lambda end: len(board.clusters[board.cluster[end // 4]]))
        tried[board.cluster[side // 4]].append((side, mate))

    doubts = {}
    for joints in tried.values():
        ways = {}
        for side, mate in joints[:_TRIED]:
            merge = board.plan(mate, side)
            if merge and (way := (merge.cluster, merge.places[0])) not in ways:
                ways[way] = seam_llr(board, merge, evidence) - choices, side, mate
        if ways:
            odds, side, mate = max(ways.values())
            piece, other = growth.pieces[side // 4].id, growth.pieces[mate // 4].id
            total = np.logaddexp.reduce([0, *(each for each, _, _ in ways.values())])
            if (chance := float(np.exp(odds - total))) >= LEAST_DOUBT:
                turn, shift = fit_rigid(evidence.sides[side], evidence.sides[mate, ::-1])
                pose = Pose(complex(shift), float(np.angle(turn)))
                doubt = Joint(piece, other, min(chance, MOST_DOUBT), pose)
                doubts[frozenset((piece, other))] = doubt
    return sorted(doubts.values(), key=lambda doubt: -doubt.confidence)
