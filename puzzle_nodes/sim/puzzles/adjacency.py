"""Which pieces of a made-up puzzle lie side by side."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.spatial import KDTree

from puzzle_nodes.model.plane.geometry import Flags, outward_normals, to_xy
from puzzle_nodes.sim.puzzles.die import CutPiece

_NEAR_MM = 1.0
_EVERY = 3
"""Every third point of an outline is looked at, which leaves them less than `_NEAR_MM` apart."""


def exposed_points(pieces: Sequence[CutPiece]) -> Flags:
    """Return, for each point of each outline, whether no other piece lies against it."""
    outlines = np.array([piece.outline_mm + piece.centre_mm for piece in pieces])
    beyond = outlines + _NEAR_MM / 2 * np.array([outward_normals(each) for each in outlines])
    shapes = shapely.polygons(to_xy(outlines))
    shapely.prepare(shapes)
    exposed = np.ones(outlines.shape, bool)
    for piece, neighbours in enumerate(neighbours_of(pieces)):
        covered = shapely.contains_xy(shapes[neighbours, None], to_xy(beyond[piece]))
        exposed[piece] = ~covered.any(axis=0)
    return exposed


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
