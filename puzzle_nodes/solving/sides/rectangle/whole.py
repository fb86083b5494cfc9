"""Solve a small puzzle as one whole, by beam search, where no part of it is sure on its own.

Few pieces close few loops, so there is little to train on. But if they all make one rectangle,
with every straight side on its border, that is more evidence than any accident could give.
"""

import math

import numpy as np

from puzzle_nodes.matching.sides.descriptors import describe, is_tabbed
from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.matching.sides.twins import Twins
from puzzle_nodes.model.plane.geometry import Flags, Ints
from puzzle_nodes.solving.search.cuts import cut_weak_groups
from puzzle_nodes.solving.search.odds import KEPT, LEAD, SURE
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.board import Board, closed_corners
from puzzle_nodes.solving.sides.odds import AT_HOME
from puzzle_nodes.solving.sides.rectangle.beam import fill_rectangle, joints_of
from puzzle_nodes.solving.sides.self_training import Trainer

_MOST_PIECES = 130
_NEARLY_WHOLE = 0.9
"""With more in one cluster, what is left over does not fit, and must not be forced."""

_BORDER_ERROR = 0.15
"""The straight sides tell the length of the border to within this share."""

_TAB_ON_BORDER, _FLAT_INSIDE = -15.0, -6.0
_ROUNDS = 2

_MARGIN = 1.15
"""The best of countless false rectangles nearly outweighs its prior, so a true one does more."""


def whole_rectangle(
    reconstruction: Reconstruction, trainer: Trainer, twins: Twins
) -> Reconstruction | None:
    """Return a new start if all the pieces make a rectangle. Doubtful ones stay loose."""
    count, evidence, board = reconstruction.count, reconstruction.evidence, reconstruction.board
    if count > _MOST_PIECES or board.in_largest().mean() > _NEARLY_WHOLE or board.mirrored.any():
        return None
    flat = ~is_tabbed(describe(evidence.sides))
    grids = [(count // cols, cols) for cols in range(2, math.isqrt(count) + 1) if not count % cols]
    grid = min(grids, key=lambda grid: abs(2 * sum(grid) - flat.sum()), default=None)
    if not grid or abs(2 * sum(grid) / max(1, flat.sum()) - 1) > _BORDER_ERROR:
        return None
    borders, pairs = np.float32(_TAB_ON_BORDER) * ~flat, np.indices((len(flat),) * 2)
    for done in range(_ROUNDS + 1):
        llrs = (evidence.llr(*pairs) + _FLAT_INSIDE * flat[pairs].sum(axis=0)).astype(np.float32)
        # A beam keeps few rivals of the cells that it fills first, so it goes both ways.
        found = [fill_rectangle(llrs, borders, *shape) for shape in {grid, grid[::-1]}]
        ways = np.concatenate([joints_of(layouts) for layouts, _ in found])
        scores = np.concatenate([totals for _, totals in found])
        # One filling ties with itself turned round. Sorted, both train the evidence alike.
        joints = np.unique(np.sort(ways[scores.argmax()]), axis=0)
        if done < _ROUNDS:
            evidence = trainer.like(evidence).trained_on(joints).evidence
    # Part of a larger puzzle can be forced into a rectangle too. The sure joints hold either way,
    # so none may break, and the new ones alone must place the other clusters around the largest.
    sure, best = board.joints(), scores.max()
    broken, added = _lacking(joints, sure, twins), best - llrs[tuple(sure.T)].sum()
    corners = flat.reshape(-1, 4).sum(axis=1) == 2
    loose = _needed(len(board.clusters) - 1, int((corners & board.free()).sum()))
    if broken.any() or best < _needed(count, int(corners.sum())) + SURE or added < loose + KEPT:
        return None
    # A piece that a near rival moves loses all its mates, and its neighbours only one.
    doubtful = _lacking(joints, ways[scores > scores.max() - LEAD], twins) > 1
    whole = Board(count)
    whole.rivals = board.rivals
    whole.join(joints[_held(evidence, joints) & ~doubtful[joints // 4].any(axis=1)])
    # No other piece is left to take a place.
    whole.context[whole.mate >= 0] = SURE
    return Reconstruction(whole, evidence)


def _held(evidence: Evidence, joints: Ints) -> Flags:
    """Return which joints are in no cut that fits badly.

    A stranger, or half of another puzzle, can complete a rectangle and yet fit nowhere.
    """
    mate = np.full(len(evidence.sides), -1)
    mate[joints] = joints[:, ::-1]
    corners = closed_corners(mate, joints.ravel())
    edges = np.concatenate([np.tile(joints, 2), corners]) // 4
    llrs = np.append(evidence.llr(*joints.T), evidence.corners.loop_llr(corners))
    cluster, late = np.zeros(len(mate) // 4, int), np.zeros(len(llrs), int)
    return cut_weak_groups(cluster, edges, llrs, late, AT_HOME, AT_HOME).kept[: len(joints)]


def _needed(parts: int, corners: int) -> float:
    """Return the LLR at which one arrangement of so many parts is as likely as not.

    Each has a choice of places and of four turns. Its `corners` can only change places.
    """
    corners = min(corners, 4, parts)
    return _MARGIN * ((parts - corners) * math.log(4 * parts) + math.lgamma(1 + corners))


def _lacking(joints: Ints, others: Ints, twins: Twins) -> Ints:
    """Return how many sides of each piece are in `others` that `joints` lack, twins aside."""
    total = len(twins.original)
    known, keys = (np.sort(twins.original[each]) @ [total, 1] for each in (joints, others))
    return np.isin(np.arange(total), others[~np.isin(keys, known)]).reshape(-1, 4).sum(axis=1)
