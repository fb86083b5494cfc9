"""The gantry, behind a G-code controller."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.machine.gcode.lines import TRIES
from puzzle_nodes.machine.gcode.pressure import read_pressure
from puzzle_nodes.machine.gcode.program import Gcode
from puzzle_nodes.machine.gcode.settings import ArmSettings
from puzzle_nodes.machine.gcode.travel import Travel, plan_travel
from puzzle_nodes.model.errors import Cancelled, MachineFault, OutOfReach
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.head import HeadPose

_ARRIVED = (0.2, 0.2, 0.2, 1.0)
"""In mm and degrees. It is more than a motor's step, and than the rounding of a report."""

_ASIDE_MM = 0.1

_SLOWEST = (50.0, 50.0, 5.0, 50.0)
"""A firmware that is silent while it moves is given the time that these speeds would take."""


class GcodeArm:
    """`pause`, `resume` and `stop` act in mid-move, and any thread may call them."""

    def __init__(self, stream: ByteStream, settings: ArmSettings) -> None:
        self._link = settings.firmware.link(stream)
        self.settings, self.firmware = settings, ""
        self.pose = HeadPose(0j, 0.0)
        """Where homing or the last move ended."""
        self.nozzles, self._at = settings.nozzles, dict[str, float]()
        self._each = list(map(settings.of_nozzle, range(settings.nozzles)))
        self._gcode: Gcode | None = None
        self._halted = True
        self._going, self._was_held = threading.Event(), False
        self._going.set()
        self._feeding, self._interrupting = False, threading.Lock()
        self.feeder_on = False
        """Whether a fault may have left the feeder running. Homing then stops it."""

    def connect(self) -> Travel:
        """Find the controller, and work out where the head may go. Nothing moves."""
        self._gcode, self._halted = None, False
        self._going.set()
        letters = self.settings.axes[3] + "".join(each.axes[2:] for each in self._each[1:])
        self.firmware = self._link.connect(letters)
        return plan_travel(self.settings, self._link.spans())

    def cautions(self) -> list[str]:
        """Return what about the connected controller may spoil a job."""
        return self._link.cautions()

    def reported_mm(self, travel: Travel) -> complex:
        """Return where over the table the connected controller believes that the head is."""
        x, y = self.settings.axes[0], self.settings.axes[1]
        for _ in range(TRIES):
            if {x, y} <= (at := self._link.position()).keys():
                return complex(at[x], at[y]) - complex(*travel.origin_mm[:2])
        raise MachineFault("the controller does not report its position")

    def home(self) -> Box:
        """It ends at the safe height, with the nozzles turned back to zero.

        Any piece that is held falls where the head stood, which is where a job looks for it.
        """
        settings, travel = self.settings, self.connect()
        gcode, locked = Gcode(settings, travel), settings.firmware.boots_locked
        stood_mm = self.reported_mm(travel) if gcode.holds_through_reset else math.inf
        if not locked:
            self._outputs_off(gcode)
        if any(map(settings.on_see_saw, range(self.nozzles))):
            self._level(gcode)
        lines = [*gcode.unregistering(), *self._lift_homing(travel), *settings.lines("home")]
        for count, turn in enumerate(dict.fromkeys(each.axes[3] for each in self._each)):
            self._link.home(lines * (not count), turn)
        self._send(gcode.preamble())
        self.pose = HeadPose(self.reported_mm(travel), travel.safe_z_mm)
        lasts_s, self._at = (travel.safe_z_mm - travel.lowest_z_mm) / _SLOWEST[2], {}
        for nozzle in range(self.nozzles):
            self._at |= (stop := gcode.coordinates(replace(self.pose, nozzle=nozzle)))
            self._follow(gcode, [dict(list(stop.items())[2:])], nozzle, lasts_s, 0.0)
        if travel.reach.contains(stood_mm):
            self._travel(gcode, [replace(self.pose, position_mm=stood_mm)], 0.0)
        if locked:
            self._outputs_off(gcode)
        self._gcode = gcode
        return travel.reach

    def _lift_homing(self, travel: Travel) -> list[str]:
        """A dialect's own homing raises only Z before it crosses the table."""
        lifts = self.settings.further_lifts
        if self.settings.home.strip() or not lifts:
            return []
        return self._link.lift_homing(lifts, travel.origin_mm[2], -travel.lowest_z_mm)

    def _outputs_off(self, gcode: Gcode) -> None:
        if self.feeder_on:
            self._stop_feeder(gcode)
        for nozzle in range(self.nozzles):
            self._send(gcode.valve(False, nozzle), self.settings.valve_s)

    def _level(self, gcode: Gcode) -> None:
        """Either end of a see-saw may have been left down. Only a reset forgets which."""
        z, travel = self.settings.axes[2], gcode.travel
        at_mm = self._link.position().get(z, -math.inf) - travel.origin_mm[2]
        if travel.lowest_z_mm < at_mm < 0 and not self.settings.firmware.boots_locked:
            self._send(["G90", gcode.move({z: travel.origin_mm[2] + travel.safe_z_mm})])

    def move(self, path: Sequence[HeadPose], settle_s: float = 0.0) -> None:
        with self._homed() as gcode:
            self._travel(gcode, path, settle_s)

    def _travel(self, gcode: Gcode, path: Sequence[HeadPose], settle_s: float) -> None:
        path, speed = [self.pose, *map(gcode.checked, path)], gcode.speed_mm_s or math.inf
        parts, lasts_s = [], 0.0
        for end in map(gcode.coordinates, path[1:]):
            parts += gcode.in_parts(self._at, end)
            for letter, slowest in zip(end, _SLOWEST, strict=True):
                lasts_s += abs(end[letter] - self._at[letter]) / min(slowest, speed)
            self._at |= end
        self._follow(gcode, parts, path[-1].nozzle, lasts_s, settle_s)
        self.pose = path[-1]

    def _follow(
        self,
        gcode: Gcode,
        stops: Sequence[dict[str, float]],
        nozzle: int,
        lasts_s: float,
        settle_s: float,
    ) -> None:
        axes = self._each[nozzle].axes
        self._send(list(map(gcode.move, stops)))
        self._send(wait := self.settings.firmware.wait(settle_s), lasts_s + settle_s)
        while self._was_held and stops:
            self._was_held = False
            self._send([*self._aside_and_back(gcode, stops[-1], axes[2]), *wait])
        at = self._link.position() if stops else {}
        for letter, tolerance in zip(axes, _ARRIVED, strict=True):
            if letter in at and abs(at[letter] - stops[-1].get(letter, at[letter])) > tolerance:
                raise MachineFault(
                    f"the head went to {letter}{at[letter]:.1f} and not to {stops[-1][letter]:.1f};"
                    " check the cable, and the firmware's limits"
                )

    def _aside_and_back(self, gcode: Gcode, end: dict[str, float], z: str) -> list[str]:
        """A hold near the end of a move can leave grblHAL idle, some millimetres short of it.

        It runs the rest only before another move. One in Z leaves the backlash as it was.
        """
        top = gcode.travel.origin_mm[2] + gcode.travel.safe_z_mm
        aside = end | {z: end[z] + (_ASIDE_MM if end[z] + _ASIDE_MM <= top else -_ASIDE_MM)}
        return [gcode.move(aside), gcode.move(end)]

    def grip(self, nozzle: int = 0) -> None:
        with self._homed(nozzle) as gcode:
            self._send(gcode.valve(True, nozzle), self.settings.valve_s)

    def release(self, nozzle: int = 0) -> None:
        with self._homed(nozzle) as gcode:
            self._send(gcode.valve(False, nozzle), self.settings.valve_s)

    def sealed(self, nozzle: int = 0) -> bool:
        with self._homed(nozzle):
            settings = self._each[nozzle]
            if not settings.sensor_query:
                return self._link.sensed(settings.word("sensor"))
        reading = self.pressure(nozzle)
        return abs(reading - settings.sealed_reading) < abs(reading - settings.open_reading)

    def pressure(self, nozzle: int = 0) -> float:
        """Return the reading of a sensor that has a `sensor_query`."""
        with self._homed(nozzle):
            return read_pressure(self._link, self._each[nozzle])

    def feed(self) -> None:
        """The feeder is switched off at the end of its pulse, whatever comes between."""
        with self._homed() as gcode, self._uninterrupted():
            self.feeder_on = True
            try:
                self._send(gcode.feeder(True), self.settings.feed_s)
            except BaseException:
                with suppress(MachineFault):
                    self._stop_feeder(gcode)
                raise
            self._stop_feeder(gcode)

    def _stop_feeder(self, gcode: Gcode) -> None:
        self._send(gcode.feeder(False), self.settings.feed_s)
        self.feeder_on = False

    @contextmanager
    def _uninterrupted(self) -> Iterator[None]:
        """Keep a pause or a stop from the controller, which would freeze its outputs as they are.

        The head is at rest meanwhile, so they lose nothing by taking effect afterwards.
        """
        try:
            while not self._feeding:
                self._going.wait()
                with self._interrupting:
                    self._feeding = self._going.is_set()
            yield
        finally:
            self._feeding = False
        if self._halted:
            raise Cancelled("the machine was stopped")

    def rehearse(self, steps: Sequence[HeadPose | bool]) -> str:
        with self._homed() as gcode:
            return gcode.program(steps)

    def pause(self) -> None:
        with self._interrupting:
            self._going.clear()
            if not self._feeding:
                self._was_held = self.settings.firmware.holds_moves
                self._link.hold()

    def resume(self) -> None:
        # After a stop the controller still has the rest of the move, which must not run.
        if not self._halted:
            self._link.resume()
        self._going.set()

    def stop(self) -> None:
        """Halt, with the vacuum as it is if the firmware can. Nothing moves again before homing."""
        with self._interrupting:
            self._gcode, self._halted = None, True
            if not self._feeding:
                self._link.stop()
            self._going.set()

    def _send(self, lines: Sequence[str], lasts_s: float = 0.0) -> None:
        for line in lines:
            self._link.send(line, lasts_s)

    @contextmanager
    def _homed(self, nozzle: int = 0) -> Iterator[Gcode]:
        """Refuse to act before homing, and again after any fault: the position is in doubt."""
        if (gcode := self._gcode) is None:
            raise MachineFault("the machine must be homed first")
        if not 0 <= nozzle < self.nozzles:
            raise OutOfReach(f"the machine has no nozzle {nozzle + 1}")
        self._going.wait()
        try:
            yield gcode
        except (MachineFault, Cancelled):
            self._gcode, self._halted = None, True
            raise
