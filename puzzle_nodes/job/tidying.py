"""Part the pieces that touch or overlap, and have those that lie face down turned over."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.job.finder import Finder
from puzzle_nodes.job.grip import grip_point
from puzzle_nodes.job.hand import Hand, seems_held
from puzzle_nodes.job.heaps import Judge
from puzzle_nodes.job.nozzle_calibration import Trial, uncalibrated
from puzzle_nodes.job.rig import Rig
from puzzle_nodes.job.room import fixtures, where
from puzzle_nodes.job.scan import piece_of, stops_over
from puzzle_nodes.job.site import bare_cells
from puzzle_nodes.job.supply import Supply
from puzzle_nodes.job.table_map import TableMap
from puzzle_nodes.model.errors import PieceTooSmall
from puzzle_nodes.model.geometry import Points, centroid, signed_area, to_xy
from puzzle_nodes.model.measuring import Ask, Measurement, Query
from puzzle_nodes.model.piece import as_pieces
from puzzle_nodes.model.pose import Box, Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.prompt import Task
from puzzle_nodes.model.shapes import shape_of

_SAME_MM = 3.0
_ELBOW_ROOM_MM = 8.0
"""Between the circles in which two pieces are set down, since one may be held off its middle."""

_MOST_TRIES = 14
"""At one heap."""

_CHANGED = 0.08
"""A heap has lost a piece if its area has changed by this share."""


class _NoRoom(Exception):
    pass


def looks_untidy(things: Sequence[Measurement], longest_mm: float) -> bool:
    judge = Judge(things, longest_mm)
    return any(judge.is_heap(thing) or judge.is_back(thing) for thing in things)


class Tidying:
    """It looks over the whole table as it is made, and moves nothing before `run`."""

    def __init__(self, rig: Rig, progress: Progress, mirrored: Sequence[complex] = ()) -> None:
        """The solver has found that the pieces at the `mirrored` places fit only turned over."""
        self._rig, self._progress, things = rig, progress, []
        for done, stop in enumerate(stops := stops_over(rig, rig.reach)):
            progress("Looking over the table", done, len(stops))
            things += self._look(stop)
        whole = _distinct([thing for thing in things if thing.support])
        self._judge = judge = Judge(whole, rig.settings.longest_piece_mm)
        cut = [thing for thing in things if not thing.support]
        self._heaps = [thing for thing in whole + cut if judge.is_heap(thing)]
        singles = [thing for thing in whole if not judge.is_heap(thing)]
        self._backs = [
            thing
            for thing in singles
            if judge.is_back(thing) or any(abs(_middle(thing) - at) < _SAME_MM for at in mirrored)
        ]
        radii = list(map(_radius, singles))
        self._cell_mm = 2 * max(radii, default=rig.settings.longest_piece_mm / 2) + _ELBOW_ROOM_MM
        taken = [Box.around(thing.points) for thing in things]
        near = np.mean([box.centre for box in taken]) if taken else 0j
        self._free = bare_cells(self._cell_mm, taken + fixtures(rig), rig.workspace, complex(near))
        self._used: list[complex] = []
        self._singles, self._others = singles, [thing.points for thing in whole + cut]

    @property
    def needed(self) -> bool:
        return bool(self._heaps or self._backs)

    def run(self, supply: Supply) -> str:
        """Return what was done, in words."""
        parted, backs, trouble = 0, len(self._backs), ""
        try:
            if 0 in uncalibrated(self._rig):
                self._find_nozzle()
            gathered = backs - len(self._backs)
            for done, heap in enumerate(self._heaps):
                self._progress("Parting pieces", done, len(self._heaps))
                parted += self._part(heap.points)
            self._backs = _distinct(self._backs)
            backs = gathered + len(self._backs)
            while self._backs:
                self._progress("Gathering face-down pieces", backs - len(self._backs), backs)
                self._gather()
        except _NoRoom:
            trouble = " There is no bare table left to set down more."
        if backs and (self._used or self._backs):
            # Those for which there was no room are still where they lay.
            places = np.array(self._used + list(map(_middle, self._backs)))
            area = Box.around(places).grown(self._cell_mm / 2)
            text = f"Turn face up, where it lies, each face-down piece {where(area)}."
            supply.ask(Task.TURN_OVER, area, text)
        return f"Took {parted:,} off heaps, and found {backs:,} face down.{trouble}"

    def _find_nozzle(self) -> None:
        """The pieces are not known yet, so any single one has to serve."""
        if not (self._free and self._singles):
            return
        rig, cell = self._rig, self._free.pop(0)
        stout = sorted(self._singles, key=lambda each: signed_area(each.points))
        thing = min(stout[len(stout) // 2 :], key=lambda each: abs(_middle(each) - cell))
        table = TableMap(as_pieces([piece_of(thing)]))
        table.put(0, Pose(_middle(thing)))
        table.strangers = [outline for outline in self._others if outline is not thing.points]
        hand, self._backs = Hand(rig, table), [each for each in self._backs if each is not thing]
        Trial(rig, table, hand, Finder(rig, table, hand, lambda _: cell), 0).find_first_nozzle(cell)
        self._used.append(cell)

    def _look(self, point: complex) -> list[Measurement]:
        view, field = self._rig.aim(point), self._rig.field_mm
        return self._rig.look_down(Query(Ask.THINGS, Box(point - field, point + field)), view)

    def _part(self, heap: Points) -> int:
        """Take pieces off a heap until only single ones are left there. Return how many."""
        rig, shape, failed, taken = self._rig, shape_of(heap).buffer(0), list[complex](), 0
        aim, last = Box.around(heap).centre, None
        for _ in range(_MOST_TRIES):
            here = [e for e in self._look(aim) if shape.intersects(shape_of(e.points).buffer(0))]
            area = sum(signed_area(thing.points) for thing in here)
            if last and abs(area - last) > _CHANGED * last:
                failed, taken = [], taken + 1
            heaps = [e for e in here if self._judge.is_heap(e)]
            # Where the frame cuts a thing, another look has to tell what it is.
            heaps = heaps or [e for e in here if not e.support and abs(_middle(e) - aim) > _SAME_MM]
            if not heaps:
                self._backs += filter(self._judge.is_back, here)
                break
            if not self._judge.is_heap(heaps[0]):
                aim, last, shape = _middle(heaps[0]), None, shape_of(heaps[0].points).buffer(0)
                self._backs += filter(self._judge.is_back, here)
                continue
            radius_mm, last = rig.settings.nozzle_radius_mm, area
            query = Query(Ask.GRIPS, outlines=[heaps[0].points], reach_mm=radius_mm)
            grips = (complex(each.points[0]) for each in rig.look_down(query, rig.view()))
            untried = (at for at in grips if all(abs(at - old) > _SAME_MM for old in failed))
            if (grip := next(untried, None)) is None:
                break
            failed.append(grip)
            self._move([(grip, 0)])
        return taken

    def _gather(self) -> None:
        """Fill the nozzles with the backs that lie nearest to the first."""
        rig, grips = self._rig, list[tuple[complex, int]]()
        narrow = self._cell_mm < rig.settings.nozzle_pitch_mm
        at = _middle(self._backs[0])
        for nozzle in range(min(rig.nozzles if narrow else 1, len(self._backs))):
            if len(self._free) <= len(grips):
                raise _NoRoom
            reach = rig.reach_of(nozzle)
            near = [e for e in self._backs if not nozzle or reach.contains(_middle(e))]
            if near and reach.contains(self._free[len(grips)]):
                self._backs.remove(back := min(near, key=lambda e: abs(_middle(e) - at)))
                try:
                    grips.append((grip_point(back.points, rig.settings.nozzle_radius_mm), nozzle))
                except PieceTooSmall:
                    self._used.append(_middle(back))
        self._move(grips, tries=2)

    def _move(self, grips: Sequence[tuple[complex, int]], tries: int = 1) -> None:
        """Lift whatever is at each point with its nozzle, and set it down in a free cell."""
        rig, loaded = self._rig, []
        if len(self._free) < len(grips):
            raise _NoRoom
        for grip, nozzle in grips:
            for attempt in range(tries):
                rig.touch(grip, 0.0, nozzle, firmly=bool(attempt))
                rig.arm.grip(nozzle)
                if seems_held(rig, nozzle):
                    loaded.append(nozzle)
                    break
                rig.arm.release(nozzle)
        for nozzle in loaded:
            cell = next(filter(rig.reach_of(nozzle).contains, self._free), self._free[0])
            self._free.remove(cell)
            self._used.append(cell)
            rig.lower(cell, 0.0, nozzle)
            rig.arm.release(nozzle)


def _middle(thing: Measurement) -> complex:
    return centroid(thing.points)


def _radius(thing: Measurement) -> float:
    return float(np.abs(thing.points - _middle(thing)).max())


def _distinct(things: Sequence[Measurement]) -> list[Measurement]:
    """Return each thing once, though shots overlap."""
    places = to_xy(np.array(list(map(_middle, things)), complex))
    again = {later for _, later in KDTree(places).query_pairs(_SAME_MM)} if things else set()
    return [thing for number, thing in enumerate(things) if number not in again]
