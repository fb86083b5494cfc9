"""The arm and its cameras, in the table's frame."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Protocol

from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.job_state import Sighted
from puzzle_nodes.machine.calibration import Calibration, Nozzle
from puzzle_nodes.machine.devices import Arm
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.camera import Extrinsics, Mount
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.model.robot.lens import Intrinsics, Window
from puzzle_nodes.model.robot.measuring import Answer, Measurement, Query

HEAD, UP = "head", "up"

_LONGEST_TAKE_UP_MM = 2.0
_SPARE_TAKE_UP_MM = 0.2
_ELBOW_ROOM_MM, _RIM_MM = 50.0, 2.0


class Purpose(IntEnum):
    """Why a shot is taken, if not for a scan."""

    HELD = 1
    CHECK = 2
    CALIBRATE = 3


class Eyes(Protocol):
    """The cameras, with the vision and the catalogue behind them.

    The head may move as soon as a call returns.
    """

    window: Window | None
    """The head camera's pictures are cut down to this."""

    def lens(self) -> Intrinsics:
        """Return the head camera's lens, as far as it is known."""

    def up_camera(self) -> Mount:
        """Return the upward camera as it was configured, in machine coordinates."""

    def set_lens(self, camera: str, lens: Intrinsics) -> None: ...

    def look(self, camera: str, purpose: Purpose, view: Extrinsics, query: Query) -> Answer: ...

    def shoot(self, sequence: int, view: Extrinsics) -> None:
        """Take a shot of the scan."""

    def sighted(self, first: int, count: int) -> list[Sighted]:
        """Return what the shots from this one on showed: all so far, and `count` at least."""

    def reload(self, shots: Sequence[Sighted]) -> None:
        """Start a new catalogue with what these shots showed."""

    def finish(self, shots: int) -> list[Piece]:
        """Return the pieces, once this many shots have been merged."""


