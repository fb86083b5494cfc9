"""The simulated person who answers a job's prompts, and the feeder that they fill."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.prompt import Prompt, Task
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.sim.table.floor_plan import STATION_MM
from puzzle_nodes.sim.table.scatter import scatter
from puzzle_nodes.sim.table.state import Table

_HOPPER = 150
"""Pieces that the feeder holds."""

_STRAY_MM = 3.0
_SECOND_PIECE_MM = (4.0, 14.0)
"""How far from the first the second piece of a double feed comes to lie."""

_STATION = Box(STATION_MM, STATION_MM).grown(40)
_EDGE_MM = 3.0
_SIDE_BOARD_MM = 40.0


class Attendant:
    """They know no more of the puzzle than the prompts tell. The machine waits for them."""

    def __init__(
        self,
        table: Table,
        wait: Callable[[float, str], None],
        settings: SimSettings,
        faults: Faults,
        rng: np.random.Generator,
    ) -> None:
        self._wait = wait
        self._table, self._settings, self._faults, self._rng = table, settings, faults, rng
        self._to_come: list[int] = []
        self._hopper: list[int] = []
        self._side_board: complex | None = None
        self.prompts = 0

    def ask(self, prompt: Prompt) -> bool:
        """Do as asked. Return False if there are no more pieces to do it with."""
        self.prompts += 1
        settings, moves = self._settings, len(self._table.history)
        done = self._carry_out(prompt)
        # Someone who feeds piece after piece stays at the machine, and a section moves as one.
        seconds = settings.attend_s * (prompt.task != Task.LAY_PIECE)
        handled = (len(self._table.history) - moves) * (prompt.task != Task.TAKE_SECTION)
        self._wait(seconds + settings.handle_s * handled, "waiting for the attendant")
        return done

    def record(self) -> list[Any]:
        """Return what they remember, as JSON."""
        board = self._side_board
        return [self.prompts, self._to_come, self._hopper, None if board is None else board.real]

    def restore(self, record: list[Any]) -> None:
        self.prompts, self._to_come, self._hopper, self._side_board = record

    def _carry_out(self, prompt: Prompt) -> bool:
        if prompt.task == Task.TURN_OVER:
            self._turn_over(prompt.area)
            return True
        if prompt.task == Task.TAKE_SECTION:
            self._take_section(prompt)
            return True
        cleared = self._clear(prompt.area)
        if prompt.task == Task.BEGIN_PASS:
            loose = np.flatnonzero(self._table.away & ~self._table.seated)
            self._to_come, self._hopper = self._rng.permutation(loose).tolist(), []
            self._refill()
        elif prompt.task == Task.TAKE_BACK:
            self._to_come += cleared
        elif prompt.task == Task.REFILL:
            return self._refill()
        elif not self._to_come:
            return False
        elif prompt.task == Task.LAY_PIECE:
            self._bring(self._to_come.pop(0), prompt.area.centre)
        else:
            self._lay_batch(prompt.area.grown(-_EDGE_MM))
        return True

    def feed(self) -> None:
        """Run the feeder once: what lies at the station goes into a bin, and the next comes."""
        self._clear(_STATION)
        luck, faults = self._rng.random(), self._faults
        if self._hopper and luck >= faults.empty_feeds:
            self._bring(self._hopper.pop(), STATION_MM)
            if self._hopper and luck > 1 - faults.double_feeds:
                aside = self._rng.uniform(*_SECOND_PIECE_MM) * 1j ** self._rng.uniform(0, 4)
                self._bring(self._hopper.pop(), STATION_MM + aside)

    def _refill(self) -> bool:
        room = (_HOPPER - len(self._hopper)) * (self._settings.supply == "feeder")
        self._hopper, self._to_come = self._hopper + self._to_come[:room], self._to_come[room:]
        return bool(self._hopper)

    def _clear(self, area: Box) -> list[int]:
        lying = self._table.within(area)
        for number in lying:
            self._table.shelve(number)
        return lying

    def _bring(self, number: int, spot: complex) -> None:
        stray = complex(*self._rng.uniform(-_STRAY_MM, _STRAY_MM, 2))
        self._table.drop(number, Pose(spot + stray, self._rng.uniform(-math.pi, math.pi)))

    def _turn_over(self, area: Box) -> None:
        table = self._table
        for number in (each for each in table.within(area) if table.face_down[each]):
            stray = complex(*self._rng.uniform(-_STRAY_MM, _STRAY_MM, 2)) / 2
            angle = self._rng.uniform(-math.pi, math.pi)
            table.turn_over(number, Pose(table.poses[number].position + stray, angle))

    def _lay_batch(self, area: Box) -> None:
        outlines = [self._table.pieces[number].outline_mm for number in self._to_come]
        for pose in scatter(outlines, self._settings.table_per_piece_mm2, area, self._rng):
            self._table.drop(self._to_come.pop(0), pose)

    def _take_section(self, prompt: Prompt) -> None:
        """The section is moved as one, by as much as the prompt says. No seating is simulated."""
        if self._side_board is None:
            self._side_board = complex(_SIDE_BOARD_MM - prompt.area.low.real)
        shift = Pose(self._side_board + prompt.shift_mm)
        for number in self._table.within(prompt.area):
            self._table.carry_off(number, shift @ self._table.poses[number])
