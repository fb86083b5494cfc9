"""Solve a repeated die once, on the average of its twins, and then lay out every copy."""

import numpy as np

from puzzle_nodes.matching.colour_evidence import ColourEvidence
from puzzle_nodes.matching.descriptors import describe, next_side, shaped_sides
from puzzle_nodes.matching.evidence import Evidence, Trusted
from puzzle_nodes.matching.index import Candidates, SideIndex
from puzzle_nodes.matching.joint_cost import learn_cost
from puzzle_nodes.matching.twins import Twins
from puzzle_nodes.model.geometry import Points
from puzzle_nodes.solving.board import Board, closed_corners
from puzzle_nodes.solving.teaching import CANDIDATES
from puzzle_nodes.solving.twin_choice import sort_copies


def unfold(folded: Board, twins: Twins, colour: ColourEvidence | None) -> Board:
    """Return a board with each island of shapes laid once for each copy of those shapes.

    The copies are left to meet at their seams as any other islands do.
    """
    group, board = twins.group, Board(len(twins.group))
    order = np.argsort(group, kind="stable")
    _, start, copies = np.unique(group[order], return_index=True, return_counts=True)
    firsts = 4 * order + -twins.original[4 * order] % 4
    places = np.minimum(start[:, None] + np.arange(copies.max()), len(order) - 1)
    laid = np.where(np.arange(copies.max()) < copies[:, None], firsts[places], -1)
    joints = folded.joints()
    if twins.usual_copies > 2:
        # A shape with fewer copies may be a seam's or the border's, so its place is still open.
        joints = joints[(copies[joints // 4] == twins.usual_copies).all(axis=1)]
    for copy in (sort_copies(laid, joints, colour) if colour else laid).T:
        both = joints[(copy[joints // 4] >= 0).all(axis=1)]
        for side, mate in next_side(copy[both // 4], both).tolist():
            if merge := board.plan(side, mate):
                board.apply(merge)
    return board


def evidence_for_copies(
    board: Board, sides: Points, twins: Twins, index: SideIndex, colour: ColourEvidence | None
) -> Evidence:
    """Return evidence for the pieces' own sides, so that each copy must prove itself.

    A side's crowd is counted among the distinct shapes, for a twin of its mate is no stranger.
    """
    joints, descriptors = board.joints(), describe(sides)
    cost, costs = learn_cost(descriptors, joints)
    shaped = shaped_sides(descriptors)
    distinct = index.candidates(cost, np.unique(twins.original[shaped]), CANDIDATES)
    rows = np.searchsorted(distinct.sides, twins.original[shaped])
    candidates = Candidates(shaped, distinct.mates[rows], distinct.costs[rows])
    trusted = Trusted(joints, costs, closed_corners(board.mate, joints.ravel()))
    return Evidence(
        sides, cost, candidates, trusted, len(distinct.sides), colour and colour.taught(joints)
    )
