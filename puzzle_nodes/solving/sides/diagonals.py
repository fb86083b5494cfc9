"""The evidence of pieces that touch only at a corner, across a pair of holes.

No joint holds such corners together. If they meet all the same, the chain of joints that leads
from one to the other is borne out.
"""

import math

import numpy as np

from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.matching.statistics import deviation, log_t
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.sides.board import CORNER_STEPS, Board, place_keys

_USUAL_MISS = 0.015
"""How far apart the corners of real pieces lie, in piece sizes. It stands in while few meet."""


def diagonals(board: Board, evidence: Evidence) -> tuple[Ints, Floats]:
    """Return the (n, 2) sides whose pieces touch only where they start, and each pair's LLR."""
    pairs, lone = _opposite_corners(board)
    if not lone.any():
        return pairs[lone], np.zeros(0)
    sides, piece = evidence.sides, pairs // 4
    rotation, position = board.poses(sides, steps=2)
    places = sides[pairs, 0] * rotation[piece] + position[piece]
    # Measured along the diagonal, the cut's width is the same offset at every corner.
    towards = board.cell[piece[:, 1]] - board.cell[piece[:, 0]]
    miss = (places[:, 1] - places[:, 0]) * towards.conj() / math.sqrt(2)
    miss -= np.median(miss.real)
    braced = np.concatenate([miss.real[~lone], miss.imag[~lone]])
    # A piece that hangs by one joint also swings, by that joint's share of a loop's error.
    true = math.hypot(deviation(braced, _USUAL_MISS), evidence.corners.closure / 2)
    lengths = np.abs(sides[:, -1] - sides[:, 0]).reshape(-1, 4)
    unlike = deviation((lengths[:, :2] - lengths[:, 2:]).ravel(), _USUAL_MISS)
    chance = math.hypot(true, min(unlike, evidence.corners.chance_closure / math.sqrt(2)))
    parts = np.stack([miss.real[lone], miss.imag[lone]])
    return pairs[lone], (log_t(parts, true) - log_t(parts, chance)).sum(axis=0)


def _opposite_corners(board: Board) -> tuple[Ints, Flags]:
    """Return the (n, 2) sides that start at one point from opposite cells, and which are alone."""
    sides = np.flatnonzero(np.repeat(~board.free(), 4))
    direction = (sides + board.quarter[sides // 4]) % 4
    point = 2 * board.cell[sides // 4] + CORNER_STEPS[direction]
    distinct, place = np.unique(place_keys(board.cluster[sides // 4], point), return_inverse=True)
    around = np.full((len(distinct), 4), -1)
    around[place, direction] = sides
    pairs = np.concatenate([around[:, ::2], around[:, 1::2]])
    lone = np.tile((around >= 0).sum(axis=1) == 2, 2)
    both = (pairs >= 0).all(axis=1)
    return pairs[both], lone[both]
