"""The clusters of a grid puzzle, while the search works on them.

A cell is a complex number with whole parts. Side k of a piece that has been given q quarter
turns faces direction (k + q) % 4, and direction d leads to the cell at `STEPS[d]`.
"""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.matching.sides.twins import Twins
from puzzle_nodes.model.plane.geometry import Flags, Ints, Points, unit
from puzzle_nodes.solving.search.pose_graph import optimise
from puzzle_nodes.solving.sides.rivals import Rivals

STEPS = (1 + 0j, 1j, -1 + 0j, -1j)
STEP_ARRAY: Points = np.array(STEPS)
CORNER_STEPS: Points = STEP_ARRAY * (1 - 1j)
"""Twice the way from a cell's middle to where the side that faces each direction starts."""


def closed_corners(mate: Ints, sides: Ints) -> Ints:
    """Return the (n, 4) sides that end at each point where four pieces meet.

    `mate` gives the side that each side touches. Only the points where `sides` end are looked at.
    """
    ring = [sides]
    for _ in range(4):
        ring.append(np.where(ring[-1] < 0, -1, mate[next_side(ring[-1])]))
    closed = np.stack(ring[:4], axis=1)[ring[4] == sides]
    return closed[np.unique(closed.min(axis=1), return_index=True)[1]]


def place_keys(cluster: Ints, points: Points) -> Ints:
    """Return one number for each point of each cluster. Points have whole parts."""
    x, y = ((part - part.min(initial=0)).astype(int) for part in (points.real, points.imag))
    return (cluster * (x.max(initial=0) + 1) + x) * (y.max(initial=0) + 1) + y


@dataclass(frozen=True)
class Merge:
    """A way to lay one cluster, or one free piece, against another."""

    cluster: int
    """The cluster that stays."""
    places: list[tuple[int, complex, int]]
    """(piece, cell, quarter turns) for each piece that moves."""
    seam: list[tuple[int, int]]
    """The joints that it would make."""


