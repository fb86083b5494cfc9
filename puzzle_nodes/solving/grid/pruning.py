"""Take back what does not hold, now that the pieces around it are known.

Growth may be greedy because this is strict. A piece, or a group of pieces, stays in its cluster
only if all its joints with the rest are sure when they are taken together.
"""

import numpy as np

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.grid.descriptors import next_side
from puzzle_nodes.matching.grid.evidence.total import Evidence
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.solving.cuts import cut_weak_groups
from puzzle_nodes.solving.grid.board import Board, closed_corners
from puzzle_nodes.solving.grid.diagonals import diagonals
from puzzle_nodes.solving.grid.odds import caution, joint_llrs, log_absence, log_choices
from puzzle_nodes.solving.odds import KEPT


def prune(board: Board, evidence: Evidence) -> Floats:
    """Part the clusters along every cut that is not sure.

    Return the log odds of the weakest cut through each joint that is left.
    """
    tips, tip_llrs = diagonals(board, evidence)
    while True:
        joints, choices = board.joints(), log_choices(board, evidence)
        choices += log_absence(board, evidence)
        corners = closed_corners(board.mate, joints.ravel())
        still = np.diff(board.cluster[tips // 4])[:, 0] == 0
        edges = np.concatenate([np.tile(joints, 2), corners, np.tile(tips[still], 2)]) // 4
        llrs = joint_llrs(board, evidence, joints)
        llrs = np.concatenate([llrs, evidence.corners.loop_llr(corners), tip_llrs[still]])
        # One joint can be false and yet fit perfectly, so a thin seam is crossed late.
        late = np.append(_thinness(board, joints), np.repeat([0, 2], [len(corners), still.sum()]))
        cuts = cut_weak_groups(
            board.cluster, edges, llrs, late, choices + KEPT, caution(board, evidence)
        )
        labels = components(len(board.cluster), joints[cuts.kept[: len(joints)]] // 4)
        # A cluster must also outweigh the prior of all its pieces, which a ring of fair joints
        # may not. Its first joint is picked from all sides: damaged leftovers can suit each other.
        sizes = np.bincount(labels)
        total = np.bincount(labels[edges[cuts.kept, 0]], llrs[cuts.kept], len(sizes))
        odds = (total - (sizes - 2) * choices - max(choices, evidence.shape.log_choices))[labels]
        labels = np.where(odds < KEPT, len(sizes) + np.arange(len(labels)), labels)
        if (np.diff(labels[joints // 4]) == 0).all():
            return cuts.by_edge[: len(joints)] - choices
        board.regroup(labels)


def _thinness(board: Board, joints: Ints) -> Ints:
    """Return 2 for a bridge of the graph, 1 for a joint in a cut of two, and else 0."""
    # A walk along the pieces' edges goes once round a hole, a corner or the whole cluster.
    sides = np.arange(len(board.mate))
    onward = next_side(np.where(board.mate < 0, sides, board.mate))
    faces = np.sort(components(len(sides), np.stack([sides, onward], axis=1))[joints], axis=1)
    _, pair, counts = np.unique(faces @ [len(sides), 1], return_inverse=True, return_counts=True)
    return np.where(faces[:, 0] == faces[:, 1], 2, counts[pair] > 1)
