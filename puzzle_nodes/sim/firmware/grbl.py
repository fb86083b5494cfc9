"""grblHAL and FluidNC, as they are heard on the serial line.

The vacuum's valve is on M8, its sensor on the probe input, and the feeder on output 0.
The valves of further nozzles are on outputs 1 to 3.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import sub

from puzzle_nodes.sim.firmware.base import WORD, Firmware
from puzzle_nodes.sim.firmware.planner import Planner

_LONGEST_LINE = 254
_RESET = 0x18
_KNOWN = {"G0", "G1", "G4", "G21", "G53", "G90", "M8", "M9", "M64", "M65"}

# The firmware's numbers of errors, and of alarms.
_BAD_NUMBER, _BAD_COMMAND, _HOMING_OFF, _LOCKED, _OVERFLOW = 2, 3, 5, 9, 11
_UNSUPPORTED, _NO_FEED, _NO_VALUE = 20, 22, 28
_SOFT_LIMIT, _NO_SWITCH = 2, 9


class _Refused(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


class GrblHal(Firmware):
    """It boots locked. With its hard limits on, it keeps off the switches at the upper right."""

    BANNER = "\r\nGrblHAL 1.1f ['$' or '$HELP' for help]\r\n"
    INFO = "[VER:1.1f.20260817:]\r\n[AXS:{count}:{letters}]\r\n[FIRMWARE:grblHAL]\r\n"
    SETTINGS = "$1=255\r\n$13=0\r\n$20=1\r\n$21=5\r\n$22=5\r\n$23=0\r\n$27=1.000\r\n"
    SENSORS = "PLTA"
    """The pins of the nozzles' sensors, as a status names them."""
    PULL_OFF_MM = 1.0
    UNFINISHED_S = 0.09
    """A move that is resumed this near its end stays short of it."""
    REPEATS_ERRORS = True
    KEEPS_OUTPUTS = True
    """Whether what M64 switched on stays on through a soft reset or an alarm."""
    ACCEPTS_ANY_MOVE = False
    """Whether a move beyond the soft limits gets its `ok` before the alarm."""
    UNHOMED, STOPPED, STILL_STOPPED = 11, 10, 79
    """Two alarms, and the error of homing while the emergency stop is pressed."""

    def __init__(self, planner: Planner, feed: Callable[[], None]) -> None:
        super().__init__(planner, feed)
        self._letters, self.homing_on, self.switches_work = "XYZA" + self.further, True, True
        self._locked = self._homing = self._needs_reset = self._stopped = False
        self.cycles = ["Z" + self.further, "XY"]
        """The axes that home together, in order."""
        self.reset()

    def reset(self) -> None:
        self._locked = True
        self._soft_reset()
        self.outputs_off()
        self.output += f"ALARM:{self.UNHOMED}\r\n"

    def emergency_stop(self, pressed: bool) -> None:
        self._stopped = pressed
        if pressed:
            self._halt(self.STOPPED)

    def _soft_reset(self) -> None:
        """At rest, it raises no alarm."""
        self.planner.run()
        self._locked |= self._homing or (self.planner.moving and not self.planner.holding)
        self.abort()
        self._coolant_off()
        self._homing, self._needs_reset, self._error = False, self._stopped, 0
        self.output += self.BANNER + "[MSG:'$H'|'$X' to unlock]\r\n" * self._locked

    def _halt(self, alarm: int) -> None:
        self.planner.abort()
        self._coolant_off()
        self._locked = self._needs_reset = True
        self.output += f"ALARM:{alarm}\r\n[MSG:Reset to continue]\r\n"

    def _coolant_off(self) -> None:
        if self.KEEPS_OUTPUTS:
            self.gantry.set_vacuum(False)
        else:
            self.outputs_off()

    def at_once(self, byte: int) -> bool:
        if byte == ord("?"):
            pins = "".join(pin * self.gantry.sealed(n) for n, pin in enumerate(self.SENSORS))
            pins += "E" * self._stopped
            fields = self._state(), self.position(), "FS:0,0", *[f"Pn:{pins}"] * bool(pins)
            self.output += f"<{'|'.join(fields)}>\r\n"
        elif byte == ord("!") and not self._locked and not self._homing:
            self.planner.hold()
        elif byte == ord("~"):
            self.planner.leave_unfinished(self.UNFINISHED_S)
            self.planner.resume()
        elif byte == _RESET:
            self._soft_reset()
        return byte in b"?!~\x18"

    def position(self) -> str:
        return f"MPos:{_listed(self.coordinates(self.gantry.pose))}"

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
            self.output += "ok\r\n" * (not (line and self._needs_reset) or line.startswith("$"))
        except _Refused as refusal:
            self._error = refusal.code * self.REPEATS_ERRORS
            self.output += f"error:{refusal.code}\r\n"

    def _state(self) -> str:
        if self._homing or self._locked:
            return "Home" if self._homing else "Alarm"
        return "Hold:0" if self.planner.holding else "Run" if self.planner.moving else "Idle"

    def _system(self, line: str) -> Iterator[None]:
        if line == "$H":
            yield from self._home()
        elif line == "$X":
            self._locked = self._needs_reset
        elif line == "$I":
            self.output += self.INFO.format(count=len(self._letters), letters=self._letters)
        elif line == "$$":
            self.output += self.SETTINGS + self.listed_cycles()
            lifts = self.gantry.travel_mm[2:] * len(self.further)
            for axis, travel in enumerate((*self.gantry.travel_mm, 0, *lifts)):
                self.output += f"${130 + axis}={travel:.3f}\r\n"
        elif item := self.item(line.lower()):
            self.output += f"{line.lower()}={item}\r\n"
        else:
            raise _Refused(_BAD_COMMAND)

    def listed_cycles(self) -> str:
        masks = (sum(1 << self._letters.index(n) for n in cycle) for cycle in self.cycles)
        return "".join(f"${number}={mask}\r\n" for number, mask in enumerate(masks, 44))

    def item(self, path: str) -> str:
        """Return a value of its configuration file, if it has one."""
        return ""

    def _home(self) -> Iterator[None]:
        if self._needs_reset or not self.homing_on:
            raise _Refused(self.STILL_STOPPED if self.homing_on else _HOMING_OFF)
        if not self.switches_work:
            self._halt(_NO_SWITCH)
            return
        self._homing, home = True, self.pose_at(*[-self.PULL_OFF_MM] * 3, 0.0)
        for cycle in self.cycles:
            if "X" in cycle:
                self.planner.home(None, home.position_mm)
            if "Z" in cycle:
                self.planner.add(replace(self.planner.target, z_mm=home.z_mm))
            self.planner.home_lifts(cycle, home.z_mm)
        yield from self.sync()
        self._locked, self._homing = self._needs_reset, False

    def _gcode(self, line: str) -> Iterator[None]:
        if WORD.sub("", line):
            raise _Refused(_BAD_NUMBER)
        words = [(letter, float(number)) for letter, number in WORD.findall(line)]
        commands = {f"{letter}{number:g}" for letter, number in words if letter in "GM"}
        values = {letter: number for letter, number in words if letter not in "GM"}
        if commands - _KNOWN or set(values) - set(self._letters + "PF"):
            raise _Refused(_UNSUPPORTED)
        if commands & {"G4", "M64", "M65"} and values.get("P", -1) < 0:
            raise _Refused(_NO_VALUE)
        if "G1" in commands and values.get("F", 0) <= 0:
            raise _Refused(_NO_FEED)
        # The firmware's order within a line: the valve, the dwell, and last the move.
        if commands & {"M8", "M9"}:
            yield from self.sync()
            self.gantry.set_vacuum("M8" in commands)
        if commands & {"M64", "M65"}:  # they do not wait for motion
            if output := int(values["P"]):
                self.gantry.set_vacuum("M64" in commands, output)
            else:
                self.run_feeder("M64" in commands)
        if "G4" in commands:
            self.planner.add(values["P"])
            yield from self.sync()
        if set(values) & set(self._letters):
            start = self.coordinates(self.planner.target)
            pose = self.pose_at(*map(values.get, self._letters, start))
            place = pose.position_mm.real, pose.position_mm.imag, pose.z_mm, *pose.further
            ends = zip(place, self.gantry.travel_mm + self.gantry.travel_mm[2:] * 3, strict=False)
            if all(self.PULL_OFF_MM - far <= at <= -self.PULL_OFF_MM for at, far in ends):
                self.planner.add(pose, values["F"] / 60 if "G1" in commands else math.inf)
            else:
                self.output += "ok\r\n" * self.ACCEPTS_ANY_MOVE
                self._halt(_SOFT_LIMIT)


