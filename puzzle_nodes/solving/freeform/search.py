"""Grow islands from seeds, and let the larger take in the smaller, until no more join."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import chain

import numpy as np

from puzzle_nodes.matching.evidence.source import EvidenceSource
from puzzle_nodes.matching.freeform.calibration import SNUG, WINDOW, Calibration
from puzzle_nodes.matching.freeform.index import IndexCache
from puzzle_nodes.matching.freeform.keypoints import find_keypoints
from puzzle_nodes.matching.freeform.outlines import Outlines, rings_of
from puzzle_nodes.matching.freeform.pairs import fitted
from puzzle_nodes.matching.freeform.print_along import PrintAlong
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.model.plane.geometry import Flags, mirrored
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.colours import any_printed
from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.model.stages import Joined, finished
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

_RETRAIN = 3
"""Colour is learnt again from this many times as many seams as before."""


class Search:
    def __init__(
        self,
        calibration: Calibration,
        pieces: Sequence[Piece],
        progress: Progress,
        sources: Sequence[EvidenceSource] = (),
    ) -> None:
        self._calibration, self._count, self._progress = calibration, len(pieces), progress
        self._pieces = pieces
        self.judge = Judge(calibration.outlines, calibration.noise, None, sources)
        self.choices, self.unmated = 0.0, 0.0
        """The negative log prior of a seam and the open share, as the largest island left them."""
        self._doubts: dict[int, list[Joint]] = {}
        """By the wall's piece."""
        self._long = self._indexes(WINDOW)
        along = PrintAlong.of(
            pieces, typical_size(pieces), calibration.outlines, self._long.keypoints
        )
        self.judge, self._trained_on = replace(self.judge, colour=along), 0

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
                self._show(
                    f"{'lenient' if stage.last else 'strict'} pass, windows of {length}", clusters
                )
                if self._parts(clusters) == 1:
                    return clusters
        return clusters

    def with_face_down(self, clusters: list[Cluster]) -> tuple["Search", list[Cluster]]:
        """Return a search that may also take the loose pieces' mirror images, and its islands.

        Those have numbers of their own, which `judge.original` takes back to the pieces'.
        If none fits, this search and these islands are returned.
        """
        loose = np.flatnonzero(self._loose(clusters)).tolist()
        # A piece that shows a print lies face up.
        plain = [number for number in loose if not any_printed([self._pieces[number]])]
        if not plain or not clusters:
            return self, clusters
        size, judge, new = typical_size(self._pieces), self.judge, copy(self)
        shapes = [rings_of(piece, size) for piece in self._pieces]
        shapes += [[mirrored(ring) for ring in shapes[number]] for number in plain]
        outlines = Outlines(shapes, judge.outlines.gap)
        colour = judge.colour and judge.colour.along(outlines)
        new.judge = replace(judge, outlines=outlines, colour=colour, turned=np.array(plain))
        new._long, new._doubts = new._indexes(WINDOW), {}
        stage, grown, before = Stage(last=True, shunned=set()), clusters, math.inf
        while (parts := self._parts(grown)) < before:
            grown, before = new._regrown(grown, new._long, stage), parts
            new._show("mirror images", grown)
            if all(max(cluster.poses) < self._count for cluster in grown):
                return self, clusters
        return new, grown

    def doubts(self, clusters: Sequence[Cluster]) -> list[Joint]:
        """Return the best guess for each loose piece that has one, best first."""
        loose, found = self._loose(clusters), chain(*self._doubts.values())
        best = {
            j.piece: j
            for j in sorted(found, key=lambda j: j.confidence)
            if j.piece < self._count > j.other and loose[j.piece]
        }
        pairs = {frozenset((j.piece, j.other)): j for j in best.values()}
        return sorted(pairs.values(), key=lambda joint: -joint.confidence)

    def _show(self, stage: str, clusters: Sequence[Cluster]) -> None:
        def result() -> Joined:
            ids = [piece.id for piece in self._pieces]
            faces = (
                {ids[n]: p for n, p in each.poses.items() if n < len(ids)} for each in clusters
            )
            return Joined(self._pieces, [Cluster(poses, []) for poses in faces if poses])

        finished(f"By outlines: {stage}", result, seams=sum(len(c.matches) for c in clusters))

    def _indexes(self, length: float) -> IndexCache:
        return IndexCache(self.judge.outlines, find_keypoints(self.judge.outlines, length))

    def _parts(self, clusters: Sequence[Cluster]) -> int:
        return self._count - sum(len(cluster.poses) - 1 for cluster in clusters)

    def _loose(self, clusters: Sequence[Cluster]) -> Flags:
        placed = np.zeros(len(self.judge.original), bool)
        placed[[piece for cluster in clusters for piece in cluster.poses]] = True
        real = np.arange(len(placed)) < self._count + len(self.judge.turned)
        return real & ~self.judge.either_way(placed)

    def _regrown(self, clusters: list[Cluster], indexes: IndexCache, stage: Stage) -> list[Cluster]:
        """Let each cluster take loose pieces, and those of smaller clusters."""
        outlines, done = self.judge.outlines, list[Cluster]()
        waiting = sorted(clusters, key=lambda cluster: outlines.counts[list(cluster.poses)].sum())
        while waiting:
            grown, rest = self._grown(waiting.pop(), indexes, stage, done, math.inf), []
            for other in waiting:
                # Pieces that are sure in two places go where they are held better.
                taken, own = self._shared(other, grown), self._shared(grown, other)
                if taken and _hold(other, taken) > _hold(grown, own):
                    grown, taken = grown.only(grown.poses.keys() - own), set()
                if len(taken) < len(other.poses):
                    rest.append(other.only(other.poses.keys() - taken) if taken else other)
            waiting = rest
            done.append(grown)
        return [c for c in done if len(c.poses) > 1 or outlines.large[[*c.poses]].any()]

    def _shared(self, cluster: Cluster, other: Cluster) -> set[int]:
        """Return the pieces of a cluster that another has too, either way up."""
        original = self.judge.original
        theirs = set(original[list(other.poses)].tolist())
        return {piece for piece in cluster.poses if original[piece] in theirs}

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
        found = self._long.holding(loose).mates(keypoints.windows[queries], _MATES)
        laid, query = found.laid, queries[found.query]
        if by_print := self._long.by_print(self.judge.colour):
            more = by_print.mates(queries, loose, _MATES)
            laid, query = Posed.joined([laid, more.laid]), np.append(query, more.query)
        pairs = fitted(outlines, keypoints, laid, query, SNUG)
        llrs = self.judge.weighed(
            pairs.laid, pairs.walls, pairs.contacts(outlines, self.judge.noise)
        )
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
            if self.judge.colour and _RETRAIN * self._trained_on < len(seams):
                along = self.judge.colour.trained_on(np.array([seam.strips for seam in seams]))
                self.judge, self._trained_on = replace(self.judge, colour=along), len(seams)
        return island.cluster()


def _hold(cluster: Cluster, pieces: set[int]) -> float:
    """Return the LLR of the seams between these pieces and the rest of a cluster."""
    return sum(m.llr for m in cluster.matches if (m.piece in pieces) != (m.other in pieces))
