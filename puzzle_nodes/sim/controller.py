"""A grblHAL controller, as it is heard on the serial line."""

import math
import re
from collections.abc import Callable

from puzzle_nodes.model.head import HeadPose
from puzzle_nodes.sim.gantry import Gantry

_BANNER = "\r\nGrblHAL 1.1f ['$' or '$HELP' for help]\r\n"
_LOCKED_NOTICE = "[MSG:'$H'|'$X' to unlock]\r\n"
_LONGEST_LINE = 79
_WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))")
_RESET = 0x18
_KNOWN = {"G0", "G4", "G21", "G53", "G90", "M8", "M9", "M64", "M65"}

# The firmware's error numbers.
_BAD_NUMBER, _BAD_COMMAND, _LOCKED, _OVERFLOW, _UNSUPPORTED, _NO_VALUE = 2, 3, 9, 11, 20, 28


class _Refused(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


class _SoftLimit(Exception):
    pass


class Controller:
    """Takes bytes and gives bytes. Like the real one with homing on, it boots locked.

    The vacuum's valve is on M8, its sensor on the probe input, and the feeder on output 0.
    """

    def __init__(self, gantry: Gantry, feed: Callable[[], None]) -> None:
        self._gantry, self._feed, self._feeding = gantry, feed, False
        self._pending = b""
        self._output = _BANNER + _LOCKED_NOTICE
        self._locked, self._holding, self._needs_reset = True, False, False
        self._error = 0

    def exchange(self, data: bytes) -> bytes:
        """Act on what was sent, and return all that the controller has to say by now."""
        for byte in data:
            if byte == ord("?"):
                self._output += self._status()
            elif byte in b"!~":
                self._holding = byte == ord("!") and not self._locked
            elif byte == _RESET:
                self._reset()
            elif not self._needs_reset:
                self._pending += bytes([byte])
            while b"\n" in self._pending and not self._holding:
                line, _, self._pending = self._pending.partition(b"\n")
                self._answer(line.decode("ascii", "replace"))
        output, self._output = self._output, ""
        return output.encode()

    def _status(self) -> str:
        state = "Alarm" if self._locked else "Hold:0" if self._holding else "Idle"
        position, pins = ",".join(f"{axis:.3f}" for axis in self._axes()), self._gantry.sealed()
        return f"<{state}|MPos:{position}|FS:0,0{'|Pn:P' * pins}>\r\n"

    def _axes(self) -> list[float]:
        pose = self._gantry.pose
        return [pose.position_mm.real, pose.position_mm.imag, pose.z_mm, math.degrees(pose.angle)]

    def _reset(self) -> None:
        self._gantry.set_vacuum(False)
        self._pending, self._holding, self._needs_reset, self._error = b"", False, False, 0
        self._output += _BANNER + _LOCKED_NOTICE * self._locked

    def _answer(self, sent: str) -> None:
        line = re.sub(r"\(.*?\)|;.*|\s", "", sent).upper()
        try:
            if len(sent) > _LONGEST_LINE:
                raise _Refused(_OVERFLOW)
            if line.startswith("$"):
                self._system(line)
            elif line and (self._locked or self._error):
                raise _Refused(_LOCKED if self._locked else self._error)
            elif line:
                self._gcode(line)
            self._error = 0
            self._output += "ok\r\n"
        except _Refused as refusal:
            self._error = refusal.code
            self._output += f"error:{refusal.code}\r\n"
        except _SoftLimit:
            self._gantry.set_vacuum(False)
            self._locked, self._needs_reset, self._pending = True, True, b""
            self._output += "ALARM:2\r\n[MSG:Reset to continue]\r\n"

    def _system(self, line: str) -> None:
        if line == "$H":
            self._gantry.home()
            self._locked = False
        elif line == "$X":
            self._locked = False
        elif line == "$I":
            self._output += "[VER:1.1f.20240101:]\r\n[AXS:4:XYZA]\r\n[FIRMWARE:grblHAL]\r\n"
        elif line == "$$":
            self._output += "$13=0\r\n$20=1\r\n$22=1\r\n"
            for axis, travel in enumerate((*self._gantry.travel_mm, 0)):
                self._output += f"${130 + axis}={travel:.3f}\r\n"
        else:
            raise _Refused(_BAD_COMMAND)

    def _gcode(self, line: str) -> None:
        if _WORD.sub("", line):
            raise _Refused(_BAD_NUMBER)
        words = [(letter, float(number)) for letter, number in _WORD.findall(line)]
        commands = {f"{letter}{number:g}" for letter, number in words if letter in "GM"}
        values = {letter: number for letter, number in words if letter not in "GM"}
        if commands - _KNOWN or set(values) - set("XYZAP"):
            raise _Refused(_UNSUPPORTED)
        if commands & {"G4", "M64", "M65"} and "P" not in values:
            raise _Refused(_NO_VALUE)
        # The firmware's order within a line: the valve, the dwell, and last the move.
        if commands & {"M8", "M9"}:
            self._gantry.set_vacuum("M8" in commands)
        if commands & {"M64", "M65"} and values["P"] == 0:
            if "M64" in commands and not self._feeding:
                self._feed()
            self._feeding = "M64" in commands
        if "G4" in commands:
            self._gantry.wait(values["P"])
        if set(values) & set("XYZA"):
            x, y, z, a = map(values.get, "XYZA", self._axes())
            if not all(
                -end <= at <= 0 for at, end in zip((x, y, z), self._gantry.travel_mm, strict=True)
            ):
                raise _SoftLimit
            self._gantry.move(HeadPose(complex(x, y), z, math.radians(a)))


class MemoryPort:
    """The serial line to a controller in the same process."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._unread = b""

    def write(self, data: bytes) -> None:
        self._unread += self._controller.exchange(data)

    def read(self, timeout_s: float) -> bytes:
        data, self._unread = self._unread + self._controller.exchange(b""), b""
        return data
