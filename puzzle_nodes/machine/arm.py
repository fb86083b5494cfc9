"""The gantry, behind a G-code controller."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.machine.gcode import ArmSettings, Gcode
from puzzle_nodes.machine.grbl import GrblLink
from puzzle_nodes.machine.lines import Link
from puzzle_nodes.machine.marlin import MarlinLink
from puzzle_nodes.model.errors import Cancelled, MachineFault
from puzzle_nodes.model.head import HeadPose
from puzzle_nodes.model.pose import Box

_ARRIVED_MM = 0.2
"""More than a motor's step, and than the rounding of a report in inches."""

_SLOWEST_MM_S = 50.0
"""A firmware that is silent while it moves is given the time that this speed would take."""


class GcodeArm:
    """`pause`, `resume` and `stop` act in mid-move, and any thread may call them."""

    def __init__(self, stream: ByteStream, settings: ArmSettings) -> None:
        self._link: Link = (MarlinLink if settings.dialect == "marlin" else GrblLink)(stream)
        self.settings, self.firmware = settings, ""
        self._gcode: Gcode | None = None
        self._at = 0j
        self._going = threading.Event()
        self._going.set()

    def connect(self) -> list[float]:
        """Find the controller and return the travel of X, Y and Z. Nothing moves."""
        settings, self._gcode = self.settings, None
        self._going.set()
        self.firmware, known = self._link.connect(), self._link.travel()
        if settings.dialect != "marlin" and settings.axes[3] not in known:
            raise MachineFault(
                f"the controller has no {settings.axes[3]} axis for the nozzle. Stock GRBL cannot "
                "have one; it takes grblHAL or FluidNC with four axes, or Marlin"
            )
        limits = settings.limit_x_mm, settings.limit_y_mm, settings.limit_z_mm
        travel = [
            known.get(letter) or own for letter, own in zip(settings.axes, limits, strict=False)
        ]
        if not all(travel):
            raise MachineFault("the controller does not tell its travel; set limit_x_mm, y and z")
        return travel

    def home(self) -> Box:
        gcode = Gcode(self.settings, self.connect())
        if self.settings.dialect == "marlin":
            # A piece left on the nozzle falls here, as it does in the reset of the others.
            self._link.send(self.settings.word("valve_off"))
        self._link.home(self.settings.word("home"))
        for line in gcode.preamble():
            self._link.send(line)
        self._gcode, self._at = gcode, 0j
        return gcode.reach

    def move(self, path: Sequence[HeadPose], settle_s: float = 0.0) -> None:
        with self._homed() as gcode:
            lines, way_mm = list(map(gcode.move, path)), 0.0
            for pose in path:
                way_mm, self._at = way_mm + abs(pose.position_mm - self._at), pose.position_mm
            speed = min(gcode.speed_mm_s or _SLOWEST_MM_S, _SLOWEST_MM_S)
            silent_s = way_mm / speed * (self.settings.dialect == "marlin")
            self._send(lines)
            self._send(gcode.wait(settle_s), settle_s + silent_s)
            at = self._link.position() if path else {}
            for letter, wanted in gcode.coordinates(path[-1]).items() if at else ():
                if abs(at.get(letter, wanted) - wanted) > _ARRIVED_MM:
                    raise MachineFault(
                        f"the head went to {letter}{at[letter]:.1f} and not to {wanted:.1f}; "
                        "check the cable"
                    )

    def grip(self) -> None:
        with self._homed() as gcode:
            self._send(gcode.valve(True), self.settings.valve_s)

    def release(self) -> None:
        with self._homed() as gcode:
            self._send(gcode.valve(False), self.settings.valve_s)

    def sealed(self) -> bool:
        with self._homed():
            return self._link.sensed(self.settings.word("sensor"))

    def feed(self) -> None:
        with self._homed() as gcode:
            self._send(gcode.feed(), self.settings.feed_s)

    def rehearse(self, steps: Sequence[HeadPose | bool]) -> str:
        with self._homed() as gcode:
            return gcode.program(steps)

    def pause(self) -> None:
        self._going.clear()
        self._link.hold()

    def resume(self) -> None:
        # After a stop the controller still has the rest of the move, which must not run.
        if self._gcode:
            self._link.resume()
        self._going.set()

    def stop(self) -> None:
        """Halt, with the vacuum as it is. Nothing moves again before homing."""
        self._gcode = None
        self._link.stop()
        self._going.set()

    def _send(self, lines: Sequence[str], lasts_s: float = 0.0) -> None:
        for line in lines:
            self._link.send(line, lasts_s)

    @contextmanager
    def _homed(self) -> Iterator[Gcode]:
        """Refuse to act before homing, and again after any fault: the position is in doubt."""
        if (gcode := self._gcode) is None:
            raise MachineFault("the machine must be homed first")
        self._going.wait()
        try:
            yield gcode
        except (MachineFault, Cancelled):
            self._gcode = None
            raise
