"""Tell whether what the search for a grid left over is of another cut, or just has no place."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.freeform.calibration import calibrate
from puzzle_nodes.matching.freeform.outlines import rings_of
from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.piece import Piece, typical_size
from puzzle_nodes.model.pose import Pose

_MEET = 0.07
"""In a grid, the corners of mates are this near to each other, in piece sizes."""

_FEWEST, _MANY = 3, 0.2
"""It takes this many seams whose corners miss, and this many for each piece that was tried.
Fewer come about by chance, or by damage."""


def has_other_cut(pieces: Sequence[Piece], grids: Sequence[Cluster]) -> bool:
    """Return whether pieces outside the largest of `grids` surely fit where no corners meet."""
    if 2 * sum(piece.sides is not None for piece in pieces) < len(pieces):
        return True
    largest = max((set(cluster.poses) for cluster in grids), key=len, default=set[int]())
    size, rest = typical_size(pieces), [piece for piece in pieces if piece.id not in largest]
    if len(rest) < _FEWEST:
        return False
    every = np.ones(len(rest), bool)
    learnt = calibrate([rings_of(piece, size) for piece in rest], every, quick=True)
    laid, walls = learnt.sure.laid, learnt.sure.walls.tolist()
    missing = {
        frozenset((piece, wall))
        for piece, wall, pose in zip(laid.piece.tolist(), walls, laid.poses(), strict=True)
        if not _corners_meet(rest[piece], rest[wall], pose, size)
    }
    return len(missing) >= max(_FEWEST, _MANY * learnt.tried)


def _corners_meet(piece: Piece, wall: Piece, wall_from_piece: Pose, size: float) -> bool:
    if piece.sides is None or wall.sides is None:
        return False
    apart = wall_from_piece.apply(piece.sides[:, :1] / size) - wall.sides[:, 0] / size
    return bool((np.abs(apart) < _MEET).sum() >= 2)
