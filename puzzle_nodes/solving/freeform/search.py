"""Grow islands from seeds, the largest first, with ever shorter windows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from puzzle_nodes.matching.freeform.calibration import SNUG, WINDOW, Calibration
from puzzle_nodes.matching.freeform.index import IndexCache
from puzzle_nodes.matching.freeform.keypoints import find_keypoints
from puzzle_nodes.matching.freeform.pairs import best_of_each, fit_pairs
from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.geometry import Flags, Ints
from puzzle_nodes.model.layout import Joint
from puzzle_nodes.model.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.solving.freeform.growth import Growth
from puzzle_nodes.solving.freeform.island import Island
from puzzle_nodes.solving.freeform.seams import Judge

_SHORT = WINDOW / 2
"""Small pieces have short seams. Short windows have many look-alikes, so they come last."""

_PROGRESS = 0.85
"""A pass is repeated while it leaves less than this share of the loose pieces and islands."""

_SEEDS, _MATES = 30, 2
_PATIENCE = 8
"""Seeding ends when this many in a row have come to nothing."""

_SAMPLE_ROUNDS = (20, 10)
"""In all, and for one island."""

_FEWEST_SEAMS, _CHANGED = 12, 0.1
"""The noise is learnt again from this many seams, if they differ from the model by this share."""


class Search:
    def __init__(self, calibration: Calibration, count: int, progress: Progress) -> None:
        """There are `count` pieces."""
        self._calibration, self.count, self.progress = calibration, count, progress
        self.judge = Judge(calibration.outlines, calibration.noise)
        self.choices, self.unmated = 0.0, 0.0
        """The negative log prior of a seam and the open share, as the largest island left them."""
        self._doubts: dict[int, list[Joint]] = {}
        """By the wall's piece."""
        self._shunned: set[frozenset[int]] = set()
        self._unseeded: dict[bool, Flags] = {}
        """The pieces that have not been tried as seeds, before the last passes and in them."""
        self._last = True
        self._rounds_left = self._most_rounds = math.inf

    def doubts(self, clusters: Sequence[Cluster]) -> list[Joint]:
        """Return the best guess for each loose piece that has one, best first."""
        loose, found = self._loose(clusters), chain(*self._doubts.values())
        best = {j.piece: j for j in sorted(found, key=lambda j: j.confidence) if loose[j.piece]}
        pairs = {frozenset((j.piece, j.other)): j for j in best.values()}
        return sorted(pairs.values(), key=lambda joint: -joint.confidence)

    def run(self, starts: Sequence[Cluster]) -> list[Cluster]:
        """Return the islands that grow from these clusters, and from the pieces in none."""
        clusters = list(starts)
        long, short = self._indexes(WINDOW), self._indexes(_SHORT)
        if not clusters:
            self._sampled(long)  # its seams tell the noise better than single contacts do
        self._unseeded = {}
        for self._last, indexes in ((False, long), (True, long), (True, short)):
            before = math.inf
            while (parts := self._parts(clusters)) < _PROGRESS * before:
                clusters, before = self._regrown(clusters, indexes), parts
                if indexes is long:
                    clusters += self._seeded(clusters, indexes)
                if self._parts(clusters) == 1:
                    return clusters
        return clusters

    def sample(self) -> list[Cluster]:
        """Return the few small islands that a short search finds."""
        return self._sampled(self._indexes(WINDOW))

    def _sampled(self, indexes: IndexCache) -> list[Cluster]:
        self._rounds_left, self._most_rounds = _SAMPLE_ROUNDS
        found = self._seeded([], indexes)
        self._rounds_left = self._most_rounds = math.inf
        return found

    def _indexes(self, length: float) -> IndexCache:
        return IndexCache(self.judge.outlines, find_keypoints(self.judge.outlines, length))

    def _parts(self, clusters: Sequence[Cluster]) -> int:
        return self.count - sum(len(cluster.poses) - 1 for cluster in clusters)

    def _loose(self, clusters: Sequence[Cluster]) -> Flags:
        loose = np.arange(len(self.judge.outlines.counts)) < self.count
        loose[[piece for cluster in clusters for piece in cluster.poses]] = False
        return loose

    def _regrown(self, clusters: list[Cluster], indexes: IndexCache) -> list[Cluster]:
        """Let each cluster take loose pieces, and those of smaller clusters."""
        counts, done = self.judge.outlines.counts, list[Cluster]()
        waiting = sorted(clusters, key=lambda cluster: counts[list(cluster.poses)].sum())
        while waiting:
            grown, _ = self._grown(waiting.pop(), indexes, self._loose(done), done)
            rest = []
            for other in waiting:
                # Pieces that are sure in two places go where they are held better.
                taken = other.poses.keys() & grown.poses.keys()
                if taken and _hold(other, taken) > _hold(grown, taken):
                    grown, taken = grown.only(grown.poses.keys() - taken), set()
                if len(taken) < len(other.poses):
                    rest.append(other.only(other.poses.keys() - taken) if taken else other)
            waiting = rest
            done.append(grown)
        return [c for c in done if len(c.poses) > 1 or self.judge.outlines.large[[*c.poses]].any()]

    def _seeded(self, clusters: list[Cluster], indexes: IndexCache) -> list[Cluster]:
        """Return the clusters that grow from the loose pieces that fit another best."""
        found: list[Cluster] = []
        loose, failures = self._loose(clusters), 0
        untried = self._unseeded.setdefault(self._last, loose.copy())
        while (untried & loose).sum() > 1 and failures < _PATIENCE:
            sample, failures = np.flatnonzero(untried & loose)[:_SEEDS], failures + 1
            for seed in self._promising(sample, loose, indexes):
                if not untried[seed]:
                    continue
                grown, tried = self._grown(Cluster({seed: Pose()}, []), indexes, loose, found)
                untried[[*grown.poses]], failures = False, (failures + 1) * (len(grown.poses) < 2)
                untried &= ~tried | (len(grown.poses) > _SEEDS)
                found += [grown] * (not failures)
                loose = self._loose([*clusters, *found])
                # An island of most of the pieces will more likely take the rest than lack them.
                if (
                    len(grown.poses) > loose.sum()
                    or failures >= _PATIENCE
                    or self._rounds_left <= 0
                ):
                    return found
            untried[sample] = False
        return found

    def _promising(self, sample: Ints, loose: Flags, indexes: IndexCache) -> list[int]:
        """Return those of a sample that fit some loose piece better than chance, the best first."""
        outlines, keypoints = self.judge.outlines, indexes.keypoints
        queries = np.flatnonzero(np.isin(keypoints.piece, sample))
        index, keys = indexes.holding(loose), np.flatnonzero(loose[keypoints.piece])
        pairs = fit_pairs(outlines, keypoints, index, queries, _MATES, SNUG)
        llrs = pairs.llr(outlines, self.judge.noise)
        best = best_of_each(pairs.walls, llrs)
        return list(pairs.walls[best[llrs[best] > math.log(keypoints.seams(keys))]].tolist())

    def _grown(
        self, start: Cluster, indexes: IndexCache, available: Flags, others: Sequence[Cluster]
    ) -> tuple[Cluster, Flags]:
        """Return the cluster, and the pieces that were in it at some time."""
        island, done = Island(self.judge, start), sum(len(other.poses) for other in others)
        growth = Growth(
            island,
            indexes,
            available,
            self._last,
            self._shunned,
            lambda placed: self.progress("Joining pieces", done + placed, self.count),
        )
        growth.run(self._most_rounds)
        self._rounds_left -= growth.rounds
        if indexes.keypoints.length == WINDOW:
            self._doubts |= {piece: [] for piece in island.seams}
            for doubt in growth.doubts():
                self._doubts.setdefault(doubt.other, []).append(doubt)
            if not others:
                self.choices, self.unmated = growth.choices, growth.unmated()
        island.optimise(np.flatnonzero(island.placed), 3)
        seams = island.seams_of(island.seams)
        if not others and len(seams) >= _FEWEST_SEAMS:
            distances, angles = np.hstack([seam.errors for seam in seams])
            noise = self._calibration.noise_for(distances, angles)
            if abs(math.log(noise.distance / self.judge.noise.distance)) > _CHANGED:
                self.judge = replace(self.judge, noise=noise)
        return island.cluster(), growth.tried()


def _hold(cluster: Cluster, pieces: set[int]) -> float:
    """Return the LLR of the seams between these pieces and the rest of a cluster."""
    return sum(m.llr for m in cluster.matches if (m.piece in pieces) != (m.other in pieces))
