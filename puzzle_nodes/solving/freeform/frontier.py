"""Propose pieces for what is open of an island's outlines."""

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.freeform.index import PAIR_SPAN, WindowIndex
from puzzle_nodes.matching.freeform.keypoints import Keypoints
from puzzle_nodes.matching.freeform.posed import Posed
from puzzle_nodes.model.geometry import Flags, Ints, Points, to_xy
from puzzle_nodes.solving.freeform.island import Island

_MATES, _PAIR_MATES, _A_KEYPOINT = 6, 6, 8
"""How many are proposed for a window, for a pair, and for all the pairs of one keypoint."""

_STALE = 0.7
"""The index is built again once only this share of its pieces is still loose."""

_ALONG = np.array([-4, 0, 4])
"""A keypoint is open if the points so many steps from it are. Those of corners never all are."""


class Frontier:
    def __init__(self, island: Island, keypoints: Keypoints, available: Flags) -> None:
        self._island, self._keypoints, self._available = island, keypoints, available
        self._around = island.judge.outlines.along(keypoints.point[:, None], _ALONG)
        self._indexed: Flags = np.zeros(len(available), bool)
        self._index: WindowIndex | None = None

    def open_keypoints(self, pieces: Flags) -> Ints:
        found = np.flatnonzero(pieces[self._keypoints.piece])
        return found[~self._island.covered[self._around[found]].any(axis=1)]

    def against_one(self, keypoints: Ints) -> Posed:
        """Return loose pieces that would meet one of these keypoints."""
        return self._loose(self._fresh().mates(self._windows(keypoints), _MATES).laid)

    def against_two(self, keypoints: Ints) -> Posed:
        """Return loose pieces that would meet one of these keypoints and another open one."""
        others, length = self.open_keypoints(self._island.placed), self._keypoints.length
        windows = self._windows(others)
        centres, asked = windows.mean(axis=1), np.isin(others, keypoints)
        pairs = KDTree(to_xy(centres)).query_pairs(PAIR_SPAN[1] * length, output_type="ndarray")
        pairs = pairs[asked[pairs].any(axis=1)]
        pairs = pairs[np.abs(np.diff(centres[pairs])[:, 0]) > PAIR_SPAN[0] * length]
        # Two windows of one wall say little more than one. A built part is many walls.
        walls = self._keypoints.piece[others[pairs]]
        pairs = pairs[(walls[:, 0] != walls[:, 1]) | self._island.judge.outlines.large[walls[:, 0]]]
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        found = self._fresh().mates_of_pairs(
            windows[pairs[:, 0]], windows[pairs[:, 1]], _PAIR_MATES
        )
        order = np.argsort(found.distance, kind="stable")
        order = order[~self._island.placed[found.laid.piece[order]]]
        ranks = [_ranks(ends) for ends in pairs[found.query[order]].T]
        return found.laid[order[np.maximum(*ranks) < _A_KEYPOINT // 2]]

    def suggested(self) -> Posed:
        """Return the loose pieces that a hint puts beside the island's."""
        island, loose = self._island, self._available & ~self._island.placed
        wanted = [
            each for each in island.judge.suggested if loose[each[0]] and island.placed[each[1]]
        ]
        walls = island.poses[np.array([wall for _, wall, _ in wanted], int)].poses()
        poses = [wall @ pose for wall, (_, _, pose) in zip(walls, wanted, strict=True)]
        return Posed.of((piece for piece, _, _ in wanted), poses)

    def _windows(self, keypoints: Ints) -> Points:
        walls = self._island.poses[self._keypoints.piece[keypoints]]
        return (
            self._keypoints.windows[keypoints] * walls.rotation[:, None] + walls.position[:, None]
        )

    def _loose(self, laid: Posed) -> Posed:
        return laid[~self._island.placed[laid.piece]]

    def _fresh(self) -> WindowIndex:
        loose = self._available & ~self._island.placed
        stale = loose.sum() < _STALE * self._indexed.sum() or (loose & ~self._indexed).any()
        if self._index is None or stale:
            keys, self._indexed = np.flatnonzero(loose[self._keypoints.piece]), loose
            self._index = WindowIndex(self._island.judge.outlines, self._keypoints, keys)
        return self._index


def _ranks(labels: Ints) -> Ints:
    """Return how many earlier ones have the same label."""
    order, ranks = np.argsort(labels, kind="stable"), np.empty(len(labels), int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks
