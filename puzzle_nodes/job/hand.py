"""What the nozzle can do with one piece."""

import cmath
import math
from collections.abc import Callable, Sequence
from functools import cache

from puzzle_nodes.job.grip import grip_point, telling_part
from puzzle_nodes.job.rig import Rig
from puzzle_nodes.job.table_map import TableMap
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.measuring import Ask, Query
from puzzle_nodes.model.pose import Pose, wrap_angle

_READINGS = 3
"""A vacuum sensor is believed against expectation only if it says so this often."""

_WIGGLE = [cmath.rect(0.5, math.tau * (step + 5) / 8) for step in range(9)]
"""A circle of half a millimetre that ends at the lower left, as every approach does."""

_SLIPS = ((1.2, 0.05), (6.0, math.pi))
"""The (reach, turn) within which a held piece is sought: first the usual slip, then any."""

_SEEN, _BARE = 0.7, 0.2
"""A held piece's outline has this support. With only the tip there, its inside is less plain."""


class Hand:
    def __init__(self, rig: Rig, table: TableMap) -> None:
        self._rig, self._table = rig, table
        self._sensing = rig.settings.use_vacuum_sensor and rig.settings.feedback
        radius = rig.settings.nozzle_radius_mm
        self.grip_point = cache(lambda number: grip_point(table.pieces[number].outline, radius))
        self.trail: list[complex] = []
        """The way that the piece has come since it was last seen."""
        self.known_empty = False
        """Whether the last piece was seen on the table after it was let go."""
        self.on_grip: Callable[[], None] = lambda: None
        self.on_way: Callable[[int, Sequence[complex]], None] = lambda number, trail: None
        """Called before a piece sets out on each leg, with its trail up to that leg's end."""

    def pick(self, number: int, angle: float) -> Pose | None:
        """Take a piece that is to lie at this angle. Return `axis_from_piece`, if it seems held."""
        rig, lying = self._rig, self._table.poses[number]
        if self._sensing and not self.known_empty:
            self._check_empty()
        self.known_empty, self.trail = False, []
        self._set_out(number, lying.position)
        # Half the turn is made before the pick, so the nozzle's hose never twists past 90 degrees.
        rig.touch(lying.apply(self.grip_point(number)), -wrap_angle(angle - lying.angle) / 2)
        rig.arm.grip()
        self.on_grip()
        # The nozzle is still down, so venting does not drop a piece that is held after all.
        if not self._seems_held():
            rig.arm.release()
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
        rig.go(axis.position, axis.angle, settle_s=rig.settings.settle_s)
        shown = rig.table_from_axis @ held
        for reach_mm, turn in _SLIPS:
            query = Query(
                Ask.TRACK, outlines=[shown.apply(own)], sought=1, reach_mm=reach_mm, turn=turn
            )
            (seen,) = rig.look_up(query)
            if seen.support >= _SEEN * share:
                self.trail = self.trail[-1:]
                return rig.table_from_axis.inverse() @ seen.move @ shown
            if seen.plain < _BARE:
                break
        return None

    def put(self, number: int, held: Pose, target: Pose, wiggle: bool = False) -> bool:
        """Return False if the piece seems to have been lost on the way."""
        rig, axis = self._rig, target @ held.inverse()
        self._set_out(number, target.position)
        rig.go(axis.position, axis.angle, 0.0)
        arrived = self._seems_held()
        if wiggle and arrived:
            rig.rub(_WIGGLE)
        rig.arm.release()
        self._table.put(number, rig.table_from_axis @ held)
        return arrived

    def press(self, number: int) -> None:
        """Press on a piece that lies on top, and wiggle it."""
        self._rig.touch(self._table.poses[number].apply(self.grip_point(number)), 0.0)
        self._rig.rub(_WIGGLE)

    def shed(self, number: int, spot: complex) -> None:
        """Leave on a bare spot whatever the nozzle may hold. It is lowered before it is vented."""
        self._set_out(number, spot)
        self._rig.go(spot, rise_mm=0.0)
        self._rig.arm.grip()
        self._rig.arm.release()

    def _set_out(self, number: int, to: complex) -> None:
        self.trail.append(to)
        self.on_way(number, self.trail)

    def _seems_held(self) -> bool:
        return not self._sensing or any(self._rig.arm.sealed() for _ in range(_READINGS))

    def _check_empty(self) -> None:
        arm = self._rig.arm
        self._rig.lift()
        arm.grip()
        if all(arm.sealed() for _ in range(_READINGS)):
            raise MachineFault(
                "the nozzle is not empty, or it is blocked; clear it and start again"
            )
        arm.release()
