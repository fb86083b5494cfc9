"""Propose pieces for what is open of an island's outlines."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.freeform.curve_search import Proposals
from puzzle_nodes.matching.freeform.index import PAIR_SPAN, IndexCache, WindowIndex
from puzzle_nodes.matching.freeform.keypoints import find_keypoints
from puzzle_nodes.matching.freeform.rings import Rings
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Flags, Ints, Points, to_xy
from puzzle_nodes.solving.freeform.island import Island
from puzzle_nodes.solving.freeform.seams import IN_PLACE
from puzzle_nodes.solving.freeform.silhouette import Silhouette

_MATES, _PAIR_MATES, _A_KEYPOINT, _A_PIECE = 3, 3, 3, 24
"""The most proposals for a window, for a pair, for all the pairs of a keypoint, and of a piece."""


class Frontier:
    def __init__(self, island: Island, indexes: IndexCache, available: Flags) -> None:
        self._island, self._indexes, self._available = island, indexes, available
        self._keypoints = indexes.keypoints

    def open_keypoints(self, pieces: Flags, among: Flags | bool = True) -> Ints:
        """Return the keypoints of these pieces that have no seam near them."""
        found = np.flatnonzero(pieces[self._keypoints.piece] & among)
        return found[~self._island.covered[self._keypoints.around[found]].any(axis=1)]

    def open_share(self) -> float:
        """Return the share of all the outlines that is still open, the rim included."""
        count = self._available[self._keypoints.piece].sum()
        return len(self.open_keypoints(self._available)) / max(1, count)

    def log_choices(self, among_all: bool = False) -> float:
        """Return the negative log prior of a placement: it picks one of the seams still open."""
        which = slice(None) if among_all else self.open_keypoints(self._available)
        return math.log(self._keypoints.seams(which)) + IN_PLACE

    def against_gaps(self) -> Posed:
        """Return loose pieces that would meet the island's outline, across its seams too.

        That finds the pieces whose own seams are too short or too straight to hold a window.
        """
        island, outlines = self._island, self._island.judge.outlines
        if len(island.seams) < 2 or not (self._available & ~island.taken).any():
            return island.poses[:0]
        laid, length = island.poses[island.placed], self._keypoints.length
        shapes = [
            [pose.apply(ring) for ring in outlines.rings(piece)]
            for piece, pose in zip(laid.piece.tolist(), laid.poses(), strict=True)
        ]
        found = find_keypoints(Rings(Silhouette(shapes).rings(length)), length)
        return self._loose(self._fresh().mates(found.windows[found.curvature < 0], _MATES))

    def against_one(self, keypoints: Ints, count: int) -> Posed:
        """Return up to `count` loose pieces that would meet each of these keypoints."""
        if not len(keypoints):
            return self._island.poses[:0]
        found = [self._loose(self._fresh().mates(self._windows(keypoints), count))]
        if by_print := self._indexes.by_print(self._island.judge.colour):
            more = by_print.mates(keypoints, self._available & ~self._island.taken, count)
            walls = self._island.poses[self._keypoints.piece[more.query]]
            found.append(self._loose(replace(more, laid=more.laid.carried_by(walls))))
        return Posed.joined(found)

    def anywhere(self, pieces: Flags) -> Posed:
        """Return the likeliest places for pieces that have just come loose."""
        keys = np.flatnonzero(pieces[self._keypoints.piece])
        index = WindowIndex(self._island.judge.outlines, self._keypoints, keys)
        walls = self.open_keypoints(self._island.placed, self._keypoints.strong)
        return self._loose(index.mates(self._windows(walls), 1))

    def against_two(self, walls: Flags) -> Posed:
        """Return loose pieces that would meet one of these walls at two keypoints, or two walls."""
        island, length, near = self._island, self._keypoints.length, walls.copy()
        near[island.walls_near(island.poses[walls], margin=length / 2)[1].piece] = True
        others = self.open_keypoints(near)
        windows = self._windows(others)
        centres, asked = windows.mean(axis=1), walls[self._keypoints.piece[others]]
        pairs = KDTree(to_xy(centres)).query_pairs(PAIR_SPAN[1] * length, output_type="ndarray")
        pairs = pairs[asked[pairs].any(axis=1)]
        pairs = pairs[np.abs(np.diff(centres[pairs])[:, 0]) > PAIR_SPAN[0] * length]
        # Two windows of one wall say little more than one. A built part is many walls.
        ends = self._keypoints.piece[others[pairs]]
        pairs = pairs[(ends[:, 0] != ends[:, 1]) | island.judge.outlines.large[ends[:, 0]]]
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        found = self._fresh().mates_of_pairs(
            windows[pairs[:, 0]], windows[pairs[:, 1]], _PAIR_MATES
        )
        order = np.argsort(found.distance, kind="stable")
        order = order[(self._available & ~island.taken)[found.laid.piece[order]]]
        ranks = [_ranks(each) for each in pairs[found.query[order]].T]
        laid = found.laid[order[np.maximum(*ranks) < _A_KEYPOINT]]
        return laid[_ranks(laid.piece) < _A_PIECE]

    def suggested(self, walls: Flags) -> Posed:
        """Return the loose pieces that a source, such as a hint, puts beside these walls."""
        island, loose = self._island, self._available & ~self._island.taken
        found = [island.poses[:0]]
        for each in island.judge.suggestions:
            wanted = loose[each.laid.piece] & walls[each.beside]
            found.append(each.laid[wanted].carried_by(island.poses[each.beside[wanted]]))
        return Posed.joined(found)

    def _windows(self, keypoints: Ints) -> Points:
        walls = self._island.poses[self._keypoints.piece[keypoints]]
        return (
            self._keypoints.windows[keypoints] * walls.rotation[:, None] + walls.position[:, None]
        )

    def _loose(self, found: Proposals) -> Posed:
        """Return the best proposals of loose pieces. When those are few, most would be hopeless."""
        laid = found.laid[np.argsort(found.distance, kind="stable")]
        loose = (self._available & ~self._island.taken)[laid.piece]
        return laid[loose & (_ranks(laid.piece) < _A_PIECE)]

    def _fresh(self) -> WindowIndex:
        return self._indexes.holding(self._available & ~self._island.taken)


def _ranks(labels: Ints) -> Ints:
    """Return how many earlier ones have the same label."""
    order, ranks = np.argsort(labels, kind="stable"), np.empty(len(labels), int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks
