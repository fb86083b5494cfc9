"""One simulated nozzle, and what it does to the pieces."""

import cmath
import math
from collections import Counter

import numpy as np

from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.sim.table.state import Table

_CUP_STRETCH_MM = 0.3
"""The cup seals from this far above a piece."""

_RUB_MM = 1.5
"""A nozzle that stays this near to where it came down rubs a piece. Farther, it sweeps."""

_WIGGLE_MM = 0.6
"""A rub is a wiggle once it has gone this far each way."""

_JOLT_MM = 5.0
"""A piece that is badly held falls off in a move longer than this, or else as it is lowered."""

_TUMBLE_MM, _TUMBLE = 2.0, math.radians(20)
"""Sigma of a falling piece's way."""


class Nozzle:
    def __init__(
        self,
        number: int,
        table: Table,
        events: Counter[str],
        settings: SimSettings,
        faults: Faults,
        rng: np.random.Generator,
    ) -> None:
        self._table, self._events, self._rng = table, events, rng
        self._settings, self._faults = settings, faults
        self.runout_mm, (own,) = (
            cmath.rect(faults.runout_mm, rng.uniform(0, math.tau)),
            rng.spawn(1),
        )
        lean, aside = (cmath.rect(1, way) for way in own.uniform(0, math.tau, 2))
        self._lean = math.radians(faults.z_lean_deg) * lean
        self.offset_mm = complex(number * settings.nozzle_pitch_mm)
        self.offset_mm += bool(number) * faults.mount_error_mm * own.uniform(0.5, 1) * aside
        self._contact_z_mm = settings.contact_z_mm - bool(number) * settings.nozzle_step_mm
        self._contact_z_mm += bool(number) * faults.nozzle_length_mm * own.uniform(-1, 1)
        self.table_from_axis, self.height_mm = Pose(), math.inf
        """The height is the tip's, above the faces of the pieces in the middle of the table."""
        self.held: tuple[int, Pose] | None = None
        """A piece, and its `axis_from_piece`."""
        self._vacuum = self._tried = self._slipping = False
        self._rubbed: list[complex] = []

    @property
    def tip_mm(self) -> complex:
        return self.table_from_axis.apply(self.runout_mm)

    @property
    def rise_mm(self) -> float:
        """How far the tip is above the faces of the pieces beneath it."""
        return self.height_mm - self._table.level_mm(self.table_from_axis.position)

    def load(self) -> Points | None:
        """Return the outline of the piece that it holds."""
        if not self.held:
            return None
        number, axis_from_piece = self.held
        return (self.table_from_axis @ axis_from_piece).apply(self._table.pieces[number].outline_mm)

    def place(self, head_mm: complex, z_mm: float, angle: float) -> None:
        self.height_mm = z_mm - self._contact_z_mm
        self.table_from_axis = Pose(head_mm + self.offset_mm + self._lean * self.height_mm, angle)

    def rubs(self, position_mm: complex, z_mm: float) -> int:
        """Return which step of a rub a move to these machine coordinates is, or 0 if it is none."""
        low = self.rise_mm + z_mm - self._contact_z_mm - self.height_mm <= _CUP_STRETCH_MM
        near = self._rubbed and abs(position_mm - self._rubbed[0]) <= _RUB_MM
        return len(self._rubbed) if low and near else 0

    def move(
        self, position_mm: complex, way_mm: float, head_mm: complex, z_mm: float, angle: float
    ) -> None:
        """Go to machine coordinates that are this far away, with the head really at `head_mm`."""
        if self.rubs(position_mm, z_mm):
            self._rubbed.append(position_mm)
            self.place(head_mm, z_mm, angle)
        else:
            if self._wiggled() and not self.held:
                self._table.wiggle(self.tip_mm)
            start, rise_mm = self.table_from_axis, self.rise_mm
            self.place(head_mm, z_mm, angle)
            self._events["crashes"] += self._collides(start.position if way_mm else None, rise_mm)
            low = self.rise_mm <= _CUP_STRETCH_MM
            if self._slipping and (low or (way_mm > _JOLT_MM and self._happens(0.5))):
                self._events["dropped pieces"] += 1
                passed = (self.table_from_axis.position - start.position) * self._rng.random()
                self._fall(Pose(start.position + passed, start.angle))
            self._rubbed, self._tried = [position_mm] * low, False
        self._suck()

    def set_vacuum(self, on: bool) -> None:
        if on == self._vacuum:
            return
        self._vacuum, self._tried = on, False
        if self.held and not on:
            if self._happens(self._faults.sticking_pieces):
                self._events["sticking pieces"] += 1
            elif self.rise_mm > self._settings.thickness_mm:
                self._events["pieces that fell as a valve closed"] += 1
                self._fall(self.table_from_axis)
            else:
                (number, axis_from_piece), self.held = self.held, None
                self._table.lay(number, self.table_from_axis @ axis_from_piece, self._wiggled())
                self._rubbed, self._slipping = self._rubbed[-1:], False
        self._suck()

    def sealed(self) -> bool:
        """Read its vacuum sensor."""
        return bool(self._vacuum and self.held) != self._happens(self._faults.sensor_errors)

    def _happens(self, chance: float) -> bool:
        return bool(self._rng.random() < chance)

    def _wiggled(self) -> bool:
        if len(self._rubbed) < 2:
            return False
        span = Box.around(np.array(self._rubbed)).size
        return min(span.real, span.imag) >= _WIGGLE_MM

    def _strayed(self, pose: Pose, sigma_mm: float, sigma: float, about: complex) -> Pose:
        x, y, turn = self._rng.normal(0, (sigma_mm, sigma_mm, sigma)).tolist()
        return Pose(about + complex(x, y), turn) @ Pose(-about) @ pose

    def _suck(self) -> None:
        if not self._vacuum or self.held or self._tried:
            return
        if self.rise_mm > self._settings.thickness_mm:
            return
        self._tried, faults, number = True, self._faults, None
        if not self._happens(faults.failed_picks):
            number = self._table.lift(self.tip_mm, self.height_mm - _CUP_STRETCH_MM)
        if number is None:
            self._events["failed picks"] += 1
            return
        slipped = self._strayed(
            self._table.poses[number], faults.slip_mm, math.radians(faults.slip_deg), self.tip_mm
        )
        self.held = number, self.table_from_axis.inverse() @ slipped
        self._slipping = self._happens(faults.dropped_pieces)

    def _fall(self, table_from_axis: Pose) -> None:
        if self.held:
            pose = table_from_axis @ self.held[1]
            self._table.drop(self.held[0], self._strayed(pose, _TUMBLE_MM, _TUMBLE, pose.position))
        self.held, self._slipping = None, False

    def _collides(self, start: complex | None, start_rise_mm: float) -> bool:
        """Return whether it has rammed the table, or swept low through a piece."""
        thickness = self._settings.thickness_mm
        clearance = min(self.rise_mm, start_rise_mm) - thickness * bool(self.held)
        # The spring has to have room left for a piece that lies on another.
        if self.rise_mm < min(-_CUP_STRETCH_MM, thickness - self._settings.spring_mm):
            return True
        if start is None or clearance > thickness:
            return False
        # What hangs from the nozzle sweeps a wider way than the nozzle does.
        width = self._table.radii[self.held[0]] if self.held else self._settings.nozzle_radius_mm
        return any(
            clearance <= 0 or self._table.raised[number]
            for number in self._table.along(start, self.table_from_axis.position, width)
        )
