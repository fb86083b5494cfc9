"""Propose where pieces fit: find the windows of outline that are alike when one runs backwards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.freeform.keypoints import Keypoints
from puzzle_nodes.matching.freeform.outlines import STEP, Outlines
from puzzle_nodes.matching.freeform.posed import Posed
from puzzle_nodes.model.geometry import Floats, Ints, Points, to_xy, unit

_COMPONENTS = 14

_SLACK = 0.5
"""The k-d tree may return a neighbour that is this share farther off than the true one."""

_MIDDLE = slice(2, -2, 2)
"""The points of a window that count when it is one of two."""

PAIR_SPAN = (0.35, 1.4)
"""How far apart the two windows of a pair may be, in window lengths."""

_PAIR_ARC, _PAIR_KEYPOINTS = 2.4, 8
"""And how far along their outline, in those lengths and in keypoints."""

_UNLIKE = 0.035
"""Pairs that differ by this RMS distance, in window lengths, are no mates."""


@dataclass(frozen=True, eq=False)
class Proposals:
    laid: Posed
    """In the frame that the queries were in."""
    query: Ints
    distance: Floats


class WindowIndex:
    """The windows about some keypoints, singly and in pairs.

    One window of a common tab has many look-alikes. Two, with the distance and the angle between
    them, have few, so a pair is asked for wherever a piece would meet two walls.
    """

    def __init__(self, outlines: Outlines, keypoints: Keypoints, keys: Ints) -> None:
        self._outlines, self._keypoints, self._keys = outlines, keypoints, keys

    def mates(self, windows: Points, count: int) -> Proposals:
        """Return the `count` likeliest ways to lay a piece against each window."""
        return self._singles.nearest(windows[:, ::-1], count, np.inf)

    def mates_of_pairs(self, first: Points, second: Points, count: int) -> Proposals:
        """As `mates`, for a piece whose outline meets `first` and then `second`."""
        curves = np.hstack([first[:, ::-1][:, _MIDDLE], second[:, ::-1][:, _MIDDLE]])
        return self._pairs.nearest(curves, count, _UNLIKE * self._keypoints.length)

    @cached_property
    def _singles(self) -> "_Curves":
        return _Curves(self._keypoints.piece[self._keys], self._keypoints.windows[self._keys])

    @cached_property
    def _pairs(self) -> "_Curves":
        point, length = self._keypoints.point[self._keys], self._keypoints.length
        windows, ring = self._keypoints.windows[self._keys], self._outlines.ring_start[point]
        start, end = np.searchsorted(ring, ring), np.searchsorted(ring, ring, "right")
        first = np.arange(len(point)).repeat(_PAIR_KEYPOINTS)
        ahead = np.tile(np.arange(1, _PAIR_KEYPOINTS + 1), len(point))
        second = start[first] + (first - start[first] + ahead) % (end - start)[first]
        arc = (point[second] - point[first]) % self._outlines.ring_length[point[first]] * STEP
        centres = windows.mean(axis=1)
        span = np.abs(centres[second] - centres[first]) / length
        kept = (ahead < (end - start)[first]) & (arc < _PAIR_ARC * length)
        kept &= (span > PAIR_SPAN[0]) & (span < PAIR_SPAN[1])
        curves = np.hstack([windows[first[kept], _MIDDLE], windows[second[kept], _MIDDLE]])
        return _Curves(self._outlines.piece[point[first[kept]]], curves)


class _Curves:
    """Curves that are centred and turned to their own axes, by their principal components."""

    def __init__(self, pieces: Ints, curves: Points) -> None:
        self._pieces = pieces
        self._centres, self._axes, descriptors = _described(curves)
        self._basis = np.linalg.eigh(descriptors.T @ descriptors)[1][:, -_COMPONENTS:]
        self._tree = KDTree(descriptors @ self._basis, leafsize=32, balanced_tree=False)

    def nearest(self, curves: Points, count: int, bound: float) -> Proposals:
        centres, axes, descriptors = _described(curves)
        distances, found = self._tree.query(
            descriptors @ self._basis, [*range(1, count + 1)], _SLACK, distance_upper_bound=bound
        )
        query, rank = np.nonzero(np.isfinite(distances))
        found = found[query, rank]
        rotation = axes[query] / self._axes[found]
        laid = Posed(
            self._pieces[found], rotation, centres[query] - rotation * self._centres[found]
        )
        return Proposals(laid, query, distances[query, rank])


def _described(curves: Points) -> tuple[Points, Points, Floats]:
    """Return each curve's centre, axis and descriptor. Distances between those are RMS ones."""
    count, centres = curves.shape[1], curves.mean(axis=1, dtype=complex)
    axes = unit((curves - centres[:, None]) @ np.linspace(-1, 1, count) + 1e-12)
    level = (curves - centres[:, None]) / axes[:, None]
    return centres, axes, to_xy(level).reshape(-1, 2 * count) / np.sqrt(count)
