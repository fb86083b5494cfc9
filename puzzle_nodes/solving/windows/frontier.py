"""Look up pieces for the open stretches of the clusters' outlines, in the index of windows."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.evidence.source import Suggestions
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.curve_search import Proposals
from puzzle_nodes.matching.windows.index import PAIR_SPAN, IndexCache, WindowIndex
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.rings import Rings
from puzzle_nodes.model.plane.geometry import Flags, Ints, Points, to_xy
from puzzle_nodes.solving.search.odds import SURE, SeamOdds, sure_among
from puzzle_nodes.solving.silhouette import Silhouette
from puzzle_nodes.solving.windows.plane import Plane

_MATES, _PAIR_MATES, _A_KEYPOINT, _A_PIECE = 3, 3, 3, 24
"""The most proposals for a window, for a pair, for all the pairs of a keypoint, and of a piece."""


class Frontier:
    """Flags are by piece."""

    def __init__(self, plane: Plane, length: float) -> None:
        """`length` is that of a window."""
        self._plane, outlines = plane, plane.judge.outlines
        self.keypoints = find_keypoints(outlines, length)
        self.indexes = IndexCache(outlines, self.keypoints)
        self._real = np.flatnonzero(self.keypoints.piece < len(plane.judge.original))
        self._owner = plane.judge.original[self.keypoints.piece[self._real]]

    def keypoints_of(self, pieces: Flags) -> Ints:
        return self._real[pieces[self._owner]]

    def open_keypoints(self, pieces: Flags, among: Flags | bool = True) -> Ints:
        """Return the keypoints of these pieces that have no match near them."""
        wanted = self._plane.lying(pieces)[self.keypoints.piece[self._real]]
        found = self._real[wanted & np.broadcast_to(among, len(self.keypoints.piece))[self._real]]
        return found[~self._plane.hold[self.keypoints.around[found]].any(axis=1)]

    def odds(self, built: Ints) -> SeamOdds:
        """A placement picks one of the seams that are still open."""
        keypoints, plane = self.keypoints, self._plane
        every = np.flatnonzero(keypoints.piece < plane.judge.count)
        still = self.open_keypoints(np.ones(plane.judge.count, bool))
        choices, among_all = (
            math.log(keypoints.seams(each)) + plane.judge.aligned for each in (still, every)
        )
        parts, tabs = plane.reconstruction.parts, still[keypoints.strong[still]]
        return SeamOdds(
            choices,
            min(among_all + SURE, choices + sure_among(parts)),
            choices + SURE + math.log(parts),
            np.unique(plane.judge.original[keypoints.piece[tabs]]),
            built,
        )

    def against_gaps(self, cluster: Flags) -> Posed:
        """Return pieces that would meet a cluster's outline, across its seams too.

        That finds the pieces whose own seams are too short or too straight to hold a window.
        """
        laid, outlines = self._plane.poses[cluster], self._plane.judge.outlines
        if len(laid) < 2:
            return laid[:0]
        origin, length = laid.position[0], self.keypoints.length
        laid = replace(laid, position=laid.position - origin)
        shapes = [
            [pose.apply(ring) for ring in outlines.rings(piece)]
            for piece, pose in zip(laid.piece.tolist(), laid.poses(), strict=True)
        ]
        found = find_keypoints(Rings(Silhouette(shapes).rings(length)), length)
        windows = found.windows[found.curvature < 0].astype(complex) + origin
        return self._best(self._index(cluster).mates(windows, _MATES))

    def against_one(self, keypoints: Ints, count: int) -> Posed:
        """Return up to `count` pieces that would meet each of these keypoints."""
        plane = self._plane
        if not len(keypoints):
            return plane.poses[:0]
        asking = np.zeros(plane.judge.count, bool)
        asking[plane.judge.original[self.keypoints.piece[keypoints]]] = True
        found = [self._best(self._index(asking).mates(self._windows(keypoints), count))]
        if by_print := self.indexes.by_print(plane.judge.colour):
            more = by_print.mates(keypoints, self._movable(asking), count)
            walls = plane.pose_of(self.keypoints.piece[more.query])
            found.append(self._best(replace(more, laid=more.laid.carried_by(walls))))
        return Posed.joined(found)

    def anywhere(self, pieces: Flags, walls: Flags) -> Posed:
        """Return the likeliest places at these walls for pieces that have just come loose."""
        keys, tabs = self.keypoints_of(pieces), self.open_keypoints(walls, self.keypoints.strong)
        if not len(keys) or not len(tabs):
            return self._plane.poses[:0]
        index = WindowIndex(self._plane.judge.outlines, self.keypoints, keys)
        return self._best(index.mates(self._windows(tabs), 1))

    def against_two(self, walls: Flags) -> Posed:
        """Return pieces that would meet one of these walls at two keypoints, or two walls."""
        plane, length, near = self._plane, self.keypoints.length, walls.copy()
        if not walls.any():
            return plane.poses[:0]
        original = plane.judge.original
        near[original[plane.walls_near(plane.poses[walls], margin=length / 2)[1].piece]] = True
        others = self.open_keypoints(near)
        windows = self._windows(others)
        centres, asked = windows.mean(axis=1), walls[original[self.keypoints.piece[others]]]
        pairs = KDTree(to_xy(centres)).query_pairs(PAIR_SPAN[1] * length, output_type="ndarray")
        pairs = pairs[asked[pairs].any(axis=1)]
        pairs = pairs[np.abs(np.diff(centres[pairs])[:, 0]) > PAIR_SPAN[0] * length]
        # Two windows of one wall say little more than one. A built part is many walls.
        ends = self.keypoints.piece[others[pairs]]
        pairs = pairs[(ends[:, 0] != ends[:, 1]) | plane.judge.outlines.large[ends[:, 0]]]
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        found = self._index(walls).mates_of_pairs(
            windows[pairs[:, 0]], windows[pairs[:, 1]], _PAIR_MATES
        )
        order = np.argsort(found.distance, kind="stable")
        order = order[plane.may_move(found.laid[order])]
        ranks = [_ranks(each) for each in pairs[found.query[order]].T]
        laid = found.laid[order[np.maximum(*ranks) < _A_KEYPOINT]]
        return laid[_ranks(laid.piece) < _A_PIECE]

    def suggested(self, walls: Flags, more: Suggestions) -> Posed:
        """Return the pieces that a source, such as the box's picture, puts beside these walls."""
        plane, found = self._plane, []
        for each in (*plane.judge.suggestions, more):
            wanted = plane.lying(walls)[each.beside]
            found.append(each.laid[wanted].carried_by(plane.pose_of(each.beside[wanted])))
        return Posed.joined(found)

    def _windows(self, keypoints: Ints) -> Points:
        walls = self._plane.pose_of(self.keypoints.piece[keypoints])
        return self.keypoints.windows[keypoints] * walls.rotation[:, None] + walls.position[:, None]

    def _best(self, found: Proposals) -> Posed:
        """Return the best proposals for each piece. When few are left, most would be hopeless."""
        laid = found.laid[np.argsort(found.distance, kind="stable")]
        laid = laid[self._plane.may_move(laid)]
        return laid[_ranks(laid.piece) < _A_PIECE]

    def _movable(self, walls: Flags) -> Flags:
        """Return the outlines that the largest cluster of these walls could take."""
        plane = self._plane
        largest = (plane.sizes * walls).argmax()
        lesser = plane.single | (plane.sizes <= plane.sizes[largest])
        lesser &= plane.served | plane.hosts[walls].any()
        return plane.either_way(lesser & (plane.cluster != plane.cluster[largest]))

    def _index(self, walls: Flags) -> WindowIndex:
        return self.indexes.holding(self._movable(walls))


def _ranks(labels: Ints) -> Ints:
    """Return how many earlier ones have the same label."""
    order, ranks = np.argsort(labels, kind="stable"), np.empty(len(labels), int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks
