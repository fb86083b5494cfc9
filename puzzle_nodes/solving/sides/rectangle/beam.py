"""Beam search: fill a whole rectangle cell by cell, keeping the best few hundred ways so far."""

import numpy as np

from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.model.plane.geometry import Floats, Ints

_WORK = 40_000_000
"""Placements that one search may weigh. It sets the width of the beam."""

_NARROWEST, _WIDEST = 100, 3_000


def fill_rectangle(joins: Floats, borders: Floats, rows: int, cols: int) -> tuple[Ints, Floats]:
    """Return the best (ways, rows, cols) layouts and their scores, best first.

    `joins` has the LLR of every two sides as mates, and `borders` that of each on the border.
    A cell holds its piece's upper side; then come the left, the lower and the right.
    """
    sides = np.arange(len(borders))
    left, lower, right = (next_side(sides, turn) for turn in (1, 2, 3))
    below, beside = joins[lower], joins[right][:, left]
    width = int(np.clip(_WORK // (rows * cols * len(sides)), _NARROWEST, _WIDEST))
    laid, scores = np.zeros((1, 0), np.int16), np.zeros(1, np.float32)
    used = np.zeros((1, len(sides) // 4), bool)
    for cell in range(rows * cols):
        row, col = divmod(cell, cols)
        llr = scores[:, None] + (below[laid[:, -cols]] if row else borders)
        llr += beside[laid[:, -1]] if col else borders[left]
        llr += borders[lower] * (row == rows - 1) + borders[right] * (col == cols - 1)
        llr.reshape(len(used), -1, 4)[used] = -np.inf
        count = min(width, 4 * int((~used).sum()))
        way, side = np.divmod(np.argpartition(llr, -count, axis=None)[-count:], len(sides))
        laid, scores = np.column_stack([laid[way], side.astype(np.int16)]), llr[way, side]
        used = used[way]
        used[np.arange(count), side // 4] = True
    order = np.argsort(-scores, kind="stable")
    return laid[order].reshape(-1, rows, cols).astype(int), scores[order]


def joints_of(layouts: Ints) -> Ints:
    """Return the (..., n, 2) pairs of sides that touch in (..., rows, cols) layouts."""
    down = np.stack([next_side(layouts[..., :-1, :], 2), layouts[..., 1:, :]], axis=-1)
    across = np.stack([next_side(layouts[..., :-1], 3), next_side(layouts[..., 1:], 1)], axis=-1)
    shape = (*layouts.shape[:-2], -1, 2)
    return np.concatenate([down.reshape(shape), across.reshape(shape)], axis=-2)
