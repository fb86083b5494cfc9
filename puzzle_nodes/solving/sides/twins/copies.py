"""Lay out every copy of a die that was solved once, on the average of its twins."""

from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.matching.sides.evidence.shared import SideLlr
from puzzle_nodes.matching.sides.twins import Twins
from puzzle_nodes.solving.search.odds import LEAD
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.board import Board
from puzzle_nodes.solving.sides.holes.filling import plain_fillings
from puzzle_nodes.solving.sides.merging import seam_merges
from puzzle_nodes.solving.sides.odds import log_choices
from puzzle_nodes.solving.sides.proposer import SideProposer
from puzzle_nodes.solving.sides.twins.sorting import sort_copies

_NEVER = -50.0


def lay_copies(die: Board, twins: Twins, by_print: SideLlr | None) -> Board:
    """Return a board with each cluster of shapes laid once for each copy of those shapes.

    The copies are left to meet at their seams as any other clusters do.
    """
    group, board = twins.group, Board(len(twins.group))
    order = np.argsort(group, kind="stable")
    _, start, copies = np.unique(group[order], return_index=True, return_counts=True)
    firsts = 4 * order + -twins.original[4 * order] % 4
    places = np.minimum(start[:, None] + np.arange(copies.max()), len(order) - 1)
    laid = np.where(np.arange(copies.max()) < copies[:, None], firsts[places], -1)
    joints = die.joints()
    if twins.usual_copies > 2:
        # A shape with fewer copies may be a seam's or the border's, so its place is still open.
        joints = joints[(copies[joints // 4] == twins.usual_copies).all(axis=1)]
    for copy in (sort_copies(laid, joints, by_print) if by_print else laid).T:
        both = joints[(copy[joints // 4] >= 0).all(axis=1)]
        board.join(next_side(copy[both // 4], both))
    return board


def chain_copies(proposer: SideProposer) -> None:
    """Join three copies or more, by the usual steps but with one choice at a time.

    The pieces along a seam have near twins on the border, which differ in one straight side.
    Either fits, so each line of them is begun once and finished in kind, and the border is last.
    """
    board, evidence = proposer.reconstruction.board, proposer.reconstruction.evidence
    evidence = replace(evidence, corners=replace(evidence.corners, broken_border_llr=_NEVER))
    strict, twins = Reconstruction(board, evidence), proposer.twins
    straights = evidence.straight.reshape(-1, 4).sum(axis=1)
    while strict.parts > 1:
        beliefs, choices = proposer.beliefs(), log_choices(board, evidence)
        if strict.apply(seam_merges(board, evidence, beliefs, LEAD)):
            continue
        if strict.apply(plain_fillings(strict, twins, 0)):
            continue
        joints = np.concatenate([beliefs.joints, beliefs.joints[:, ::-1]])
        joints = joints[board.in_largest()[joints[:, 0] // 4] & board.free()[joints[:, 1] // 4]]
        llrs = evidence.llr(*joints.T)
        in_copy = twins.copies[joints[:, 0] // 4] == twins.usual_copies
        # A seam has two lines of pieces. It is finished before another is begun.
        order = np.lexsort((-llrs, in_copy, straights[joints[:, 1] // 4]))
        order = order[llrs[order] > choices + LEAD]
        merge = next(filter(None, (board.plan(*joint) for joint in joints[order].tolist())), None)
        if merge is None:
            return
        board.apply(merge)
