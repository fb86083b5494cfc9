"""The clusters of pieces while the search works on them. They merge and they split.

Pieces are numbered by their place in the list. A match is held in one of two ways. A joint between
two whole sides is on the `Board`, whose cells make collisions and holes quick to find. Any other
is a seam between two stretches of outline. One cluster may have both.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.matching.evidence.pairs import pair_of
from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points
from puzzle_nodes.model.puzzle.match import Match
from puzzle_nodes.solving.search.odds import CONFIRMED, SeamOdds
from puzzle_nodes.solving.search.pose_graph import optimise
from puzzle_nodes.solving.sides.board import Board, Merge

_APART, _ROW = 1e4, 1024
"""Clusters lie this many piece sizes apart, in rows of so many, so one k-d tree serves them all."""


@dataclass(frozen=True, eq=False)
class Laying:
    """Pieces that leave their clusters for new poses, and the seams that they have there."""

    laid: Posed
    mirrored: Flags
    seams: Sequence[Match]
    whole: bool = False
    """Whether they keep the matches that they have with each other."""


Move = Merge | Laying


class Reconstruction:
    """Every piece is in exactly one cluster. A loose piece is a cluster of its own."""

    def __init__(self, board: Board, evidence: Evidence) -> None:
        self.board, self.evidence, self.count = board, evidence, len(board.cluster)
        self.seams: NDArray[np.object_] = np.zeros(0, object)
        self.seam_ends: Ints = np.zeros((0, 2), int)
        self.seam_llrs: Floats = np.zeros(0)
        self.seam_odds = SeamOdds(0.0, 0.0, 0.0, np.zeros(0, int), np.zeros(0, int))
        self.told: dict[tuple[int, int], float] = {}
        """The LLR of a person's word for some pairs of pieces."""
        self.revision: Ints = np.zeros(self.count, int)
        """It grows whenever a piece gains or loses a seam."""
        self._label: Ints = np.arange(self.count)
        self._seam_merges = 0
        self._laid_mirrored: Flags = np.zeros(self.count, bool)
        self._poses, self._sites = Posed.unmoved(np.arange(self.count)), 1
        self._posed_for: tuple[Ints, Ints] = np.full(4 * self.count, -1), self.revision - 1

    @property
    def cluster(self) -> Ints:
        """A label for each piece."""
        return np.where(self.board.pinned, self._label, self.count + self.board.cluster)

    @property
    def parts(self) -> int:
        """How many clusters there are."""
        return len(self.board.clusters) - self._seam_merges

    @property
    def is_grid(self) -> bool:
        """Whether at least half of its matches are joints between whole sides."""
        return len(self.seams) <= (self.board.mate >= 0).sum() // 2

    @property
    def loose(self) -> Flags:
        return self.board.free() & ~self.board.pinned

    @property
    def mirrored(self) -> Flags:
        """Which pieces lie in their clusters as their mirror images."""
        return np.where(
            self.board.free(), self._laid_mirrored & self.board.pinned, self.board.mirrored
        )

    def links(self) -> Ints:
        """Return the (n, 2) pieces of each joint between sides, and then of each seam."""
        return np.concatenate([self.board.joints() // 4, self.seam_ends])

    def touch(self, one: int, other: int) -> Flags:
        """Return which of the `links` are between these two pieces."""
        return np.asarray((np.sort(self.links(), axis=1) == pair_of(one, other)).all(axis=1))

    def apply(self, moves: Iterable[Move]) -> bool:
        """Make each move before the next is asked for. Return whether there was any."""
        moved = False
        for move in moves:
            if isinstance(move, Merge):
                self.board.apply(move)
            else:
                self._lay(move)
            moved = True
        return moved

    def loosen(self, pieces: Ints) -> None:
        """Take these pieces out of their clusters, which may fall apart."""
        self.split(np.asarray(~np.isin(self.links(), pieces).any(axis=1)))

    def split(self, kept: Flags) -> None:
        """Part the clusters, so that only the pieces that these `links` connect stay together."""
        links, joints = self.links(), len(self.board.joints())
        labels, self._laid_mirrored = components(self.count, links[kept]), self.mirrored
        within = labels[links[:, 0]] == labels[links[:, 1]]
        if not within[:joints].all():
            self.board.regroup(components(self.count, links[:joints][within[:joints]]))
        self._change_seams(within[joints:], [])

    def replace_seams(self, which: Flags, seams: Sequence[Match]) -> None:
        """Put newly measured seams in the place of some that there are."""
        self._change_seams(~which, seams)

    def confirm(self, one: int, other: int) -> None:
        """Note that a person has tried two pieces that touch."""
        if (side := self.board.side_towards(one, other)) is not None:
            self.evidence = self.evidence.confirming(side, int(self.board.mate[side]))
        self.told[pair_of(one, other)] = CONFIRMED
        which = self.touch(one, other)[len(self.board.joints()) :]
        self.replace_seams(which, [replace(s, llr=s.llr + CONFIRMED) for s in self.seams[which]])

    def keep_apart(self, one: int, other: int) -> None:
        self.board.apart.add(frozenset((one, other)))
        self.told[pair_of(one, other)] = -np.inf

    @property
    def poses(self) -> Posed:
        """Every piece's pose in one plane. A cluster stays where it is for as long as it can."""
        (mate, revision), board = self._posed_for, self.board
        if (mate != board.mate).any() or (revision != self.revision).any():
            joined = np.flatnonzero((board.mate != mate) & (board.mate >= 0)) // 4
            self._spread_out(np.isin(board.cluster, board.cluster[joined]) & ~board.pinned)
            self._posed_for = board.mate.copy(), self.revision.copy()
        return self._poses

    def pieces_near(self, places: Points) -> Ints:
        """Return a piece of the cluster that lies about each place, or -1 if none does now."""
        sites, pieces = np.unique(_site_of(self.poses.position), return_index=True)
        found = np.searchsorted(sites, _site_of(places)).clip(max=len(sites) - 1)
        return np.where(sites[found] == _site_of(places), pieces[found], -1)

    def optimise(self, pieces: Flags, steps: int, axes: Points) -> None:
        """Move these pieces to close their seams and joints. The others stay. All have `axes`."""
        poses, sides, joints = self.poses, self.evidence.sides, self.board.joints()
        joints = joints[pieces[joints // 4].any(axis=1)]
        which = pieces[self.seam_ends].any(axis=1) & (self.seam_llrs > 0)
        if which.any():
            stretches = np.concatenate(
                [
                    np.stack([sides[joints[:, 0]], sides[joints[:, 1], ::-1]], axis=1),
                    [(seam.stretch, seam.other_stretch) for seam in self.seams[which]],
                ]
            )
            links = np.concatenate([joints // 4, self.seam_ends[which]])
            ends, edges = np.unique(links, return_inverse=True)
            now, edges = poses[ends], edges.reshape(-1, 2)
            poses.rotation[ends], poses.position[ends] = optimise(
                now.rotation, now.position, edges, stretches, steps, ~pieces[ends], axes[ends]
            )

    def _lay(self, move: Laying) -> None:
        poses, pieces = self.poses, move.laid.piece
        if move.whole:
            self.split(np.asarray(np.isin(self.links(), pieces).sum(axis=1) != 1))
        elif not self.loose[pieces].all():
            self.loosen(pieces)
        self._laid_mirrored[pieces] = move.mirrored
        poses.rotation[pieces], poses.position[pieces] = move.laid.rotation, move.laid.position
        self._change_seams(np.ones(len(self.seams), bool), move.seams)

    def _change_seams(self, kept: Flags, new: Sequence[Match]) -> None:
        if not len(kept) and not new:
            return
        ends = np.array([(seam.piece, seam.other) for seam in new], int).reshape(-1, 2)
        self.revision[np.concatenate([self.seam_ends[~kept], ends])] += 1
        self.seams = np.append(self.seams[kept], np.fromiter(new, object))
        self.seam_ends = np.concatenate([self.seam_ends[kept], ends])
        self.seam_llrs = np.append(self.seam_llrs[kept], [seam.llr for seam in new])
        self._label = components(self.count, self.links())
        self.board.pinned = np.isin(self._label, self._label[self.seam_ends])
        self._seam_merges = len(self.board.clusters) - int(self._label.max()) - 1

    def _spread_out(self, from_cells: Flags) -> None:
        """Give some pieces the poses of their cells, and each cluster a site of its own."""
        poses = self._poses
        if from_cells.any():
            rotation, position = self.board.poses(self.evidence.sides, steps=2)
            poses.rotation[from_cells] = rotation[from_cells]
            poses.position[from_cells] = position[from_cells]
        _, first, cluster, sizes = np.unique(
            self.cluster, return_index=True, return_inverse=True, return_counts=True
        )
        sites = _site_of(poses.position[first])
        moving = np.ones(len(first), bool)
        moving[best_of_each(sites, sizes.astype(float))] = False
        moving |= sites == 0
        rows, columns = np.divmod(self._sites + np.cumsum(moving), _ROW)
        poses.position[:] += (moving * (_APART * (columns + 1j * rows) - poses.position[first]))[
            cluster
        ]
        self._sites += int(moving.sum())


def _site_of(places: Points) -> Ints:
    return np.rint(places.real / _APART).astype(int) + _ROW * np.rint(places.imag / _APART).astype(
        int
    )
