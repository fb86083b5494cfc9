"""Tell whether pieces that form no grid are of another cut, or just have no place."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from puzzle_nodes.matching.freeform.calibration import Calibration
from puzzle_nodes.matching.freeform.outlines import rings_of
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.piece import Piece, look_like_a_grid, typical_size
from puzzle_nodes.solving.freeform.search import Search

_MEET = 0.05
"""In a grid, the corners of mates are this near to each other, in piece sizes."""

_FEWEST, _MANY = 3, 0.3
"""It takes this many seams whose corners miss, and this share. Damage accounts for fewer."""

_BY_CHANCE, _SAMPLES = 2.0, 3
"""Noisy strangers make islands too, of up to this many seams times the logarithm of their number.
If the pieces look like a grid's, so many samples are drawn to find a larger one."""

_FEW, _ODD = 0.2, 1.03
"""Of a few pieces left over, one is odd if its size is beyond the grid's range by this factor."""

_STRIP = 2.0
"""The rims of a scattered grid's parts are less than this many times as long one way."""


class CutDetector:
    """It answers once, and keeps to that answer."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._answer: bool | None = None

    def has_other_cut(
        self, in_grid: Collection[int] = (), clusters: Sequence[Cluster] = ()
    ) -> bool:
        """Return whether the pieces, but for those `in_grid`, join where no corners meet.

        `clusters` are those of the grid's that have open tabs, the largest first. Offset rows that
        happen to line up form some, as strips. Others with loops are a grid's scattered parts.
        """
        if self._answer is None:
            pieces = self._pieces
            few_corners = 2 * sum(piece.sides is not None for piece in pieces) < len(pieces)
            rest = [piece for piece in pieces if piece.id not in in_grid]
            sizes = [piece.size for piece in pieces if piece.id in in_grid]
            # A few pieces may have no loop of their own, but a figure leaves odd ones around it.
            figure = len(rest) < _FEW * len(sizes) and _odd_sizes(rest, sizes) > 1
            looped = [c for c in clusters if _has_loop(c) and c.poses.keys().isdisjoint(in_grid)]
            scattered = sum(len(cluster.poses) for cluster in looped) > _MANY * len(rest)
            if strips := len(clusters) > 1 and _are_strips(clusters):
                rest += [p for p in pieces if p.id in in_grid and p.id in clusters[0].poses]
            self._answer = (
                few_corners
                or figure
                or ((strips or not scattered) and _corners_miss(rest, typical_size(pieces)))
            )
        return self._answer


def _has_loop(cluster: Cluster) -> bool:
    return sum(match.is_seam for match in cluster.matches) >= len(cluster.poses)


def _are_strips(clusters: Sequence[Cluster]) -> bool:
    """Return whether the clusters' rims run mostly one way."""
    rims = []
    for cluster in clusters:
        cells = set(cluster.cells.values())
        rims.append(sorted(len({cell + step for cell in cells} - cells) for step in (1, 1j)))
    ends, lengths = np.sum(rims, axis=0)
    return bool(lengths > _STRIP * ends)


def _odd_sizes(pieces: Sequence[Piece], usual: Sequence[float]) -> int:
    least, most = min(usual) / _ODD, max(usual) * _ODD
    return sum(not least < piece.size < most for piece in pieces)


def _corners_miss(pieces: Sequence[Piece], size: float) -> bool:
    """Join a few of the pieces by their outlines alone, and look at the seams."""
    if len(pieces) < _FEWEST:
        return False
    shapes = [rings_of(piece, size) for piece in pieces]
    calibration = Calibration(shapes, np.ones(len(pieces), bool), quick=True)
    search, islands = Search(calibration, pieces, no_progress), list[Cluster]()
    by_chance = _BY_CHANCE * math.log(len(pieces)) if look_like_a_grid(pieces) else 0
    for _ in range(_SAMPLES):
        islands += search.sample(islands)
        missed = [
            not _corners_meet(
                pieces[match.piece],
                pieces[match.other],
                cluster.poses[match.other].inverse() @ cluster.poses[match.piece],
                size,
            )
            for cluster in islands
            for match in cluster.matches
        ]
        if sum(missed) < max(_FEWEST, _MANY * len(missed)):
            return False
        if max(len(each.matches) for each in islands) > by_chance:
            return True
    return False


def _corners_meet(piece: Piece, wall: Piece, wall_from_piece: Pose, size: float) -> bool:
    if piece.sides is None or wall.sides is None:
        return False
    apart = wall_from_piece.apply(piece.sides[:, :1] / size) - wall.sides[:, 0] / size
    return bool((np.abs(apart) < _MEET).sum() >= 2)
