"""What a nozzle can do with one piece."""

import cmath
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from puzzle_nodes.job.handling.grip import grip_point, telling_part
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.machine.calibration import nozzle_name
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.pose import Pose, wrap_angle
from puzzle_nodes.model.robot.measuring import Ask, Query

_READINGS = 3
"""A vacuum sensor is believed against expectation only if it says so this often."""

_WIGGLE = [cmath.rect(0.5, math.tau * (step + 5) / 8) for step in range(9)]
"""A circle of half a millimetre that ends at the lower left, as every approach does."""

_SLIPS = ((1.2, 0.05), (6.0, math.pi))
"""The (reach, turn) within which a held piece is sought: first the usual slip, then any."""

_UNMOVED_MM = 1.0

_SEEN, _BARE = 0.7, 0.2
"""A held piece's outline has this support. With only the tip there, its inside is less plain."""


class Hand:
    def __init__(self, rig: Rig, table: TableMap) -> None:
        self._rig, self._table = rig, table
        radius = rig.settings.nozzle_radius_mm
        self.grip_point = cache(lambda number: grip_point(table.pieces[number].outline, radius))
        self.trails: dict[int, list[complex]] = {}
        """The way that each piece of this trip has come since it was last seen."""
        self.nozzle_of: dict[int, int] = defaultdict(int)
        """The nozzle that last took each piece."""
        self._picked_at: dict[int, complex] = {}
        self._aboard: set[int] = set()
        self._empty: set[int] = set()
        """The nozzles whose last piece was seen on the table after it was let go."""
        self._missed: tuple[int, int] | None = None
        """The piece and the nozzle of the last pick, if that seemed to fail."""
        self.on_grip: Callable[[], None] = lambda: None
        self.on_way: Callable[[], None] = lambda: None
        """Called before the head sets out on each leg, with the trails up to that leg's end."""

    def pick(self, number: int, angle: float, nozzle: int = 0) -> Pose | None:
        """Take a piece that is to lie at this angle. Return `axis_from_piece`, if it seems held."""
        rig, lying = self._rig, self._table.poses[number]
        # If a pick that seemed to fail took the piece after all, the next lands it where it lay.
        if nozzle not in self._empty and self._missed != (number, nozzle):
            check_empty(rig, nozzle)
        self._missed = None
        self._empty.discard(nozzle)
        # A piece that is still where it was at its last pick may be thin, or lie in a dip.
        firmly = abs(self._picked_at.get(number, math.inf) - lying.position) < _UNMOVED_MM
        self._picked_at[number] = lying.position
        self.nozzle_of[number], self.trails[number] = nozzle, []
        self._set_out(number, lying.position)
        # Half the turn is made before the pick, so the nozzle's hose never twists past 90 degrees.
        tip = lying.apply(self.grip_point(number))
        rig.touch(tip, -wrap_angle(angle - lying.angle) / 2, nozzle, firmly)
        rig.arm.grip(nozzle)
        self.on_grip()
        # The nozzle is still down, so venting does not drop a piece that is held after all.
        if not seems_held(rig, nozzle):
            self.vent(number)
            self._missed = number, nozzle
            return None
        return rig.table_from_axis.inverse() @ lying

    def measure(self, number: int, held: Pose, angle: float) -> Pose | None:
        """Turn the piece to its final angle over the upward camera, and return how it is held."""
        rig, own = self._rig, self._table.pieces[number].outline.astype(complex)
        turned = Pose(angle=angle)
        middle, share = telling_part(turned.apply(own), rig.up.field_mm)
        shown = Pose(rig.up.aim_mm - middle) @ turned
        axis = shown @ held.inverse()
        self._set_out(number, shown.position)
        rig.go(axis.position, axis.angle, self.nozzle_of[number], settle_s=rig.settings.settle_s)
        shown = rig.table_from_axis @ held
        for reach_mm, turn in _SLIPS:
            query = Query(
                Ask.TRACK, outlines=[shown.apply(own)], sought=1, reach_mm=reach_mm, turn=turn
            )
            (seen,) = rig.look_up(query)
            if seen.support >= _SEEN * share:
                self.trails[number] = self.trails[number][-1:]
                return rig.table_from_axis.inverse() @ seen.move @ shown
            if seen.plain < _BARE:
                break
        return None

    def put(self, number: int, held: Pose, target: Pose, wiggle: bool = False) -> bool:
        """Return False if the piece seems to have been lost on the way."""
        rig, axis, nozzle = self._rig, target @ held.inverse(), self.nozzle_of[number]
        self._set_out(number, target.position)
        rig.lower(axis.position, axis.angle, nozzle)
        if abs(self._picked_at[number] - target.position) < _UNMOVED_MM:
            del self._picked_at[number]
        arrived = seems_held(rig, nozzle)
        if wiggle and arrived:
            rig.rub(_WIGGLE)
        self.vent(number)
        self._table.put(number, rig.table_from_axis @ held)
        return arrived

    def put_back(self, number: int, held: Pose) -> None:
        self.put(number, held, self._table.poses[number])

    def press(self, number: int) -> None:
        """Press on a piece that lies on top, and wiggle it."""
        tip = self._table.poses[number].apply(self.grip_point(number))
        self._rig.touch(tip, 0.0, self.nozzle_of[number])
        self._rig.rub(_WIGGLE)

    def shed(self, number: int, spot: complex) -> None:
        """Leave on a bare spot whatever its nozzle may hold. It is lowered before it is vented."""
        self._set_out(number, spot)
        self._rig.lower(spot, 0.0, self.nozzle_of[number])
        self._rig.arm.grip(self.nozzle_of[number])
        self.vent(number)

    def vent(self, number: int) -> None:
        self._rig.arm.release(self.nozzle_of[number])
        self._aboard.discard(number)

    def seen(self, number: int) -> None:
        """Note that a piece lies on the table, so that its nozzle is empty."""
        self._empty.add(self.nozzle_of[number])

    def restore(self, number: int, nozzle: int, trail: Sequence[complex]) -> None:
        self.nozzle_of[number] = nozzle if nozzle < self._rig.nozzles else 0
        self.trails[number] = list(trail)

    def _set_out(self, number: int, to: complex) -> None:
        """Whatever else is aboard goes along."""
        offsets = [nozzle.offset_mm for nozzle in self._rig.calibration.nozzles]
        self._aboard.add(number)
        for other in self._aboard:
            beside = offsets[self.nozzle_of[other]] - offsets[self.nozzle_of[number]]
            self.trails.setdefault(other, []).append(to + beside)
        self.on_way()


def seems_held(rig: Rig, nozzle: int) -> bool:
    return not _sensing(rig) or any(rig.arm.sealed(nozzle) for _ in range(_READINGS))


def check_empty(rig: Rig, nozzle: int) -> None:
    if not _sensing(rig):
        return
    rig.lift()
    rig.arm.grip(nozzle)
    if all(rig.arm.sealed(nozzle) for _ in range(_READINGS)):
        raise MachineFault(
            f"the sensor says that the {nozzle_name(nozzle)} is not empty, or is blocked; clear it "
            "and start again"
        )
    rig.arm.release(nozzle)


def _sensing(rig: Rig) -> bool:
    return rig.settings.use_vacuum_sensor and rig.settings.feedback
