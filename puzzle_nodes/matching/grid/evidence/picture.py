"""The evidence of the box's picture for a joint: do the two sides lie against each other there?"""

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from puzzle_nodes.matching.grid.descriptors import overwritten
from puzzle_nodes.model.geometry import Floats, Ints, Points, to_xy
from puzzle_nodes.model.location import Location
from puzzle_nodes.model.piece import Piece

_NEAR = 0.35
"""True mates' corners are located this near each other, in piece sizes."""

_AGREES, _DISAGREES = 10.0, -4.0
"""About one piece in 200 is located wrongly, and then all four of its sides are."""


class PictureEvidence:
    def __init__(
        self, pieces: Sequence[Piece], sides: Points, located: Mapping[int, Location]
    ) -> None:
        """`sides` are those of `sides_of`."""
        from scipy.spatial import KDTree  # it takes a while to load

        self._ends: Points = np.full((len(sides), 2), np.nan, complex)
        for number, piece in enumerate(pieces):
            if piece.id in located and piece.sides is not None:
                own = slice(4 * number, 4 * number + 4)
                self._ends[own] = located[piece.id].pose.apply(sides[own][:, [0, -1]])
        self.mates: Ints = np.full(len(sides), -1)
        """For each side, the one that lies against it in the picture, or -1."""
        if len(known := np.flatnonzero(np.isfinite(self._ends[:, 0]))):
            ends = to_xy(self._ends[known])
            gaps, near = KDTree(ends.reshape(-1, 4)).query(ends[:, ::-1].reshape(-1, 4))
            self.mates[known] = np.where(gaps < 2**0.5 * _NEAR, known[near], -1)

    def without(self, sides: Ints) -> "PictureEvidence":
        new = copy.copy(self)
        new._ends = overwritten(self._ends, sides, np.nan)
        new.mates = overwritten(self.mates, sides, -1)
        return new

    def llr(self, sides: Ints, mates: Ints) -> Floats:
        gaps = np.abs(self._ends[sides] - self._ends[mates, ::-1]).max(axis=-1)
        taken = (self.mates[sides] >= 0) | (self.mates[mates] >= 0)
        return np.where(gaps < _NEAR, _AGREES, _DISAGREES * (taken | np.isfinite(gaps)))
