"""Part the pieces that touch or overlap, and have those that lie face down turned over."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.job.calibration.nozzles import uncalibrated
from puzzle_nodes.job.handling.grip import grip_point
from puzzle_nodes.job.planning.room import where
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import stops_over, things_at
from puzzle_nodes.job.scanning.heaps import SAME_MM, Judge
from puzzle_nodes.job.scanning.parting import part
from puzzle_nodes.job.scanning.shifting import NoRoom, Shifter
from puzzle_nodes.job.scanning.supply import Supply
from puzzle_nodes.model.errors import PieceTooSmall
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.robot.measuring import Measurement
from puzzle_nodes.model.robot.prompt import Task
from puzzle_nodes.model.robot.target import sheet_mm


class Tidying:
    """It looks over the whole table as it is made, and moves nothing before `run`."""

    def __init__(
        self, rig: Rig, progress: Progress, mirrored: Sequence[complex], tiled: Sequence[complex]
    ) -> None:
        """The solver has found that the pieces at the `mirrored` places fit only turned over.

        Those that it has `tiled`, with no gap and none left over, are no heaps, whatever they seem.
        """
        self._rig, self._progress, seen = rig, progress, []
        for done, stop in enumerate(stops := stops_over(rig, rig.reach)):
            progress("Looking over the table", done, len(stops))
            seen += things_at(rig, stop)
        target = sheet_mm(rig.calibration.target_mm)
        seen = [thing for thing in seen if not target.contains(thing.centre)]
        whole = _distinct([thing for thing in seen if thing.support])
        things = whole + [thing for thing in seen if not thing.support]
        self._judge = judge = Judge(whole, rig.settings.longest_piece_mm)
        self._heaps = [
            thing for thing in things if judge.is_heap(thing) and not _is_among(thing, tiled)
        ]
        singles = [thing for thing in whole if not judge.is_heap(thing) or _is_among(thing, tiled)]
        # Where backs abound, the solver may as well have taken the faces for the mirror images.
        self._backs = list(filter(judge.is_back, singles)) or [
            each for each in singles if _is_among(each, mirrored)
        ]
        self._shifter = Shifter(rig, things, singles)

    @property
    def needed(self) -> bool:
        return bool(self._heaps or self._backs)

    def findings(self) -> str:
        """Return what needs tidying, in words."""
        heaps, backs = len(_distinct(self._heaps)), len(self._backs)
        lines = (
            f"Pieces touch or overlap in {heaps:,} place{'s' * (heaps > 1)}." * bool(heaps),
            f"{backs:,} {'lie' if backs > 1 else 'lies'} face down." * bool(backs),
        )
        return " ".join(filter(None, lines))

    def run(self, supply: Supply) -> str:
        """Return what was done, in words."""
        rig, shifter, parted, trouble = self._rig, self._shifter, 0, ""
        moved = shifter.find_nozzle() if 0 in uncalibrated(rig) else None
        backs, left = self._backs, list[Measurement]()
        try:
            for done, heap in enumerate(self._heaps):
                self._progress("Parting pieces", done, len(self._heaps))
                taken, rest = part(rig, shifter, self._judge, heap.points)
                parted, backs = parted + taken, backs + list(filter(self._judge.is_back, rest))
            left = [back for back in _distinct(backs) if back is not moved]
            total = len(left)
            while left:
                self._progress("Gathering face-down pieces", total - len(left), total)
                self._gather(left)
        except NoRoom:
            trouble, left = " There is no bare table left to set down more.", left or backs
        # Those for which there was no room are still where they lay.
        if backs and (places := shifter.used + [back.centre for back in left]):
            area = Box.around(np.array(places)).grown(shifter.cell_mm / 2)
            count = len(_distinct(backs))
            text = f"{count:,} {'piece lies' if count == 1 else 'pieces lie'} face down"
            text += f" {where(area)}. Turn each face up, where it lies."
            supply.ask(Task.TURN_OVER, area, text)
        return f"Took {parted:,} off heaps, and found {len(_distinct(backs)):,} face down.{trouble}"

    def _gather(self, left: list[Measurement]) -> None:
        """Fill the nozzles with the backs that lie nearest to the first, and take those away."""
        rig, shifter, at, grips = self._rig, self._shifter, left[0].centre, []
        if not shifter.free:
            raise NoRoom
        nozzles = rig.nozzles if shifter.cell_mm < rig.settings.nozzle_pitch_mm else 1
        for nozzle, cell in enumerate(shifter.free[:nozzles]):
            reach = rig.reach_of(nozzle)
            near = [
                e for e in left if not nozzle or reach.contains(e.centre) & reach.contains(cell)
            ]
            if near:
                left.remove(back := min(near, key=lambda each: abs(each.centre - at)))
                try:
                    grips.append((grip_point(back.points, rig.settings.nozzle_radius_mm), nozzle))
                except PieceTooSmall:
                    shifter.used.append(back.centre)
        shifter.move(grips, tries=2)


def _is_among(thing: Measurement, places: Sequence[complex]) -> bool:
    return any(abs(thing.centre - place) < SAME_MM for place in places)


def _distinct(things: Sequence[Measurement]) -> list[Measurement]:
    """Return each thing once, though shots overlap."""
    places = to_xy(np.array([thing.centre for thing in things], complex))
    again = {later for _, later in KDTree(places).query_pairs(SAME_MM)} if things else set()
    return [thing for number, thing in enumerate(things) if number not in again]
