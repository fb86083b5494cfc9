"""Which pieces of a made-up puzzle lie side by side."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.model.geometry import to_xy
from puzzle_nodes.sim.puzzles.die import CutPiece

_NEAR_MM = 1.0
_EVERY = 3
"""Every third point of an outline is looked at, which leaves them less than `_NEAR_MM` apart."""


def neighbours_of(pieces: Sequence[CutPiece], least_points: int = 1) -> list[list[int]]:
    """Return, for each piece, those with at least this many pairs of points close to its own."""
    points = np.array([piece.outline_mm[::_EVERY] + piece.centre_mm for piece in pieces])
    pairs = KDTree(to_xy(points.ravel())).query_pairs(_NEAR_MM, output_type="ndarray")
    pairs //= points.shape[1]
    pairs, counts = np.unique(
        pairs[pairs[:, 0] != pairs[:, 1]] @ [len(pieces), 1], return_counts=True
    )
    neighbours: list[list[int]] = [[] for _ in pieces]
    for pair in pairs[counts >= least_points].tolist():
        one, other = divmod(pair, len(pieces))
        neighbours[one].append(other)
        neighbours[other].append(one)
    return neighbours
