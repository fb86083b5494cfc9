"""Tell whether a seam between two outlines is also a joint between two whole sides."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Flags, Ints, Points
from puzzle_nodes.model.puzzle.piece import Piece, typical_size

_MEET = 0.05
"""The corners of mates in a grid are this near to each other, in piece sizes."""


def corners_of(pieces: Sequence[Piece]) -> Points:
    """Return each piece's four in piece sizes. They are not numbers if it has none."""
    corners = [np.full(4, np.nan) if p.sides is None else p.sides[:, 0] for p in pieces]
    return np.array(corners, complex) / typical_size(pieces)


def corners_meet(corners: Points, laid: Posed, walls: Ints) -> Flags:
    """Return which pieces, each in its wall's frame, have two corners at two of that wall's."""
    own = corners[laid.piece] * laid.rotation[:, None] + laid.position[:, None]
    return np.asarray((np.abs(own[:, :, None] - corners[walls, None]) < _MEET).sum((1, 2)) >= 2)
