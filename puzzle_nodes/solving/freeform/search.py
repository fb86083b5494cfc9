"""Grow islands from seeds, and let the larger take in the smaller, until no more join."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from puzzle_nodes.matching.freeform.calibration import SNUG, WINDOW, Calibration
from puzzle_nodes.matching.freeform.index import IndexCache
from puzzle_nodes.matching.freeform.keypoints import find_keypoints
from puzzle_nodes.matching.freeform.pairs import fit_pairs
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.geometry import Flags
from puzzle_nodes.model.layout import Joint
from puzzle_nodes.model.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.solving.freeform.growth import Growth, Stage
from puzzle_nodes.solving.freeform.island import Island
from puzzle_nodes.solving.freeform.seams import Judge

_SHORT = WINDOW / 2
"""Small pieces have short seams. Short windows have many look-alikes, so they come last."""

_PROGRESS = 0.85
"""A pass is repeated while it leaves less than this share of the loose pieces and islands."""

_SEEDS, _MATES = 30, 2
"""Seeds are chosen from this many pieces at a time, by so many mates for each keypoint."""

_PATIENCE = 8
"""Seeding ends when this many in a row have come to nothing."""

_SAMPLE_ROUNDS, _SAMPLE_SEAMS = 10, 20
"""A sample's islands grow for this long each, until they have so many seams in all."""

_FEWEST_SEAMS, _CHANGED = 12, 0.1
"""The noise is learnt again from this many seams, if they differ from the model by this share."""


