"""Fill the frame depth first, always at the sharpest corner of the free space."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.frame.free_space import Region
from puzzle_nodes.frame.polygons import (
    angle_errors,
    area_error,
    inner_angles,
    most_in_line,
    span_of,
)
from puzzle_nodes.frame.puzzle import FramePuzzle, area_of
from puzzle_nodes.frame.settling import snugged
from puzzle_nodes.frame.stances import Placement, Stances
from puzzle_nodes.frame.sums import Sums
from puzzle_nodes.model.plane.geometry import Flags, Ints, edges_of, shifted
from puzzle_nodes.model.plane.pose import Pose

SOLVED, STUCK, SEEN = "solved", "nothing fits", "seen before"

_MOST_REMEMBERED = 500_000


@dataclass(eq=False)
class Node:
    """A state of the frame: its parent's, and one more piece or group of pieces."""

    search: "Search"
    number: int
    parent: "Node | None"
    stance: int
    pose: Pose
    """`frame_from_stance`."""
    verdict: str = ""
    """Why the search goes no further from here."""
    corner: complex | None = None
    """Where it does go on."""

    def path(self) -> "list[Node]":
        """Return the nodes that laid a piece, from the first to this one."""
        return [*self.parent.path(), self] if self.parent else []


class Search:
    def __init__(self, puzzle: FramePuzzle, groups: Sequence[Sequence[Placement]] = ()) -> None:
        """If the puzzle's pieces are the outlines of groups, `groups` tells what lies in each."""
        self._groups = groups or [[Placement(n, Pose(), False)] for n in range(len(puzzle.pieces))]
        self.puzzle, self.stances = puzzle, Stances(puzzle)
        self._slack = slack = puzzle.slack
        rings, self._frame = self.stances.rings, Region(puzzle.ring(puzzle.frame), slack)
        self._angles = Sums(((inner_angles(r), angle_errors(r, slack)) for r in rings), math.pi)
        span = span_of(self._frame.points)
        lengths = (np.abs(edges_of(r)) for r in rings for _ in range(most_in_line(r, slack)))
        self._lengths = Sums(((each, np.array(slack / 2)) for each in lengths), span + slack)
        areas = ((np.array(area_of(r)), np.array(area_error(r, slack / 2))) for r in rings)
        self._areas = Sums(areas, 2 * self._frame.area)
        self._dead: set[int] = set()
        self._count, self._found, self._most_corners = 0, 0, math.inf

    def nodes(self, most_corners: float = math.inf) -> Iterator[Node]:
        """Yield every node of the tree, in the order of their numbers. One walk may be under way.

        It does not go on from free space that has more than `most_corners` beyond the frame's own.
        """
        self._dead, self._count = set(), 0
        self._most_corners = len(self._frame.points) + most_corners
        counts = np.array([len(members) for members in self.stances.members])
        return self._explore(None, -1, Pose(), [self._frame], counts)

    def laid_at(self, node: Node) -> list[Placement]:
        """Return what a node adds to its parent. Identical pieces are taken in order."""
        kinds = self.stances.kinds[[each.stance for each in node.path()]]
        piece = self.stances.members[kinds[-1]][np.count_nonzero(kinds[:-1] == kinds[-1])]
        pose, flipped = self.stances.place(piece, node.stance, node.pose)
        return [each.moved(pose, flipped) for each in self._groups[piece]]

    def _explore(
        self, parent: Node | None, stance: int, pose: Pose, regions: list[Region], counts: Ints
    ) -> Iterator[Node]:
        node = Node(self, self._count, parent, stance, pose)
        self._count += 1
        if not regions or not counts.any():
            node.verdict = "area" if regions or counts.any() else SOLVED
            self._found += node.verdict == SOLVED
            yield node
            return
        spare, state, moves = counts[self.stances.kinds] > 0, self._state(regions, counts), []
        node.verdict = SEEN if state in self._dead else self._obstacle(regions, spare)
        if not node.verdict:
            region, vertex = self._sharpest(regions)
            node.corner = complex(region.points[vertex])
            moves = self._moves(region, vertex, spare)
            node.verdict = "" if moves else STUCK
        yield node
        found = self._found
        for chosen, placed, left in moves:
            rest = counts.copy()
            rest[self.stances.kinds[chosen]] -= 1
            others = [other for other in regions if other is not region]
            yield from self._explore(node, chosen, placed, left + others, rest)
        if moves and found == self._found and len(self._dead) < _MOST_REMEMBERED:
            self._dead.add(state)

    def _state(self, regions: Sequence[Region], counts: Ints) -> int:
        """Return a digest of what is left to do, however it came about."""
        shapes = []
        for region in regions:
            cells = np.rint(region.points / self._slack).tolist()
            shapes.append(frozenset(zip(cells, cells[1:] + cells[:1], strict=True)))
        return hash((counts.tobytes(), repr(sorted(map(hash, shapes)))))

    def _obstacle(self, regions: Sequence[Region], spare: Flags) -> str:
        """Return what shows that the pieces at hand cannot fill these regions, if anything."""
        stances, slack = self.stances, self._slack
        if 3 + sum(len(region.points) - 3 for region in regions) > self._most_corners:
            return "jagged"
        sharpest = (stances.angles - stances.angle_errors)[spare].min()
        smallest = stances.areas[spare].min()
        for region in regions:
            error = area_error(region.points, slack)
            if region.area + 2 * error < smallest or not self._areas.hold(
                np.array(region.area), error
            ):
                return "area"
            angles, errors = region.angles[region.convex], region.angle_errors[region.convex]
            if (angles + errors).min() < sharpest or not self._angles.hold(angles, errors).all():
                return "angle"
            # Past a reflex vertex, a piece's edge may run on beyond the region's.
            closed = region.convex & shifted(region.convex, 1)
            if not self._lengths.hold(region.lengths[closed], 2 * slack).all():
                return "edge"
        return ""

    def _sharpest(self, regions: Sequence[Region]) -> tuple[Region, int]:
        """Of corners that are equally sharp, the most hemmed in has the fewest moves."""
        least = min(float((region.angles + region.angle_errors).min()) for region in regions)
        for region in sorted(regions, key=lambda region: region.area):
            if (tied := (region.angles - region.angle_errors <= least) & region.convex).any():
                break
        room = region.lengths + shifted(region.lengths, -1)
        return region, int(np.where(tied, room, np.inf).argmin())

    def _moves(
        self, region: Region, vertex: int, spare: Flags
    ) -> list[tuple[int, Pose, list[Region]]]:
        """Return each stance that fits a corner, its pose and what it leaves, best first."""
        corner = Pose(complex(region.points[vertex]), cmath.phase(region.edges[vertex]))
        likely = np.flatnonzero(spare & self._suiting(region, vertex))
        moves = []
        for stance in likely[region.holds(corner.apply(self.stances.probes[likely]))].tolist():
            points, pose = self.stances.all[stance].points, corner
            if self.puzzle.tolerance:
                pose = snugged(points, corner, region.points, self._slack)
            if (left := region.without(pose.apply(points))) is not None:
                moves.append((stance, pose, left))

        def added_corners(move: tuple[int, Pose, list[Region]]) -> tuple[int, float]:
            added = sum(len(each.points) for each in move[2])
            return added - len(self.stances.all[move[0]].points), -self.stances.areas[move[0]]

        return sorted(moves, key=added_corners)

    def _suiting(self, region: Region, vertex: int) -> Flags:
        """Return the stances that leave of the corner and its edges what others could fill."""
        stances, slack = self.stances, self._slack
        rest = region.angles[vertex] - stances.angles
        errors = stances.angle_errors + region.angle_errors[vertex]
        suits, filling = self._angles.hold(rest, errors), np.abs(rest) <= errors
        after = (vertex + 1) % len(region.points)
        for side, edge, end in ((0, vertex, after), (1, vertex - 1, vertex - 1)):
            if region.convex[end]:
                spare = region.lengths[edge] - stances.lengths[:, side]
                sound = self._lengths.hold(spare, 2 * slack)
                suits &= sound | (~filling & bool(side))
        return suits
