"""The reconstruction as outlines in one plane: what lies near a place, and what is still open."""

from typing import NamedTuple

import numpy as np

from puzzle_nodes.matching.neighbourhood import within_reach
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.rings import STEP
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.windows.seams import Judge

_LEAST_HOLD = 0.01

_JUMP = 1.0
"""A piece that has moved this far, in piece sizes, has changed clusters."""


class Change(NamedTuple):
    before: Posed
    moved: Flags
    """The pieces that have left their places."""
    parted: Ints
    """The (n, 2) pieces that no longer touch."""


class Plane:
    """Arrays by piece are the reconstruction's. A `Posed` names outlines, which may be mirrored."""

    def __init__(self, reconstruction: Reconstruction, judge: Judge, served: Flags) -> None:
        self.reconstruction, self.judge, self.served = reconstruction, judge, served
        self.hold: Floats = np.zeros(len(judge.outlines.points), np.float32)
        """Each point's share of the LLR of the match that it is in. It is zero if it is open."""
        self.poses = reconstruction.poses
        self._mate, self._revision = reconstruction.board.mate, reconstruction.revision - 1
        self._links: Ints = np.zeros((0, 2), int)
        self.update()

    def update(self) -> Change:
        """Catch up with the reconstruction."""
        reconstruction, judge, before = self.reconstruction, self.judge, self.poses
        poses, outline = reconstruction.poses, self._outlines()
        self.poses = Posed(outline, poses.rotation.copy(), poses.position.copy())
        _, self.cluster = np.unique(reconstruction.cluster, return_inverse=True)
        self.sizes = np.bincount(self.cluster, judge.outlines.spans[outline] ** 2)[self.cluster]
        """How much each piece's cluster weighs. A large group cannot bend, and so outweighs all."""
        self.single = reconstruction.loose & ~judge.outlines.large[outline]
        self.hosts: Flags = np.bincount(self.cluster, self.served)[self.cluster] > 0
        """The pieces of the clusters that may take any piece. The others take only served ones."""

        mate, revision = reconstruction.board.mate.copy(), reconstruction.revision.copy()
        self._cover((mate != self._mate).reshape(-1, 4).any(axis=1) | (revision != self._revision))
        links, keys = np.sort(reconstruction.links(), axis=1), [judge.count, 1]
        parted = self._links[~np.isin(self._links @ keys, links @ keys)]
        self._mate, self._revision, self._links = mate, revision, links
        return Change(before, np.abs(poses.position - before.position) > _JUMP, parted)

    def optimise(self, pieces: Flags, steps: int) -> None:
        """Move these pieces to close their seams. The next `update` takes note of it."""
        self.reconstruction.optimise(pieces, steps, self.judge.outlines.axes[self._outlines()])

    def lying(self, pieces: Flags) -> Flags:
        """Return the outlines of these pieces, the way up that they lie."""
        return np.bincount(self.poses.piece[pieces], minlength=len(self.judge.original)) > 0

    def either_way(self, pieces: Flags) -> Flags:
        """Return the outlines of these pieces, and their mirror images."""
        flags = np.zeros(len(self.judge.outlines.counts), bool)
        flags[: len(self.judge.original)] = pieces[self.judge.original]
        return flags

    def pose_of(self, outlines: Ints) -> Posed:
        return self.poses[self.judge.original[outlines]]

    def may_move(self, laid: Posed) -> Flags:
        """Return which are laid in another cluster than their own, and not in a lesser one."""
        piece, host = (
            self.judge.original[laid.piece],
            self.reconstruction.pieces_near(laid.position),
        )
        lesser = self.single[piece] | (self.sizes[piece] <= self.sizes[host])
        lesser &= self.served[piece] | self.hosts[host]
        return np.asarray(lesser & (host >= 0) & (self.cluster[piece] != self.cluster[host]))

    def walls_near(
        self, laid: Posed, walls: Posed | None = None, margin: float = 0
    ) -> tuple[Ints, Posed]:
        """Return each wall that is within reach of one of `laid`, and the place of that."""
        radii, walls = self.judge.outlines.radii, self.poses if walls is None else walls
        owner, wall = within_reach(
            laid.position, radii[laid.piece] + margin, walls.position, radii[walls.piece]
        )
        return owner, walls[wall]

    def _outlines(self) -> Ints:
        """Return the outline of each piece, the way up that it lies."""
        judge, image = self.judge, np.arange(self.judge.count)
        image[judge.turned] = judge.count + np.arange(len(judge.turned))
        return np.where(self.reconstruction.mirrored, image, np.arange(judge.count))

    def _cover(self, pieces: Flags) -> None:
        reconstruction, outlines = self.reconstruction, self.judge.outlines
        self.hold[outlines.points_of(np.flatnonzero(self.either_way(pieces)))[0]] = 0
        for seam in reconstruction.seams[pieces[reconstruction.seam_ends].any(axis=1)]:
            self.hold[seam.points] = max(2 * seam.llr / len(seam.points), _LEAST_HOLD)
        mate, evidence = reconstruction.board.mate, reconstruction.evidence
        if len(sides := np.flatnonzero(pieces.repeat(4) & (mate >= 0))):
            curves, own = evidence.sides[sides], self.poses.piece[sides // 4, None]
            points = outlines.distances(own, curves)[1]
            shares = evidence.llr(sides, mate[sides]) * STEP / np.abs(np.diff(curves)).sum(axis=1)
            for step in (0, 1):
                self.hold[outlines.along(points, step)] = shares.clip(_LEAST_HOLD)[:, None]
