"""Grow islands from seeds, the largest first, with ever shorter windows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from puzzle_nodes.matching.freeform.calibration import SNUG, WINDOW, choices_among, fitted
from puzzle_nodes.matching.freeform.index import WindowIndex
from puzzle_nodes.matching.freeform.keypoints import Keypoints, find_keypoints
from puzzle_nodes.matching.freeform.pairs import best_of_each, fit_pairs
from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.geometry import Flags, Ints
from puzzle_nodes.model.layout import Joint
from puzzle_nodes.model.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.solving.freeform.growth import Growth
from puzzle_nodes.solving.freeform.island import Island
from puzzle_nodes.solving.freeform.seams import Judge

_WINDOWS = (WINDOW, WINDOW, 0.6 * WINDOW, 0.35 * WINDOW)
"""Small pieces have short seams. Short windows have many look-alikes, so they come last."""

_SEEDS, _MATES = 60, 3
_PATIENCE = 8
"""Seeding ends when this many in a row have come to nothing."""

_FEWEST_SEAMS = 12


@dataclass(eq=False)
class Search:
    judge: Judge
    count: int
    """Of the pieces. The outlines may go on with others."""
    progress: Progress
    choices: float = 0.0
    """The negative log prior of a seam, as the largest island last saw it."""
    unmated: float = 0.0
    _doubts: dict[int, list[Joint]] = field(default_factory=dict)
    """By the wall's piece."""

    def doubts(self, clusters: Sequence[Cluster]) -> list[Joint]:
        """Return the best guess for each loose piece that has one, best first."""
        loose, found = self._loose(clusters), chain(*self._doubts.values())
        best = {j.piece: j for j in sorted(found, key=lambda j: j.confidence) if loose[j.piece]}
        pairs = {frozenset((j.piece, j.other)): j for j in best.values()}
        return sorted(pairs.values(), key=lambda joint: -joint.confidence)

    def run(self, starts: Sequence[Cluster]) -> list[Cluster]:
        """Return the islands that grow from these clusters, and from the pieces in none."""
        clusters = list(starts)
        for length in _WINDOWS:
            keypoints = find_keypoints(self.judge.outlines, length)
            while True:
                before = self._parts(clusters)
                if before == 1 and not any(cluster in starts for cluster in clusters):
                    return clusters
                clusters = self._regrown(clusters, keypoints)
                if length == WINDOW:
                    clusters += self._seeded(clusters, keypoints)
                if self._parts(clusters) >= before:
                    break
        return clusters

    def _parts(self, clusters: Sequence[Cluster]) -> int:
        return self.count - sum(len(cluster.poses) - 1 for cluster in clusters)

    def _loose(self, clusters: Sequence[Cluster]) -> Flags:
        loose = np.arange(len(self.judge.outlines.counts)) < self.count
        loose[[piece for cluster in clusters for piece in cluster.poses]] = False
        return loose

    def _regrown(self, clusters: list[Cluster], keypoints: Keypoints) -> list[Cluster]:
        """Let each cluster take loose pieces, and those of smaller clusters."""
        counts, done = self.judge.outlines.counts, list[Cluster]()
        waiting = sorted(clusters, key=lambda cluster: counts[list(cluster.poses)].sum())
        while waiting:
            grown = self._grown(waiting.pop(), keypoints, self._loose(done), done)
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
        return [c for c in done if len(c.poses) > 1 or self.judge.outlines.large[min(c.poses)]]

    def _seeded(self, clusters: list[Cluster], keypoints: Keypoints) -> list[Cluster]:
        """Return the clusters that grow from the loose pieces that fit another best."""
        found: list[Cluster] = []
        loose, failures = self._loose(clusters), 0
        untried = loose.copy()
        while failures < _PATIENCE and (untried & loose).sum() > 1:
            sample = np.flatnonzero(untried & loose)[:_SEEDS]
            untried[sample], failures = False, failures + 1
            for seed in self._promising(sample, loose, keypoints):
                if loose[seed] and failures < _PATIENCE:
                    grown = self._grown(Cluster({seed: Pose()}, []), keypoints, loose, found)
                    failures = 0 if len(grown.poses) > 1 else failures + 1
                    found += [grown] * (not failures)
                    loose = self._loose([*clusters, *found])
        return found

    def _promising(self, sample: Ints, loose: Flags, keypoints: Keypoints) -> list[int]:
        outlines, keys = self.judge.outlines, np.flatnonzero(loose[keypoints.piece])
        queries = np.flatnonzero(np.isin(keypoints.piece, sample))
        index = WindowIndex(outlines, keypoints, keys)
        pairs = fit_pairs(outlines, keypoints, index, queries, _MATES, SNUG)
        llrs = pairs.llr(outlines, self.judge.noise)
        best = best_of_each(pairs.walls, llrs)
        return list(pairs.walls[best[llrs[best] > math.log(choices_among(len(keys)))]].tolist())

    def _grown(
        self, start: Cluster, keypoints: Keypoints, available: Flags, others: Sequence[Cluster]
    ) -> Cluster:
        island, done = Island(self.judge, start), sum(len(other.poses) for other in others)
        growth = Growth(
            island,
            keypoints,
            available,
            lambda placed: self.progress("Joining pieces", done + placed, self.count),
        )
        growth.run()
        if keypoints.length == WINDOW:
            self._doubts |= {piece: [] for piece in island.seams}
            for doubt in growth.doubts():
                self._doubts.setdefault(doubt.other, []).append(doubt)
            if not others:
                self.choices, self.unmated = growth.choices(), growth.unmated()
        island.optimise(np.flatnonzero(island.placed), 3)
        seams = island.seams_of(island.seams)
        if not others and len(seams) >= _FEWEST_SEAMS:
            errors = np.hstack([seam.errors for seam in seams])
            self.judge = self.judge.with_noise(fitted(self.judge.noise, *errors))
        return island.cluster()


def _hold(cluster: Cluster, pieces: set[int]) -> float:
    """Return the LLR of the seams between these pieces and the rest of a cluster."""
    return sum(m.llr for m in cluster.matches if (m.piece in pieces) != (m.other in pieces))
