"""Propose where pieces fit: find the windows of outline that are alike when one runs backwards."""

from functools import cached_property

import numpy as np

from puzzle_nodes.matching.windows.curve_search import CurveSearch, Proposals
from puzzle_nodes.matching.windows.keypoints import Keypoints
from puzzle_nodes.matching.windows.outlines import Outlines
from puzzle_nodes.matching.windows.print_along import PrintAlong
from puzzle_nodes.matching.windows.print_index import PrintIndex
from puzzle_nodes.matching.windows.rings import STEP
from puzzle_nodes.model.plane.geometry import Flags, Ints, Points

_AMONG, _PAIRS_AMONG = 128, 12
"""How many of the nearest are ranked by the finer distance."""

_MIDDLE = slice(4, -4, 2)
"""The points of a window that count when it is one of two."""

PAIR_SPAN = (0.3, 1.25)
"""How far apart the two windows of a pair may be, in window lengths."""

_PAIR_ARC, _PAIR_KEYPOINTS = 2.2, 8
"""And how far along their outline, in those lengths and in keypoints."""

_UNLIKE = 0.035
"""Pairs that differ by this RMS distance, in window lengths, are no mates."""


_STALE, _UNLISTED = 0.7, 0.05
"""An index is built again once only this share of its pieces is wanted, or that share of those
that are wanted is not in it."""


class WindowIndex:
    """The windows about some keypoints, singly and in pairs.

    One window of a common tab has many look-alikes. Two, with the distance and the angle between
    them, have few, so a pair is asked for wherever a piece would meet two walls.
    """

    def __init__(self, outlines: Outlines, keypoints: Keypoints, keys: Ints) -> None:
        self._outlines, self._keypoints, self._keys = outlines, keypoints, keys

    def mates(self, windows: Points, count: int) -> Proposals:
        """Return the `count` likeliest ways to lay a piece against each window."""
        return self._singles.nearest(windows[:, None, ::-1], count, min(_AMONG, 24 * count), np.inf)

    def mates_of_pairs(self, first: Points, second: Points, count: int) -> Proposals:
        """As `mates`, for a piece whose outline meets `first` and then `second`."""
        curves = np.stack([first, second], axis=1)[..., ::-1][..., _MIDDLE]
        return self._pairs.nearest(curves, count, _PAIRS_AMONG, _UNLIKE * self._keypoints.length)

    @cached_property
    def _singles(self) -> CurveSearch:
        known = self._keypoints
        return CurveSearch(known.piece[self._keys], known.windows[self._keys, None], known.step)

    @cached_property
    def _pairs(self) -> CurveSearch:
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
        curves = np.stack([windows[first[kept], _MIDDLE], windows[second[kept], _MIDDLE]], axis=1)
        return CurveSearch(
            self._outlines.piece[point[first[kept]]], curves, 2 * self._keypoints.step
        )


class IndexCache:
    """An index of the pieces that are still loose, or near enough."""

    def __init__(self, outlines: Outlines, keypoints: Keypoints) -> None:
        self.keypoints, self._outlines = keypoints, outlines
        self._listed: Flags = np.zeros(len(outlines.counts), bool)
        self._index = WindowIndex(outlines, keypoints, np.zeros(0, int))
        self._print: tuple[PrintAlong, PrintIndex] | None = None

    def by_print(self, along: PrintAlong | None) -> PrintIndex | None:
        if along and not (self._print and self._print[0] is along):
            self._print = along, PrintIndex(along, self.keypoints)
        return self._print[1] if self._print else None

    def holding(self, pieces: Flags) -> WindowIndex:
        count, unlisted = pieces.sum(), (pieces & ~self._listed).sum()
        if count < _STALE * self._listed.sum() or unlisted > _UNLISTED * count:
            keys, self._listed = np.flatnonzero(pieces[self.keypoints.piece]), pieces.copy()
            self._index = WindowIndex(self._outlines, self.keypoints, keys)
        return self._index
