"""grblHAL and FluidNC, as they are heard on the serial line.

The vacuum's valve is on M8, its sensor on the probe input, and the feeder on output 0.
"""

import math
import re
from collections.abc import Callable, Iterator

from puzzle_nodes.model.head import HeadPose
from puzzle_nodes.sim.firmware import WORD, Firmware
from puzzle_nodes.sim.planner import Planner

_LONGEST_LINE = 79
_RESET = 0x18
_KNOWN = {"G0", "G1", "G4", "G21", "G53", "G90", "M8", "M9", "M64", "M65"}

# The firmware's error numbers.
_BAD_NUMBER, _BAD_COMMAND, _LOCKED, _OVERFLOW, _UNSUPPORTED, _NO_FEED, _NO_VALUE = (
    2,
    3,
    9,
    11,
    20,
    22,
    28,
)


class _Refused(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


class GrblHal(Firmware):
    """Like the real one with homing on, it boots locked."""

    BANNER = "\r\nGrblHAL 1.1f ['$' or '$HELP' for help]\r\n"
    INFO = "[VER:1.1f.20240101:]\r\n[AXS:4:XYZA]\r\n[FIRMWARE:grblHAL]\r\n"
    REPEATS_ERRORS = True

    def __init__(self, planner: Planner, feed: Callable[[], None]) -> None:
        super().__init__(planner, feed)
        self._locked, self._homing, self._needs_reset, self._error = True, False, False, 0
        self.reset()

    def reset(self) -> None:
        """At rest, a reset raises no alarm."""
        self.planner.run()
        self._locked |= self._homing or (self.planner.moving and not self.planner.holding)
        super().reset()
        self._homing, self._needs_reset, self._error = False, False, 0
        self.output += self.BANNER + "[MSG:'$H'|'$X' to unlock]\r\n" * self._locked

    def at_once(self, byte: int) -> bool:
        if byte == ord("?"):
            self.output += (
                f"<{self._state()}|{self.position()}|FS:0,0{'|Pn:P' * self.gantry.sealed()}>\r\n"
            )
        elif byte == ord("!") and not self._locked and not self._homing:
            self.planner.hold()
        elif byte == ord("~"):
            self.planner.resume()
        elif byte == _RESET:
            self.reset()
        return byte in b"?!~\x18"

    def position(self) -> str:
        return f"MPos:{_listed(_axes(self.gantry.pose))}"

    def receive(self, line: str) -> list[str]:
        return [] if self._needs_reset else [line]

    def execute(self, sent: str) -> Iterator[None]:
        line = re.sub(r"\(.*?\)|;.*|\s", "", sent).upper()
        while self.planner.holding:
            yield
        try:
            if len(sent) > _LONGEST_LINE:
                raise _Refused(_OVERFLOW)
            if line.startswith("$"):
                yield from self._system(line)
            elif line and (self._locked or self._error):
                raise _Refused(_LOCKED if self._locked else self._error)
            elif line:
                yield from self._gcode(line)
            self._error = 0
            self.output += "ok\r\n" * (not self._needs_reset)
        except _Refused as refusal:
            self._error = refusal.code * self.REPEATS_ERRORS
            self.output += f"error:{refusal.code}\r\n"

    def _state(self) -> str:
        if self._homing or self._locked:
            return "Home" if self._homing else "Alarm"
        return "Hold:0" if self.planner.holding else "Run" if self.planner.moving else "Idle"

    def _system(self, line: str) -> Iterator[None]:
        if line == "$H":
            self._homing = True
            self.planner.home()
            yield from self.sync()
            self._locked = self._homing = False
        elif line == "$X":
            self._locked = False
        elif line == "$I":
            self.output += self.INFO
        elif line == "$$":
            self.output += "$13=0\r\n$20=1\r\n$22=1\r\n"
            for axis, travel in enumerate((*self.gantry.travel_mm, 0)):
                self.output += f"${130 + axis}={travel:.3f}\r\n"
        else:
            raise _Refused(_BAD_COMMAND)

    def _gcode(self, line: str) -> Iterator[None]:
        if WORD.sub("", line):
            raise _Refused(_BAD_NUMBER)
        words = [(letter, float(number)) for letter, number in WORD.findall(line)]
        commands = {f"{letter}{number:g}" for letter, number in words if letter in "GM"}
        values = {letter: number for letter, number in words if letter not in "GM"}
        if commands - _KNOWN or set(values) - set("XYZAPF"):
            raise _Refused(_UNSUPPORTED)
        if commands & {"G4", "M64", "M65"} and values.get("P", -1) < 0:
            raise _Refused(_NO_VALUE)
        if "G1" in commands and values.get("F", 0) <= 0:
            raise _Refused(_NO_FEED)
        # The firmware's order within a line: the valve, the dwell, and last the move.
        if commands & {"M8", "M9"}:
            yield from self.sync()
            self.gantry.set_vacuum("M8" in commands)
        if commands & {"M64", "M65"} and values["P"] == 0:
            self.run_feeder("M64" in commands)  # it does not wait for motion
        if "G4" in commands:
            self.planner.add(values["P"])
            yield from self.sync()
        if set(values) & set("XYZA"):
            x, y, z, a = map(values.get, "XYZA", _axes(self.planner.target))
            if all(
                -end <= at <= 0 for at, end in zip((x, y, z), self.gantry.travel_mm, strict=True)
            ):
                speed = values["F"] / 60 if "G1" in commands else math.inf
                self.planner.add(HeadPose(complex(x, y), z, math.radians(a)), speed)
            else:
                self.planner.abort()
                self.gantry.set_vacuum(False)
                self.forget()
                self._locked = self._needs_reset = True
                self.output += "ALARM:2\r\n[MSG:Reset to continue]\r\n"


class FluidNc(GrblHal):
    """It talks before its banner, and is set to report work coordinates."""

    BANNER = (
        "[MSG:INFO: FluidNC v3.9.0]\r\n[MSG:INFO: Axis count 4]\r\n"
        "\r\nGrbl 3.9 [FluidNC v3.9.0 (wifi) '$' for help]\r\n"
    )
    INFO = "[VER:3.9 FluidNC v3.9.0:]\r\n[OPT:PHS]\r\n"
    REPEATS_ERRORS = False

    _OFFSET, _OFFSET_EVERY = (-100.0, -50.0, -5.0, 0.0), 10
    _reports = 0

    def position(self) -> str:
        work = [
            at - offset for at, offset in zip(_axes(self.gantry.pose), self._OFFSET, strict=True)
        ]
        self._reports += 1
        return f"WPos:{_listed(work)}" + f"|WCO:{_listed([*self._OFFSET])}" * (
            self._reports % self._OFFSET_EVERY == 1
        )


def _axes(pose: HeadPose) -> list[float]:
    return [pose.position_mm.real, pose.position_mm.imag, pose.z_mm, math.degrees(pose.angle)]


def _listed(axes: list[float]) -> str:
    return ",".join(f"{axis:.3f}" for axis in axes)
