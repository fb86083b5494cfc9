"""Tell whether pieces that form no grid are of another cut, or just have no place."""

from collections.abc import Collection, Sequence

import numpy as np

from puzzle_nodes.matching.freeform.calibration import Calibration
from puzzle_nodes.matching.freeform.outlines import rings_of
from puzzle_nodes.model.piece import Piece, typical_size
from puzzle_nodes.model.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.solving.freeform.search import Search

_MEET = 0.05
"""In a grid, the corners of mates are this near to each other, in piece sizes."""

_FEWEST, _MANY = 3, 0.3
"""It takes this many seams whose corners miss, and this share. Damage accounts for fewer."""

_FEW, _ODD = 0.2, 1.03
"""Of a few pieces left over, one is odd if its size is beyond the grid's range by this factor."""


class CutDetector:
    """It answers once, and keeps to that answer."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._answer: bool | None = None

    def has_other_cut(self, in_grid: Collection[int] = ()) -> bool:
        """Return whether the pieces, but for those `in_grid`, join where no corners meet."""
        if self._answer is None:
            pieces = self._pieces
            few_corners = 2 * sum(piece.sides is not None for piece in pieces) < len(pieces)
            rest = [piece for piece in pieces if piece.id not in in_grid]
            sizes = [piece.size for piece in pieces if piece.id in in_grid]
            # A few pieces may have no loop of their own, but a figure leaves odd ones around it.
            figure = len(rest) < _FEW * len(sizes) and _odd_sizes(rest, sizes) > 1
            self._answer = few_corners or figure or _corners_miss(rest, typical_size(pieces))
        return self._answer


def _odd_sizes(pieces: Sequence[Piece], usual: Sequence[float]) -> int:
    least, most = min(usual) / _ODD, max(usual) * _ODD
    return sum(not least < piece.size < most for piece in pieces)


def _corners_miss(pieces: Sequence[Piece], size: float) -> bool:
    """Join a few of the pieces by their outlines alone, and look at the seams."""
    if len(pieces) < _FEWEST:
        return False
    shapes = [rings_of(piece, size) for piece in pieces]
    calibration = Calibration(shapes, np.ones(len(pieces), bool), quick=True)
    missed = [
        not _corners_meet(
            pieces[match.piece],
            pieces[match.other],
            cluster.poses[match.other].inverse() @ cluster.poses[match.piece],
            size,
        )
        for cluster in Search(calibration, len(pieces), no_progress).sample()
        for match in cluster.matches
    ]
    return sum(missed) >= max(_FEWEST, _MANY * len(missed))


def _corners_meet(piece: Piece, wall: Piece, wall_from_piece: Pose, size: float) -> bool:
    if piece.sides is None or wall.sides is None:
        return False
    apart = wall_from_piece.apply(piece.sides[:, :1] / size) - wall.sides[:, 0] / size
    return bool((np.abs(apart) < _MEET).sum() >= 2)