class FluidNc(GrblHal):
    """X and Y home at their least and count up, while Z counts down from its top.

    It talks before its banner, and is set to report work coordinates.
    """

    POSITIVE = "XY"
    BANNER = (
        "[MSG:INFO: FluidNC v4.0.4]\r\n[MSG:INFO: Axis count 4]\r\n"
        "\r\nGrbl 4.0 [FluidNC v4.0.4 (wifi) '$' for help]\r\n"
    )
    INFO = "[VER:4.0 FluidNC v4.0.4 (wifi) :]\r\n[OPT:PHS]\r\n"
    SETTINGS = "$13=0\r\n$20=1\r\n$21=1\r\n$22=1\r\n$23=3\r\n"
    SENSORS = "P012"
    PULL_OFF_MM = UNFINISHED_S = 0.0
    ACCEPTS_ANY_MOVE = True
    REPEATS_ERRORS = KEEPS_OUTPUTS = False
    UNHOMED, STOPPED, STILL_STOPPED = 14, 13, 40

    _OFFSET, _OFFSET_EVERY = (-100.0, -50.0, -5.0, 0.0), 10
    _reports = 0

    def position(self) -> str:
        offset = [*self._OFFSET, *[0.0] * len(self.further)]
        work = list(map(sub, self.coordinates(self.gantry.pose), offset))
        self._reports += 1
        return f"WPos:{_listed(work)}" + f"|WCO:{_listed(offset)}" * (
            self._reports % self._OFFSET_EVERY == 1
        )

    def listed_cycles(self) -> str:
        return ""

    def item(self, path: str) -> str:
        homes = {f"$/axes/{axis}/homing/mpos_mm": "0.000" for axis in "xyz"}
        for number, cycle in enumerate(self.cycles, 1):
            homes |= {f"$/axes/{axis}/homing/cycle": str(number) for axis in cycle.lower()}
        return (homes | {"$/stepping/idle_ms": "255"}).get(path, "")


def _listed(axes: list[float]) -> str:
    return ",".join(f"{axis:.3f}" for axis in axes)
