"""Find a piece again that is not where it should be."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from puzzle_nodes.job.handling.hand import Hand
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.rig.heights import PLAIN, looks_at, stereo_triangulate
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import stops_over
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.geometry import signed_area
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.measuring import Ask, Query

_SHEDDINGS = 4
_LOSSES_IN_A_ROW = 3
"""So many are no accident: a piece may be stuck to the nozzle, or the light may have failed."""

_SEARCHED = 0.22 + 0.45j
"""A search reaches these shares of the picture's width and height to either side."""

_STRAY_MM = 10.0
"""A falling piece comes to lie within this of the nozzle's way."""

_AROUND = 1.15 * np.exp(2j * np.pi * np.arange(48) / 48)

_HEAP = (0.7, 3.5)
"""A thing may hold a piece if its area is within these multiples of the piece's."""

_NEAR, _SURELY = (3.0, 0.1), 0.9
"""The reach and the turn of a first look, and the support that settles it."""

_WALLS_SEEN, _ALL_SEEN = 0.25, 0.6
"""The support that confirms a piece on top of others, which shows just its near walls; and any."""


class Finder:
    def __init__(
        self,
        rig: Rig,
        table: TableMap,
        hand: Hand,
        bare_spot: Callable[[int], complex],
        covered: Callable[[], Iterable[int]] = tuple,
    ) -> None:
        """`covered` looks over the puzzle, and yields the laid pieces that something may lie on."""
        self._covered = covered
        self._rig, self._table, self._hand, self._bare_spot = rig, table, hand, bare_spot
        self.losses = 0
        """How many pieces were lost since one was last laid."""

    def recover(self, number: int) -> bool:
        """Leave its nozzle empty, and the map right about this piece. Return False if it is lost.

        It may never have left, be on the nozzle after all, or have fallen on the way.
        """
        hand, last = self._hand, self._table.poses[number].position
        radius = self._table.pieces[number].radius + _STRAY_MM
        if self._is_there(number) or self._search(number, Box(last, last).grown(radius)):
            hand.vent(number)
            return True
        spot = self._bare_spot(number)
        around = Box(spot, spot).grown(radius)
        for _ in range(_SHEDDINGS):
            hand.shed(number, spot)
            if self._search(number, around):
                return True
            if shed := self._rig.look_down(Query(Ask.WHOLE, around), self._rig.aim(spot)):
                break
        field = self._rig.field_mm
        half = complex(field.real * _SEARCHED.real, field.imag * _SEARCHED.imag)
        trail = hand.trails.get(number, [])
        areas = chain(_covering(trail, half, radius), self._unknown_things(number, [last, *trail]))
        if any(self._search(number, area) for area in areas):
            return True
        self._table.forget(number)
        self._table.strangers += [finding.points for finding in shed]
        self.losses += 1
        if self.losses == _LOSSES_IN_A_ROW:
            raise MachineFault(
                "one piece after another is lost; check the nozzle and the light, and resume"
            )
        return False

    def find_near(self, number: int, point: complex) -> bool:
        """Look for a lost piece that may lie on the piece at this point."""
        self._table.put(number, Pose(point))
        if not (found := self._search(number, self._on_top_at(point, number))):
            self._table.forget(number)
        return found

    def find_anywhere(self, number: int, near: complex) -> bool:
        """Look over the table for a lost piece, which another may have hidden before."""
        self._table.put(number, Pose(near))
        if not (
            found := any(self._search(number, a) for a in self._unknown_things(number, [near]))
        ):
            self._table.forget(number)
        return found

    def _unknown_things(self, number: int, way: Sequence[complex]) -> Iterator[Box]:
        """Look for what the map does not have: from a piece's way outwards, and on the puzzle."""
        rig, table, piece = self._rig, self._table, self._table.pieces[number]
        known = np.array(
            [np.inf, *(pose.position for n, pose in table.poses.items() if n != number)]
        )
        for stop in sorted(
            stops_over(rig, rig.reach), key=lambda at: np.abs(np.subtract(way, at)).min()
        ):
            for thing in rig.look_down(Query(Ask.WHOLE, rig.reach), rig.aim(stop)):
                share = signed_area(thing.points) / piece.size**2
                if (
                    _HEAP[0] < share < _HEAP[1]
                    and np.abs(known - thing.centre).min() > piece.size / 4
                ):
                    known = np.append(known, thing.centre)
                    yield Box.around(thing.points).grown(_STRAY_MM)
        for other in self._covered():
            yield self._on_top_at(table.poses[other].position, number)

    def _on_top_at(self, point: complex, number: int) -> Box:
        return Box(point, point).grown(3 * self._table.pieces[number].radius)

    def _is_there(self, number: int) -> bool:
        """Return whether it lies about where the map has it, which is far quicker to see."""
        table = self._table
        seen = stereo_triangulate(self._rig, table.outline(number), *_NEAR, face=table.face(number))
        if there := seen.support >= _SURELY and seen.plain >= PLAIN:
            table.put(number, seen.move @ table.poses[number])
            self._hand.seen(number)
        return there

    def _search(self, number: int, area: Box) -> bool:
        """Several pieces may have fallen, so what proves to be another one is passed over next."""
        rig, table = self._rig, self._table
        outline, face, known = table.outline(number), table.face(number), table.others(area, number)
        disc = _AROUND * table.pieces[number].radius
        for _ in range(rig.nozzles):
            query, wrong = Query(Ask.SEARCH, area, [outline, *known], faces=[face]), []
            for found in (each for _, some in looks_at(rig, area.centre, query) for each in some):
                there = found.move.apply(outline)
                seen = stereo_triangulate(rig, there, face=face and face.moved(found.move))
                flush = found.support >= _ALL_SEEN and seen.plain >= PLAIN
                if flush or seen.support >= (_WALLS_SEEN if seen.raised(rig) else _ALL_SEEN):
                    table.put(number, seen.move @ found.move @ table.poses[number])
                    self._hand.seen(number)
                    return True
                wrong.append(there.mean() + disc)
            if not wrong:
                break
            known = known + wrong
        return False


def _covering(trail: Sequence[complex], half: complex, margin: float) -> Iterator[Box]:
    """Yield areas, from the trail's end back, of which some has each point of it well within."""
    points = [
        complex(point)
        for end, start in pairwise(trail[::-1])
        for point in np.linspace(end, start, math.ceil(abs(end - start) / (margin / 4)) + 2)
    ]
    room = 2 * (half - margin * (1 + 1j))
    while points:
        count = 1
        while count < len(points):
            size = Box.around(np.array(points[: count + 1])).size
            if size.real > room.real or size.imag > room.imag:
                break
            count += 1
        centre = Box.around(np.array(points[:count])).centre
        yield Box(centre - half, centre + half)
        points = points[count:]
