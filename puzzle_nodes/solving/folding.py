"""Solve a repeated die once, on the average of its twins, and then lay out every copy."""

import numpy as np

from puzzle_nodes.matching.colour_evidence import ColourEvidence
from puzzle_nodes.matching.descriptors import next_side
from puzzle_nodes.matching.twins import Twins
from puzzle_nodes.solving.board import Board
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
