"""Keep the pool of placements up to date while the reconstruction changes."""

from collections.abc import Iterator, Sequence

import numpy as np

from puzzle_nodes.matching.evidence.source import Suggestions
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.calibration import WINDOW
from puzzle_nodes.matching.windows.corners import corners_of
from puzzle_nodes.model.plane.geometry import Flags, Ints
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.search.reconstruction import Laying, Reconstruction
from puzzle_nodes.solving.windows.frontier import Frontier
from puzzle_nodes.solving.windows.loops import closing_seams
from puzzle_nodes.solving.windows.placements import Placement, poses_of
from puzzle_nodes.solving.windows.plane import Change, Plane
from puzzle_nodes.solving.windows.pool import Pool
from puzzle_nodes.solving.windows.seams import Judge
from puzzle_nodes.solving.windows.training import Training, measured

_MOVING = 5
"""The pieces of this many rounds still move, which keeps drift from closing the holes."""

_CLOSINGS, _SHIFTED = 12, 0.04
"""Loops are closed in up to so many rounds. A piece that moves so far then is looked at again."""

_WHILE_GROWING, _BETWEEN_PASSES = 3.0, 1.1
"""The noise and the print are learnt again from so many times as many matches as before."""


class Workspace:
    def __init__(
        self,
        reconstruction: Reconstruction,
        pieces: Sequence[Piece],
        training: Training,
        kinds: Ints,
        served: Flags,
    ) -> None:
        """`kinds` are as `Bids` takes them."""
        self.reconstruction, self.pieces, self.training = reconstruction, pieces, training
        self.built = np.flatnonzero([piece.is_group for piece in pieces])
        training.turn_over(np.flatnonzero(reconstruction.board.mirrored))
        self.plane = Plane(reconstruction, training.judge, served)
        self.pool = Pool(self.plane, corners_of(pieces), kinds)
        self._former = Suggestions.none()
        """Pieces beside the neighbours that they once had."""
        self.round, self._laid_in, self._told = 0, np.full(len(pieces), -_MOVING), 0
        self.unpruned = False
        """Whether pieces were laid since the last pruning. They may not lower the prior yet."""
        self.begin(WINDOW)

    def begin(self, length: float) -> None:
        """Begin a pass with windows of this length, in which every open stretch is asked afresh."""
        if self.plane.judge.outlines is not self.training.judge.outlines:
            judge, served = self.training.judge, self.plane.served
            self.plane = self.pool.plane = Plane(self.reconstruction, judge, served)
        self.frontier = Frontier(self.plane, length)
        self._asked = np.zeros(len(self.frontier.keypoints.point), np.int8)
        """How many mates each keypoint has had proposed."""
        self.active: Flags = np.zeros(len(self.pieces), bool)
        """The pieces of the clusters that it has taken up."""
        self.update_odds()
        self.plane.optimise(self.reconstruction.board.pinned, 3)
        self.plane.update()
        self.pool.forget()
        self.pool.try_again()
        self._learn(_BETWEEN_PASSES)

    def update_odds(self) -> None:
        self.reconstruction.seam_odds = self.frontier.odds(self.built)

    def take_up(self, piece: int) -> None:
        """Look for pieces around this one's cluster from now on."""
        cluster, frontier = self.plane.cluster == self.plane.cluster[piece], self.frontier
        self.active |= cluster
        found = frontier.against_gaps(cluster), frontier.suggested(cluster, self._former)
        self.pool.add(Posed.joined([*found, frontier.against_two(cluster)]))

    def ask_singly(self, wait: int, mates: int) -> None:
        """Try so many mates at each keypoint that has been open for `wait` rounds."""
        walls = self.active & (self._laid_in <= self.round - wait)
        keypoints = self.frontier.open_keypoints(walls, self._asked < mates)
        self._asked[keypoints] = mates
        self.pool.add(self.frontier.against_one(keypoints, mates))

    def laying(
        self, placements: Sequence[Placement], cluster: Posed | None = None
    ) -> Iterator[Laying]:
        """Yield one move, and then look at what it has changed. A `cluster` moves whole."""
        laid = cluster or poses_of(placements)
        pieces = self.plane.judge.original[laid.piece]
        seams = [seam for placement in placements for seam in placement.seams()]
        # Where a scrap's walls have drifted, loop closure finds the seams.
        seams = [seam for seam in seams if seam.llr > 0 or seam.piece not in self.built]
        yield Laying(
            Posed(pieces, laid.rotation, laid.position),
            laid.piece != pieces,
            seams,
            whole=bool(cluster),
        )
        self._laid_in[pieces], self.active[pieces], self.unpruned = self.round, True, True
        if self.round % 2 or cluster:
            self.plane.optimise(self._laid_in > self.round - _MOVING, 2)
        change = self.plane.update()
        self._learn(_WHILE_GROWING)
        self._follow(change)

    def catch_up(self) -> None:
        """Take note of what pruning, the other proposers and the hints have done."""
        plane, mirrored = self.plane, np.flatnonzero(self.reconstruction.mirrored)
        if not np.isin(mirrored, plane.judge.turned).all():
            self.training.turn_over(mirrored)
            self.begin(WINDOW)
            return
        change = plane.update()
        if change.moved.any() or len(change.parted):
            pruned, parted = change.moved & self.active, change.parted
            self.pool.note_pruned(pruned, parted[~plane.single[parted].any(axis=1)])
            walls = self.active & ~plane.single
            self._follow(change, self.frontier.anywhere(pruned & plane.single, walls))
        if len(self.reconstruction.told) > self._told:
            self._told = len(self.reconstruction.told)
            self.pool.try_again()

    def close_loops(self) -> bool:
        """Add the seams of the pieces that have come to lie side by side around a built part.

        Each closed loop straightens its cluster, which may close the next. Return whether any did.
        """
        plane, reconstruction, before = self.plane, self.reconstruction, self.plane.poses
        around, closed = np.isin(plane.cluster, plane.cluster[self.built]) & self.active, 0
        for _ in range(_CLOSINGS if around.any() else 0):
            plane.optimise(around, 2)
            plane.update()
            tabs = self.frontier.open_keypoints(around, self.frontier.keypoints.strong)
            if not (seams := closing_seams(plane, self.frontier.keypoints, tabs)):
                break
            reconstruction.replace_seams(np.zeros(len(reconstruction.seams), bool), seams)
            closed += len(seams)
        change = plane.update()
        self._follow(
            change._replace(
                before=before, moved=np.abs(plane.poses.position - before.position) > _SHIFTED
            )
        )
        return closed > 0

    def measure_again(self, judge: Judge) -> None:
        """Let another judge of the same outlines weigh all the seams and placements."""
        plane, reconstruction = self.plane, self.reconstruction
        plane.judge, every = judge, np.ones(len(reconstruction.seams), bool)
        reconstruction.replace_seams(every, measured(plane, reconstruction.seam_ends))
        plane.update()
        self.pool.try_again()

    def _follow(self, change: Change, *more: Posed) -> None:
        """Try the placements near a change again, and new ones against its open stretches."""
        plane, frontier, changed = self.plane, self.frontier, change.moved.copy()
        self._remember(change)
        self.active &= ~(change.moved & plane.single)
        self.active = np.isin(plane.cluster, plane.cluster[self.active])
        self._asked[frontier.keypoints_of(change.moved)], changed[change.parted] = 0, True
        if not self.unpruned or self.reconstruction.parts == 1:
            self.update_odds()
        places = Posed.joined([change.before[change.moved], plane.poses[change.moved]])
        stale, walls = self.pool.take_near(places), self.active & changed
        found = frontier.suggested(walls, self._former), frontier.against_two(walls)
        self.pool.add(Posed.joined([*more, stale, *found]))

    def _remember(self, change: Change) -> None:
        """Keep how parted pieces lay, so that a cluster follows the first piece taken from it."""
        pieces, walls = change.parted.ravel(), change.before[change.parted[:, ::-1].ravel()]
        laid = Posed.joined([change.before[pieces].seen_from(walls), self._former.laid])
        beside = np.append(walls.piece, self._former.beside)
        latest = np.unique(laid.piece << 32 | beside, return_index=True)[1]
        self._former = Suggestions(laid[latest], beside[latest])

    def _learn(self, growth: float) -> None:
        if self.training.learn(self.plane, growth):
            self.measure_again(self.training.judge)
