"""Merge pieces into ever larger groups, by best-first chart parsing.

Two groups merge along a seam of whole edges, if their outline then runs straight past both its
ends. A length and two angles must agree for that, which is seldom chance. Both stay in the chart,
so a wrong merge takes nothing away from the right one, and none is ever undone.
"""

import cmath
import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import shapely

from puzzle_nodes.frame.polygons import angle_errors, inner_angles, span_of
from puzzle_nodes.frame.puzzle import FramePuzzle
from puzzle_nodes.frame.stances import Placement
from puzzle_nodes.model.plane.geometry import (
    Flags,
    Floats,
    Points,
    edges_of,
    mirrored,
    shifted,
    to_xy,
    unit,
)
from puzzle_nodes.model.plane.pose import Pose

_MERGES_PER_PIECE = 200
"""Pieces with few different sides merge in more ways than could be tried, and to little purpose."""


@dataclass(frozen=True, eq=False)
class Group:
    """Pieces that lie together, and their outline."""

    ring: Points
    placements: Sequence[Placement]

    @cached_property
    def pieces(self) -> frozenset[int]:
        return frozenset(each.piece for each in self.placements)

    def placed(self, pose: Pose, flipped: bool) -> "Group":
        """Return it in a pose. If it is flipped, it is first mirrored left to right."""
        ring = mirrored(self.ring) if flipped else self.ring
        return Group(pose.apply(ring), [each.moved(pose, flipped) for each in self.placements])


_Edge = tuple[Group, int]


class Chart:
    """The groups found so far, the single pieces among them, and the merges still to be tried."""

    def __init__(self, puzzle: FramePuzzle) -> None:
        self.groups: list[Group] = []
        self._slack, self._flip = puzzle.slack, puzzle.flip
        self._span = span_of(puzzle.frame) + puzzle.slack
        self._known: dict[tuple[frozenset[int], int], list[Points]] = defaultdict(list)
        """The `_views` of the outlines, by their pieces and their number of vertices."""
        self._edges: list[_Edge] = []
        self._measures: Floats = np.zeros((5, 0))
        self._agenda: list[tuple[tuple[int, int, int], _Edge, _Edge]] = []
        self._spare = _MERGES_PER_PIECE * len(puzzle.pieces)
        for number, piece in enumerate(puzzle.pieces):
            self._add(Group(puzzle.ring(piece), [Placement(number, Pose(), False)]))

    def merges(self) -> Iterator[Group | None]:
        """Try each merge. Yield its group, or None if it makes no new one.

        Those with the fewest corners go first, and of these the ones with the most pieces.
        """
        while self._agenda:
            _, own, other = heapq.heappop(self._agenda)
            if group := self._merged(*own, *other):
                self._add(group)
            yield group

    def _add(self, group: Group) -> None:
        """Edges that a symmetry of the outline makes alike count once."""
        self.groups.append(group)
        known, views = self._known[group.pieces, len(group.ring)], _views(group.ring)
        known.append(views)
        distinct = len(views) // np.count_nonzero(self._alike(views, views[0]))
        sides = [group]
        if self._flip and not self._alike(mirrors := _views(mirrored(group.ring)), views[0]).any():
            known.append(mirrors)
            sides.append(group.placed(Pose(), True))
        if not self._spare:
            return
        edges = [(side, edge) for side in sides for edge in range(distinct)]
        measures = np.hstack([self._measured(side.ring)[:, :distinct] for side in sides])
        for own, other in islice(self._matches(group, measures[:, :distinct]), self._spare):
            corners = len(group.ring) + len(other[0].ring)
            size = len(group.pieces) + len(other[0].pieces)
            heapq.heappush(self._agenda, ((corners, -size, -self._spare), own, other))
            self._spare -= 1
        self._edges += edges
        self._measures = np.hstack((self._measures, measures))

    def _alike(self, views: Points, view: Points) -> Flags:
        return np.asarray(np.abs(views - view).max(axis=1) <= self._slack)

    def _measured(self, ring: Points) -> Floats:
        """Return the edges' lengths, the angles at their starts and ends, and their errors."""
        angles, errors = inner_angles(ring), angle_errors(ring, self._slack)
        lengths = np.abs(edges_of(ring))
        return np.array([lengths, angles, shifted(angles, 1), errors, shifted(errors, 1)])

    def _matches(self, group: Group, measures: Floats) -> Iterator[tuple[_Edge, _Edge]]:
        """Yield the pairs of edges with which a seam could start."""
        lengths, angles, _, errors, _ = measures[..., None]
        their_lengths, _, their_angles, _, their_errors = self._measures
        matching = np.abs(lengths - their_lengths) <= self._slack
        matching &= np.abs(angles + their_angles - math.pi) <= errors + their_errors
        for edge, column in np.argwhere(matching).tolist():
            if group.pieces.isdisjoint(self._edges[column][0].pieces):
                yield (group, edge), self._edges[column]

    def _merged(self, group: Group, edge: int, other: Group, their_edge: int) -> Group | None:
        """The seam starts with these edges, and goes on for as long as the outlines agree."""
        slack = self._slack
        own = shifted(group.ring, edge).tolist()
        theirs = shifted(other.ring[::-1], len(other.ring) - 2 - their_edge).tolist()
        end, pose = 1, _chord_onto(theirs[0], theirs[1], own[0], own[1])
        while end + 1 < min(len(own), len(theirs)):
            longer = _chord_onto(theirs[0], theirs[end + 1], own[0], own[end + 1])
            if any(abs(longer.apply(theirs[at]) - own[at]) > slack for at in range(end + 2)):
                break
            end, pose = end + 1, longer
        ring = [*own[end:], own[0], *map(pose.apply, theirs[:end:-1])]
        for at in (len(own) - end, 0):
            if len(ring) < 4 or not _straight(
                ring[at - 1], ring[at], ring[(at + 1) % len(ring)], slack
            ):
                return None
            del ring[at]
        points = np.array(ring)
        if span_of(points) > self._span:
            return None
        known = self._known.get((group.pieces | other.pieces, len(points)))
        if known and self._alike(np.concatenate(known), _views(points)[0]).any():
            return None
        outline = shapely.LinearRing(to_xy(points))
        if not outline.is_simple or outline.minimum_clearance <= slack:
            return None  # the groups overlap, or shut in a hole
        return Group(points, [*group.placements, *other.placed(pose, False).placements])