class Rig:
    """Homes the arm. Every stop is reached from the lower left, which takes up the backlash."""

    def __init__(self, arm: Arm, eyes: Eyes, settings: JobSettings) -> None:
        self.arm, self.eyes, self.settings = arm, eyes, settings
        self.travel, eyes.window = arm.home(), None
        self.nozzles = arm.nozzles if settings.use_up_camera and settings.feedback else 1
        """How many are used. It is the upward camera that finds all but the first."""
        head = Mount(
            eyes.lens(), Extrinsics(Pose(settings.camera_offset_mm), settings.camera_height_mm)
        )
        self.calibration = Calibration(
            head,
            eyes.up_camera() if settings.use_up_camera else None,
            backlash_mm=_LONGEST_TAKE_UP_MM,
            nozzles=tuple(Nozzle(n * settings.nozzle_pitch_mm) for n in range(self.nozzles)),
            thickness_mm=settings.thickness_mm,
        )
        self.adopt(self.calibration)
        self.purpose, self.ground = Purpose.CHECK, -1.0
        self.ground_colour: tuple[float, ...] = ()
        self.lowest_z_mm, self.highest_z_mm = -math.inf, math.inf
        self._pose = HeadPose(
            self.travel.high + _LONGEST_TAKE_UP_MM * (1 + 1j), settings.travel_z_mm
        )
        self._lowered = False

    def adopt(self, calibration: Calibration) -> None:
        for name, new, old in (
            (HEAD, calibration.head, self.calibration.head),
            (UP, calibration.up, self.calibration.up),
        ):
            if new and old and new.lens != old.lens:
                self.eyes.set_lens(name, new.lens)
        self.calibration, self.eyes.window = calibration, calibration.window
        a, b, c, d = map(calibration.axes.table_from_machine, self._stops().corners().tolist())
        self.reach = Box(
            complex(max(a.real, d.real), max(a.imag, b.imag)),
            complex(min(b.real, c.real), min(c.imag, d.imag)),
        )
        """The part of the table that the first nozzle can stop at."""
        self.field_mm, self.aim_mm = calibration.clear.field_mm, calibration.clear.aim_mm
        """The size of what the head camera sees clearly, and its middle from the first nozzle."""

    @property
    def workspace(self) -> Box:
        """The part of `reach` that the head camera can see too. Pieces are set down only there."""
        half = self.field_mm / 2 - _RIM_MM * (1 + 1j)
        seen = self.reach.low + self.aim_mm - half, self.reach.high + self.aim_mm + half
        return Box(*map(self.reach.nearest, seen))

    def reach_of(self, nozzle: int) -> Box:
        """Return the part of `reach` that a nozzle can stop at."""
        offset = self.calibration.nozzles[nozzle].offset_mm
        return Box(*(self.reach.nearest(end + offset) for end in (self.reach.low, self.reach.high)))

    @property
    def stop(self) -> complex:
        """Where the head is, in machine coordinates."""
        return self._pose.position_mm

    @property
    def head_mm(self) -> complex:
        """The same on the table."""
        return self.calibration.axes.table_from_machine(self.stop)

    @property
    def table_from_axis(self) -> Pose:
        """The pose of the nozzle that was moved last."""
        own = self.calibration.nozzles[self._pose.nozzle]
        return Pose(self.head_mm + own.offset_mm + own.lean_mm * self._lowered, self._pose.angle)

    def view(self, stop: complex | None = None) -> Extrinsics:
        """Return the head camera's, on the faces beneath it, from here or from another stop."""
        known = self.calibration
        head = known.axes.table_from_machine(self.stop if stop is None else stop)
        view = known.head.view.shifted(head)
        return view.onto(known.level_mm(view.table_from_camera.position))

    def go(
        self,
        axis: complex,
        angle: float,
        nozzle: int = 0,
        z_mm: float | None = None,
        settle_s: float = 0.0,
    ) -> None:
        """Lift, take a nozzle as near as the travel allows, and stop at this Z or stay up."""
        head = axis - self.calibration.nozzles[nozzle].offset_mm
        self._move(head, angle, nozzle, z_mm, settle_s)

    def lower(self, axis: complex, angle: float, nozzle: int, firmly: bool = False) -> None:
        """Bring a nozzle down on the faces. If `firmly`, it is pressed twice as far."""
        lean = self.calibration.nozzles[nozzle].lean_mm
        self.go(axis - lean, angle, nozzle, self.contact_z_mm(axis, nozzle, firmly))
        self._lowered = True

    def touch(self, tip: complex, angle: float, nozzle: int, firmly: bool = False) -> None:
        """Bring the middle of a nozzle's tip down on this point."""
        runout = self.calibration.nozzles[nozzle].runout_mm
        self.lower(tip - runout * cmath.rect(1, angle), angle, nozzle, firmly)

    def contact_z_mm(self, point: complex, nozzle: int, firmly: bool = False) -> float:
        """`pick_z_mm` is taken to hold for the first nozzle, in the middle of the table."""
        level_mm, settings = self.calibration.level_mm, self.settings
        z_mm = settings.pick_z_mm + level_mm(point) - level_mm(self.reach.centre)
        z_mm += self.calibration.nozzles[nozzle].length_mm
        return max(z_mm - settings.press_mm * (1 + firmly), self.lowest_z_mm)

    def travel_z_mm(self, nozzle: int) -> float:
        length_mm = self.calibration.nozzles[nozzle].length_mm
        return min(self.settings.travel_z_mm + length_mm, self.highest_z_mm)

    def lift(self, settle_s: float = 0.0) -> None:
        self._pose, self._lowered = self._lifted(), False
        self.arm.move([self._pose], settle_s)

    def park(self, area: Box) -> None:
        """Make way for hands in an area."""
        self._move(area.high + _ELBOW_ROOM_MM * (1 + 1j), self._pose.angle, self._pose.nozzle)

    def rub(self, way: Sequence[complex]) -> None:
        """Go through these points from where the nozzle is, at its height, and back."""
        stops = [self.travel.nearest(self.stop + step) for step in (*way, 0j)]
        self.arm.move([replace(self._pose, position_mm=stop) for stop in stops])

    def aim(self, point: complex | None) -> Extrinsics:
        """Have the head camera rest over this point, or where it is."""
        pose, settle_s = self._pose, self.settings.settle_s
        if point is None:
            self.lift(settle_s)
        else:
            self._move(point - self.aim_mm, pose.angle, pose.nozzle, None, settle_s)
        return self.view()

    def look_down(self, query: Query, view: Extrinsics) -> list[Measurement]:
        query = replace(query, ground=self.ground, ground_colour=self.ground_colour)
        return self.eyes.look(HEAD, self.purpose, view, query).findings

    def look_up(self, query: Query) -> list[Measurement]:
        purpose = Purpose.HELD if self.purpose == Purpose.CHECK else self.purpose
        return self.eyes.look(UP, purpose, self.up.view, query).findings

    @property
    def up(self) -> Mount:
        if self.calibration.up is None:
            raise MachineFault("there is no upward camera")
        return self.calibration.up

    def _move(
        self,
        head: complex,
        angle: float,
        nozzle: int,
        z_mm: float | None = None,
        settle_s: float = 0.0,
    ) -> None:
        start, up_mm = self._lifted(), self.travel_z_mm(nozzle)
        at = self._stops().nearest(self.calibration.axes.machine_from_table(head))
        over, way, path = HeadPose(at, up_mm, angle, nozzle), at - start.position_mm, []
        if start != over:
            short = complex(way.real < 0, way.imag < 0) * self._take_up_mm
            path += [start] * (start != self._pose)
            path += [replace(over, position_mm=at - short)] * bool(short) + [over]
        self._pose, self._lowered = over if z_mm is None else replace(over, z_mm=z_mm), False
        self.arm.move(path if path[-1:] == [self._pose] else [*path, self._pose], settle_s)

    def _lifted(self) -> HeadPose:
        return replace(self._pose, z_mm=self.travel_z_mm(self._pose.nozzle))

    @property
    def _take_up_mm(self) -> float:
        return min(_LONGEST_TAKE_UP_MM, self.calibration.backlash_mm + _SPARE_TAKE_UP_MM)

    def _stops(self) -> Box:
        # The spare micron keeps rounding from taking a way that ends here out of the travel.
        return Box(self.travel.low + (self._take_up_mm + 0.001) * (1 + 1j), self.travel.high)