class Search:
    def __init__(self, calibration: Calibration, count: int, progress: Progress) -> None:
        """There are `count` pieces."""
        self._calibration, self._count, self._progress = calibration, count, progress
        self.judge = Judge(calibration.outlines, calibration.noise)
        self.choices, self.unmated = 0.0, 0.0
        """The negative log prior of a seam and the open share, as the largest island left them."""
        self._doubts: dict[int, list[Joint]] = {}
        """By the wall's piece."""
        self._long = self._indexes(WINDOW)

    def sample(self, earlier: list[Cluster]) -> list[Cluster]:
        """Return a few more small islands from a short search. The first teach it the noise."""
        return self._seeded(earlier, Stage(last=True, shunned=set()), brief=True)

    def run(self, starts: Sequence[Cluster], again: bool = False) -> list[Cluster]:
        """Return the islands that grow from these clusters, and from the pieces in none.

        If it runs `again`, on its own result, it makes only the passes of the last stage.
        """
        clusters, strict = list(starts), Stage(last=False, shunned=set())
        last = Stage(last=True, shunned=strict.shunned)
        for stage, length in ((strict, WINDOW), (last, WINDOW), (last, _SHORT))[again:]:
            indexes, before = self._long if length == WINDOW else self._indexes(length), math.inf
            while (parts := self._parts(clusters)) < _PROGRESS * before:
                clusters, before = self._regrown(clusters, indexes, stage), parts
                # Seeds can wait for as long as the islands take most of what is left.
                if 2 * self._parts(clusters) > before:
                    clusters += self._seeded(clusters, stage)
                if self._parts(clusters) == 1:
                    return clusters
        return clusters

    def doubts(self, clusters: Sequence[Cluster]) -> list[Joint]:
        """Return the best guess for each loose piece that has one, best first."""
        loose, found = self._loose(clusters), chain(*self._doubts.values())
        best = {j.piece: j for j in sorted(found, key=lambda j: j.confidence) if loose[j.piece]}
        pairs = {frozenset((j.piece, j.other)): j for j in best.values()}
        return sorted(pairs.values(), key=lambda joint: -joint.confidence)

    def _indexes(self, length: float) -> IndexCache:
        return IndexCache(self.judge.outlines, find_keypoints(self.judge.outlines, length))

    def _parts(self, clusters: Sequence[Cluster]) -> int:
        return self._count - sum(len(cluster.poses) - 1 for cluster in clusters)

    def _loose(self, clusters: Sequence[Cluster]) -> Flags:
        loose = np.arange(len(self.judge.outlines.counts)) < self._count
        loose[[piece for cluster in clusters for piece in cluster.poses]] = False
        return loose

    def _regrown(self, clusters: list[Cluster], indexes: IndexCache, stage: Stage) -> list[Cluster]:
        """Let each cluster take loose pieces, and those of smaller clusters."""
        outlines, done = self.judge.outlines, list[Cluster]()
        waiting = sorted(clusters, key=lambda cluster: outlines.counts[list(cluster.poses)].sum())
        while waiting:
            grown, rest = self._grown(waiting.pop(), indexes, stage, done, math.inf), []
            for other in waiting:
                # Pieces that are sure in two places go where they are held better.
                taken = other.poses.keys() & grown.poses.keys()
                if taken and _hold(other, taken) > _hold(grown, taken):
                    grown, taken = grown.only(grown.poses.keys() - taken), set()
                if len(taken) < len(other.poses):
                    rest.append(other.only(other.poses.keys() - taken) if taken else other)
            waiting = rest
            done.append(grown)
        return [c for c in done if len(c.poses) > 1 or outlines.large[[*c.poses]].any()]

    def _seeded(self, clusters: list[Cluster], stage: Stage, brief: bool = False) -> list[Cluster]:
        """Return the clusters that grow from the loose pieces that fit another best."""
        found, failures = list[Cluster](), 0
        loose, rounds = self._loose(clusters), _SAMPLE_ROUNDS if brief else math.inf
        while loose.sum() > 1 and failures < _PATIENCE:
            sample = [n for n in np.flatnonzero(loose).tolist() if n not in stage.seeded][:_SEEDS]
            failures += 1 if sample else _PATIENCE
            for seed in self._promising(sample, loose):
                if seed in stage.seeded or not loose[seed]:
                    continue
                start = Cluster({seed: Pose()}, [])
                grown = self._grown(start, self._long, stage, [*clusters, *found], rounds)
                failures = failures + 1 if len(grown.poses) < 2 else 0
                found += [] if failures else [grown]
                loose = self._loose([*clusters, *found])
                enough = brief and sum(len(each.matches) for each in found) >= _SAMPLE_SEAMS
                # An island of most of the pieces will more likely take the rest than lack them.
                if enough or failures >= _PATIENCE or len(grown.poses) > loose.sum():
                    return found
            stage.seeded.update(sample)
        return found

    def _promising(self, sample: list[int], loose: Flags) -> list[int]:
        """Return those of a sample that fit some loose piece better than chance, the best first."""
        outlines, keypoints = self.judge.outlines, self._long.keypoints
        queries = np.flatnonzero(np.isin(keypoints.piece, sample))
        pairs = fit_pairs(outlines, keypoints, self._long.holding(loose), queries, _MATES, SNUG)
        llrs = pairs.llr(outlines, self.judge.noise)
        best = best_of_each(pairs.walls, llrs)
        chance = math.log(keypoints.seams(np.flatnonzero(loose[keypoints.piece])))
        return list(pairs.walls[best[llrs[best] > chance]].tolist())

    def _grown(
        self,
        start: Cluster,
        indexes: IndexCache,
        stage: Stage,
        others: Sequence[Cluster],
        rounds: float,
    ) -> Cluster:
        """Return a cluster grown with any pieces but those of `others`."""
        island, done = Island(self.judge, start), sum(len(other.poses) for other in others)

        def report(placed: int) -> None:
            self._progress("Joining pieces", done + placed, self._count)

        growth = Growth(island, indexes, self._loose(others), stage, report)
        growth.run(rounds)
        island.optimise(np.flatnonzero(island.placed), 3)
        if len(island.seams) < _SEEDS:
            stage.seeded.update(np.flatnonzero(growth.tried()).tolist())
        if indexes is self._long:
            self._doubts |= {piece: [] for piece in island.seams}
            for doubt in growth.doubts():
                self._doubts.setdefault(doubt.other, []).append(doubt)
            if not others:
                self.choices, self.unmated = growth.choices, growth.unmated()
        if not others and len(seams := island.seams_of(island.seams)) >= _FEWEST_SEAMS:
            distances, angles = np.hstack([seam.errors for seam in seams])
            noise = self._calibration.noise_for(distances, angles)
            if abs(math.log(noise.distance / self.judge.noise.distance)) > _CHANGED:
                self.judge = replace(self.judge, noise=noise)
        return island.cluster()


def _hold(cluster: Cluster, pieces: set[int]) -> float:
    """Return the LLR of the seams between these pieces and the rest of a cluster."""
    return sum(m.llr for m in cluster.matches if (m.piece in pieces) != (m.other in pieces))