def partitions(groups: Sequence[Group]) -> Iterator[list[Group]]:
    """Yield ways to share out the pieces among groups, which must include the single pieces.

    Each group in turn, from the largest down, is joined by the largest that are still to be had.
    Of groups with equally many pieces, the one with the shortest outline goes first.
    """
    ranked = sorted(groups, key=lambda g: (-len(g.pieces), np.abs(edges_of(g.ring)).sum()))
    seen = set()
    for first in ranked:
        chosen, used = [first], set(first.pieces)
        for group in ranked:
            if used.isdisjoint(group.pieces):
                chosen.append(group)
                used |= group.pieces
        if frozenset(chosen) not in seen:
            seen.add(frozenset(chosen))
            yield chosen


def _chord_onto(start: complex, end: complex, to_start: complex, to_end: complex) -> Pose:
    """Return the pose that lays one line on another, middle on middle."""
    turn = Pose(0j, cmath.phase((to_end - to_start) * (end - start).conjugate()))
    return Pose((to_start + to_end - turn.apply(start + end)) / 2, turn.angle)


def _straight(before: complex, point: complex, after: complex, slack: float) -> bool:
    """Return whether a point lies on the line between two others."""
    share = (point - before) * (after - before).conjugate()
    length = abs(after - before)
    return 0 < share.real < length**2 and abs(share.imag) <= slack * length


def _views(ring: Points) -> Points:
    """Return it as seen from each vertex in turn, in a form that no turn or shift changes."""
    numbers = np.arange(len(ring))
    rolled = (ring - ring.mean())[(numbers[:, None] + numbers) % len(ring)]
    return np.asarray(rolled * unit(rolled[:, :1]).conj())