class Board:
    """Every piece is in exactly one cluster. A free piece is a cluster of its own."""

    def __init__(self, count: int) -> None:
        self.cluster: Ints = np.arange(count)
        self.cell = np.zeros(count, complex)
        self.quarter = np.zeros(count, int)
        self.mate = np.full(4 * count, -1)
        """For each side, the side that it touches, or -1."""
        self.context = np.zeros(4 * count)
        """The log odds that each side's joint had, when it was made, from more than its two
        sides: from the whole hole, or from the lack of other pieces. They go with the joint."""
        self.mirrored = np.zeros(count, bool)
        """The pieces that are on the board as their mirror images."""
        self.clusters: dict[int, dict[complex, int]] = {p: {0j: p} for p in range(count)}
        self.pinned: Flags = np.zeros(count, bool)
        """The pieces in whose clusters others lie that have no cell. No merge may touch them."""
        self.apart: set[frozenset[int]] = set()
        """Pairs of pieces that may not touch."""
        self.grid: tuple[int, int] | None = None
        """The most that a cluster may span, the shorter way first."""
        self.unfound = 0.0
        """How many of the open sides were last expected to have a mate."""
        self.rivals = Rivals(np.zeros((0, 2), int), np.zeros(0), Twins.none(count))
        self._next_cluster = count

    def free(self) -> Flags:
        """Return which pieces are joined to no other."""
        return np.asarray((self.mate.reshape(-1, 4) < 0).all(axis=1))

    def in_largest(self) -> Flags:
        """Return which pieces are in the largest cluster."""
        return np.asarray(self.cluster == np.bincount(self.cluster).argmax())

    def joints(self) -> Ints:
        """Return the (n, 2) pairs of sides that touch."""
        sides = np.flatnonzero(self.mate > np.arange(len(self.mate)))
        return np.stack([sides, self.mate[sides]], axis=1)

    def facing(self, sides: Ints) -> tuple[Ints, Points]:
        """Return the direction that each side faces, and the cell that lies there."""
        direction = (sides + self.quarter[sides // 4]) % 4
        return direction, self.cell[sides // 4] + STEP_ARRAY[direction]

    def poses(self, sides: Points, steps: int) -> tuple[Points, Points]:
        """Return each piece's rotation and position in its cluster, after some optimisation."""
        corners, joints = sides[:, 0].reshape(-1, 4), self.joints()
        rotation = unit(corners.conj() @ CORNER_STEPS + 1e-9) * STEP_ARRAY[self.quarter]
        position = self.cell - rotation * corners.mean(axis=1)
        stretches = np.stack([sides[joints[:, 0]], sides[joints[:, 1], ::-1]], axis=1)
        return optimise(rotation, position, joints // 4, stretches, steps)

    def side_towards(self, piece: int, other: int) -> int | None:
        """Return the side with which a piece touches another."""
        return next(
            (s for s in range(4 * piece, 4 * piece + 4) if self.mate[s] // 4 == other), None
        )

    def plan(self, side: int, mate: int) -> Merge | None:
        """Return the merge that joins two sides, or None if it would collide or break a hint."""
        staying, moving = int(self.cluster[side // 4]), int(self.cluster[mate // 4])
        if staying == moving or self.mate[side] >= 0 or self.mate[mate] >= 0:
            return None
        if self.pinned[side // 4] or self.pinned[mate // 4]:
            return None
        if len(self.clusters[staying]) < len(self.clusters[moving]):
            side, mate, staying, moving = mate, side, moving, staying
        direction = int(side + self.quarter[side // 4]) % 4
        turns = int(direction + 2 - mate - self.quarter[mate // 4]) % 4
        shift = complex(
            self.cell[side // 4] + STEPS[direction] - self.cell[mate // 4] * STEPS[turns]
        )
        cells = self.clusters[staying]
        places, seam = [], []
        for old_cell, piece in self.clusters[moving].items():
            cell = old_cell * STEPS[turns] + shift
            if cell in cells:
                return None
            quarter = int(self.quarter[piece] + turns) % 4
            places.append((piece, cell, quarter))
            for way, step in enumerate(STEPS):
                other = cells.get(cell + step)
                if other is not None:
                    back = int(way + 2 - self.quarter[other]) % 4
                    seam.append((4 * piece + (way - quarter) % 4, 4 * other + back))
        merge = Merge(staying, places, seam)
        return merge if self._allowed(merge) else None

    def _allowed(self, merge: Merge) -> bool:
        if self.apart and any(frozenset((a // 4, b // 4)) in self.apart for a, b in merge.seam):
            return False
        if self.grid is None:
            return True
        cells = np.array([*self.clusters[merge.cluster], *(cell for _, cell, _ in merge.places)])
        short, long = sorted((np.ptp(cells.real), np.ptp(cells.imag)))
        return bool(short < self.grid[0] and long < self.grid[1])

    def corners_closed_by(self, merge: Merge) -> Ints:
        """Return the corners, as `closed_corners` gives them, that a merge would close."""
        seam = np.array(merge.seam)
        self.mate[seam] = seam[:, ::-1]
        corners = closed_corners(self.mate, seam.ravel())
        self.mate[seam] = -1
        return corners

    def apply(self, merge: Merge) -> None:
        """Carry out a merge that was planned on the board as it now is."""
        del self.clusters[int(self.cluster[merge.places[0][0]])]
        cells = self.clusters[merge.cluster]
        for piece, cell, quarter in merge.places:
            cells[cell] = piece
            self.cluster[piece], self.cell[piece] = merge.cluster, cell
            self.quarter[piece] = quarter
        for side, mate in merge.seam:
            self.mate[side], self.mate[mate] = mate, side

    def join(self, joints: Ints) -> None:
        """Make those of (n, 2) joints that do not collide, in order."""
        for side, mate in joints.tolist():
            if merge := self.plan(side, mate):
                self.apply(merge)

    def swap(self, side: int, other: int) -> None:
        """Let two pieces change places, so that each of these sides lies where the other did."""
        sides = next_side(np.array([[side], [other]]), np.arange(4))
        renamed = np.append(np.arange(len(self.mate)), -1)
        renamed[sides] = sides[::-1]
        self.mate = renamed[self.mate[renamed[:-1]]]
        self.context = self.context[renamed[:-1]]
        pieces = sides[:, 0] // 4
        self.quarter[pieces] = (self.quarter[pieces[::-1]] + sides[::-1, 0] - sides[:, 0]) % 4
        for values in (self.cluster, self.cell):
            values[pieces] = values[pieces[::-1]]
        for piece in pieces.tolist():
            self.clusters[int(self.cluster[piece])][complex(self.cell[piece])] = piece

    def regroup(self, labels: Ints) -> None:
        """Part the clusters, so that only pieces with the same label stay together.

        The pieces of each label must be connected, and lie in one cluster.
        """
        joints = self.joints()
        self.mate[joints[labels[joints[:, 0] // 4] != labels[joints[:, 1] // 4]]] = -1
        self.context[self.mate < 0] = 0
        self.cluster = labels + self._next_cluster
        self._next_cluster = int(self.cluster.max()) + 1
        self.clusters = {}
        for piece, (cluster, cell) in enumerate(
            zip(self.cluster.tolist(), self.cell.tolist(), strict=True)
        ):
            self.clusters.setdefault(cluster, {})[cell] = piece
