"""Bring all the solved pieces to their places, section by section and load by load."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.job.checking import suspects
from puzzle_nodes.job.nozzle_calibration import calibrate_nozzle
from puzzle_nodes.job.order import laying_order, neighbours_of
from puzzle_nodes.job.placer import JAMMED, LOST, UNMOVED, Placer
from puzzle_nodes.job.rig import Purpose, Rig
from puzzle_nodes.job.room import Section, fixtures, plan_room, station
from puzzle_nodes.job.site import bare_centre
from puzzle_nodes.job.supply import Operator, Supply
from puzzle_nodes.job.table_map import TableMap
from puzzle_nodes.job.watcher import Transfer, Watcher
from puzzle_nodes.matching.recognition import Recogniser
from puzzle_nodes.model.errors import OutOfReach
from puzzle_nodes.model.head import HeadPose
from puzzle_nodes.model.layout import Layout
from puzzle_nodes.model.piece import Piece
from puzzle_nodes.model.pose import Box, Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.prompt import Prompt, Task

_PASSES = 3
"""The most for a section. A further one is asked for only if the last laid something."""

_NOT_SEEN = "it was not seen again"


class Assembly:
    def __init__(
        self,
        rig: Rig,
        pieces: Sequence[Piece],
        layout: Layout,
        supply: Supply | None,
        operator: Operator,
        progress: Progress,
        watcher: Watcher,
    ) -> None:
        """With no `supply`, the pieces lie where they were scanned. Raises `OutOfReach`."""
        self._rig, self._layout, self._supply, self._operator = rig, layout, supply, operator
        self._progress, self._watcher, self._table = progress, watcher, TableMap(pieces)
        solved = {n: pose.apply(pieces[n].outline) for n, pose in layout.poses.items()}
        self._neighbours, self._station = neighbours_of(solved), station(rig.settings)
        if supply:
            taken, near = [self._station] * (rig.settings.supply != "batches"), self._station.centre
            self._recogniser = Recogniser(pieces)
        else:
            for number, piece in enumerate(pieces):
                self._table.put(number, Pose(piece.on_table))
            taken = [Box.around(piece.outline + piece.on_table) for piece in pieces]
            near = complex(np.mean([piece.on_table for piece in pieces]))
        self.room = plan_room(solved, [*taken, *fixtures(rig)], rig.reach, near, rig.settings)
        self._placer = Placer(rig, self._table, self._neighbours, self._bare_spot)
        self._placer.hand.on_grip = lambda: watcher.moved(len(self._done), self._calibrated)
        self._done: list[Transfer] = []

    def run(self) -> dict[int, str]:
        """Return why each solved piece that is not in its place is not."""
        first = self.room.sections[0].table_from_layout.position
        for count, section in enumerate(self.room.sections, 1):
            self._build(section)
            if len(self.room.sections) > 1:
                self._hand_over(count, first - section.table_from_layout.position)
        self._rig.lift()
        placer = self._placer
        return {
            n: placer.troubles.get(n, _NOT_SEEN) for n in self._layout.poses if n not in placer.laid
        }

    @property
    def _calibrated(self) -> bool:
        return "nozzle" in self._rig.calibration.residuals_mm

    def _build(self, section: Section) -> None:
        placer, self._done = self._placer, []
        placer.places = {
            n: section.table_from_layout @ self._layout.poses[n] for n in section.pieces
        }
        self._lay(self._wanted())
        for _ in range(_PASSES):
            before = len(placer.laid)
            if self._supply and self._to_come():
                self._lay_a_pass(self._supply)
            if len(placer.laid) == before:
                break
        if not self._rig.settings.feedback:
            return
        # More neighbours have been laid since, and have moved the others.
        self._lay([n for n in self._wanted() if placer.troubles.get(n) in (JAMMED, UNMOVED)])
        if laid := [number for number in section.pieces if number in placer.laid]:
            for patch in suspects(self._rig, self._table, laid):
                self._progress("Checking", len(placer.laid), len(self._layout.poses))
                for number in placer.laid.intersection(patch):
                    placer.mend(number)

    def _lay_a_pass(self, supply: Supply) -> None:
        area = self.room.tray or self._station
        for _ in supply.one_pass(area):
            self._progress("Assembling", len(self._placer.laid), len(self._layout.poses))
            self._table.clear(area)
            self._lay([n for n in self._recognise(supply.pieces(area)) if n in self._placer.places])
            if not self._to_come():
                return
        self._table.clear(area)

    def _wanted(self) -> list[int]:
        """Return the pieces of this section that lie loose on the table."""
        return [
            n for n in self._placer.places if n in self._table.poses and n not in self._placer.laid
        ]

    def _to_come(self) -> bool:
        placer = self._placer
        return any(
            n not in self._table.poses and placer.troubles.get(n) != LOST for n in placer.places
        )

    def _recognise(self, seen: Sequence[Piece]) -> list[int]:
        """Put a load on the map, and return the ids in it."""
        table, numbers = self._table, []
        for piece, known in zip(seen, self._recogniser.identify(seen), strict=True):
            number, angle = known.id, known.angle
            if number is not None:
                # Twins are told apart badly, but each fits the place of the other.
                free = (
                    n
                    for n in (number, *known.alike)
                    if n not in table.poses and n not in self._placer.laid
                )
                number = next(free, None)
            if number is not None and number != known.id:
                (twin,) = Recogniser([table.pieces[number]]).identify([piece])
                number, angle = None if twin.id is None else number, twin.angle
            if number is None:
                table.strangers.append(piece.outline + piece.on_table)
            else:
                table.put(number, Pose(piece.on_table, -angle))
                numbers.append(number)
        return numbers

    def _lay(self, numbers: Sequence[int]) -> None:
        rig, table, placer, watcher = self._rig, self._table, self._placer, self._watcher
        obstacles = {number: why for number in numbers if (why := placer.obstacle(number))}
        placer.troubles |= obstacles
        picks = {n: table.poses[n].position for n in numbers if n not in obstacles}
        places = {number: placer.places[number].position for number in picks}
        ahead = [self._transfer(n) for n in laying_order(picks, places, self._neighbours)]
        if ahead:
            watcher.planned(rig.reach, self._done + ahead)
        for count, transfer in enumerate(ahead, 1):
            if not self._calibrated:
                self._calibrate_with(transfer.piece)
            self._progress("Assembling", len(placer.laid), len(self._layout.poses))
            if transfer.piece in table.poses:
                placer.lay(transfer.piece)
            if transfer.piece in placer.laid:
                self._done.append(transfer)
            else:
                watcher.told(
                    f"Piece {transfer.piece} is left for now: {placer.troubles[transfer.piece]}."
                )
                watcher.planned(rig.reach, self._done + ahead[count:])
            watcher.moved(len(self._done), False)

    def _calibrate_with(self, number: int) -> None:
        self._rig.purpose = Purpose.CALIBRATE
        if calibrate_nozzle(self._rig, self._table, self._placer, number, self._progress):
            self._watcher.calibrated(self._rig.calibration)
            self._watcher.told(self._rig.calibration.summary())
        else:
            self._placer.troubles[number] = LOST
        self._rig.purpose = Purpose.CHECK

    def _transfer(self, number: int) -> Transfer:
        target, grip = self._placer.places[number], self._placer.hand.grip_point(number)
        z_mm = self._rig.settings.pick_z_mm
        pick = HeadPose(self._table.pieces[number].on_table + grip, z_mm, -target.angle / 2)
        return Transfer(number, pick, HeadPose(target.apply(grip), z_mm, target.angle / 2))

    def _bare_spot(self, number: int) -> complex:
        """Return a spot near a piece on which it could turn, off the site once that is in use."""
        rig, table = self._rig, self._table
        taken = [*map(Box.around, table.others(rig.reach, number)), *fixtures(rig)]
        size = (2 * np.abs(table.pieces[number].outline).max() + 2 * rig.settings.clearance_mm) * (
            1 + 1j
        )
        if not self._calibrated:
            return self.room.site.centre
        for site in ([self.room.site], []):
            spot = bare_centre(complex(size), taken + site, rig.reach, table.poses[number].position)
            if spot is not None:
                return spot
        raise OutOfReach(f"there is no bare spot within reach on which to set piece {number} down")

    def _hand_over(self, count: int, shift_mm: complex) -> None:
        site, total = self.room.site, len(self.room.sections)
        text = f"Section {count} of {total} is done. Slide it off the table"
        if count > 1:
            x, y = shift_mm.real, shift_mm.imag
            text += f", and join it on {x:+.0f} mm in X and {y:+.0f} in Y from the first"
        self._rig.park(site)
        self._operator.ask(Prompt(Task.TAKE_SECTION, f"{text}.", site, shift_mm))
        self._table.clear(site)
