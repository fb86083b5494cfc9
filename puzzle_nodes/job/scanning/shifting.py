"""Move things that are not known as pieces yet onto bare table, blind."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.job.calibration.nozzles import Trial
from puzzle_nodes.job.handling.finder import Finder
from puzzle_nodes.job.handling.hand import Hand, seems_held
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.planning.room import fixtures
from puzzle_nodes.job.planning.site import bare_cells
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import piece_of
from puzzle_nodes.model.plane.geometry import signed_area
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.model.robot.measuring import Measurement

_ELBOW_ROOM_MM = 8.0
"""Between the circles in which two pieces are set down, since one may be held off its middle."""


class NoRoom(Exception):
    pass


class Shifter:
    """It fills square cells of the bare table, those beside the things first."""

    def __init__(
        self, rig: Rig, things: Sequence[Measurement], singles: Sequence[Measurement]
    ) -> None:
        self._rig, self._things, self._singles = rig, things, singles
        radii = (float(np.abs(each.points - each.centre).max()) for each in singles)
        self.cell_mm = 2 * max(radii, default=rig.settings.longest_piece_mm / 2) + _ELBOW_ROOM_MM
        taken = [Box.around(thing.points) for thing in things]
        near = sum(box.centre for box in taken) / max(1, len(taken))
        self.free = bare_cells(self.cell_mm, taken + fixtures(rig), rig.workspace, near)
        self.used: list[complex] = []

    def find_nozzle(self) -> Measurement | None:
        """Find the first nozzle with a single piece, and return which has been moved for that."""
        if not (self.free and self._singles):
            return None
        rig, cell = self._rig, self.free.pop(0)
        stout = sorted(self._singles, key=lambda each: signed_area(each.points))
        thing = min(stout[len(stout) // 2 :], key=lambda each: abs(each.centre - cell))
        table = TableMap(as_pieces([piece_of(thing)]))
        table.put(0, Pose(thing.centre))
        table.strangers = [each.points for each in self._things if each is not thing]
        hand = Hand(rig, table)
        Trial(rig, table, hand, Finder(rig, table, hand, lambda _: cell), 0).find_first_nozzle(cell)
        self.used.append(cell)
        return thing

    def move(self, grips: Sequence[tuple[complex, int]], tries: int = 1) -> None:
        """Lift whatever is at each point with its nozzle, and set it down in a free cell."""
        rig, loaded = self._rig, []
        if len(self.free) < len(grips):
            raise NoRoom
        for grip, nozzle in grips:
            for attempt in range(tries):
                rig.touch(grip, 0.0, nozzle, firmly=bool(attempt))
                rig.arm.grip(nozzle)
                if seems_held(rig, nozzle):
                    loaded.append(nozzle)
                    break
                rig.arm.release(nozzle)
        for nozzle in loaded:
            cell = next(filter(rig.reach_of(nozzle).contains, self.free), self.free[0])
            self.free.remove(cell)
            self.used.append(cell)
            rig.lower(cell, 0.0, nozzle)
            rig.arm.release(nozzle)
