"""Marlin 2.1, as it is heard on the serial line, and the LumenPnP's build of it.

The nozzle turns on A or on E. The valve is fan 0, the feeder fan 1, and the sensor the Z probe.
Further nozzles have fans 2 to 4, and spare endstop inputs.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from puzzle_nodes.sim.firmware.base import WORD, Firmware
from puzzle_nodes.sim.firmware.planner import Planner
from puzzle_nodes.sim.table.joints import Joints

_BUSY_S, _STALL_S, _FAN_S, _IDLE_S = 2.0, 1.0, 0.1, 120.0
_LONGEST_EXTRUSION = 200.0
_IGNORED = {"G21", "M82", "M204", "M220"}
_SENSORS = ("z_probe", "x_max", "y_max", "z_min")
_FRAME = re.compile(r"N(\d*)(.*?)(?:\*(\d*)[^*]*)?")


class Marlin(Firmware):
    """X and Y home at their least, and Z at its top."""

    POSITIVE = "XYZ"
    TURNS = "AE"
    """The letters of the nozzle's motor."""
    GUARDS_EXTRUSION = True
    """Whether it was built with PREVENT_COLD_EXTRUSION."""
    EMERGENCY_PARSER = True
    TURN_AT_START = 360.0
    """An axis with no switch wakes at its maximum."""
    FANS = 5
    """It ignores any further one in silence."""
    REPORTS_FANS = True
    """Whether it was built with REPORT_FAN_CHANGE."""

    def __init__(self, planner: Planner, feed: Callable[[], None]) -> None:
        super().__init__(planner, feed)
        self._lifts = "" if self.gantry.wiring.see_saw else self.further
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._last_number, self._cold, self._relative = 0, self.GUARDS_EXTRUSION, False
        self.idle_timeout_s, self._stalled_until = _IDLE_S, -math.inf
        self._fans: set[int] = set()
        self._fans_due: tuple[float, float] | None = None
        """When the pins take over the fans' values: by the machine's time, or by the wall's."""
        # Wherever the head is, it takes it to be at home.
        true, start = self._true(self.gantry.pose), self.start_mm()
        woken = dict(zip("XYZ", start, strict=True)) | {"A": self.TURN_AT_START, "E": 0.0}
        woken |= dict.fromkeys(self.further, start[2] if self._lifts else self.TURN_AT_START)
        self._offsets = {letter: woken[letter] - at for letter, at in true.items()}
        self._homed, self._woke_at = False, true
        self.output += "start\nMarlin 2.1.2.4\necho: Free Memory: 3000\n"

    def tick(self) -> None:
        super().tick()
        if self._fans_due and self.planner.clock() > self._fans_due[1]:
            self._switch_fans()

    def receive(self, line: str) -> list[str]:
        line = line.partition(";")[0].strip()
        if frame := _FRAME.fullmatch(line):
            number, command, checksum = int(frame[1] or 0), frame[2].strip(), frame[3]
            total = 0
            for byte in line.rpartition("*")[0].encode():
                total ^= byte
            if number != self._last_number + 1 and "M110" not in command:
                return self._ask_again("Line Number is not Last Line Number+1")
            if checksum is None:
                return self._ask_again("No Checksum with line number")
            if int(checksum or 0) != total:
                return self._ask_again("checksum mismatch")
            self._last_number, line = number, command
        if line == "M410":
            self._quick_stop()
        return [line] * bool(line)

    def execute(self, line: str) -> Iterator[None]:
        command, _, rest = line.partition(" ")
        values = {letter: float(number) for letter, number in WORD.findall(rest)}
        if command in ("G0", "G1"):
            self._move(values)
        elif command in ("G4", "G28", "M400", "M410"):
            yield from self._wait(command, rest, values)
        elif command in ("M106", "M107"):
            self._set_fan(int(values.get("P", 0)), values.get("S", 255) * (command == "M106"))
        elif command in ("G90", "G91"):
            self._relative = command == "G91"
        elif command == "M110":
            self._last_number = int(values.get("N", self._last_number))
        elif command == "G92":
            true = self._true(self.planner.target)
            self._offsets |= {
                n: values[n] - true[n] for n in true if n in values and n not in "XYZ"
            }
            self.output += self._report("M114")
        elif command == "M84" and "S" in values:
            self.idle_timeout_s = values["S"] or math.inf
        elif command == "M302" and self.GUARDS_EXTRUSION:
            self._cold = not values.get("P")
        elif command not in _IGNORED and not self.own_command(command, values):
            self.output += self._report(command) or f'echo:Unknown command: "{line}"\n'
        self.output += "ok\n"

    def own_command(self, command: str, values: dict[str, float]) -> bool:
        """Carry out what only some builds have. Return False if this is not among it."""
        return False

    def drive(self, fans: set[int]) -> None:
        self.gantry.set_vacuum(0 in fans)
        self.run_feeder(1 in fans)
        for nozzle in range(1, len(self.gantry.nozzles)):
            self.gantry.set_vacuum(nozzle + 1 in fans, nozzle)

    def start_mm(self) -> list[float]:
        return [0.0, 0.0, self.zeros_mm[2]]

    def home(self, axes: str) -> None:
        """Z comes first, since it homes upwards. Further lifts come after X and Y."""
        at = -complex(*self.gantry.travel_mm[:2]) if "X" in axes else None
        self.planner.home(0.0 if "Z" in axes else None, at or self.planner.target.position_mm)
        self.planner.home_lifts(axes, 0.0)

    def _set_fan(self, fan: int, speed: float) -> None:
        if fan < self.FANS:
            self._fans = self._fans - {fan} | ({fan} if speed else set())
            due = self.gantry.time_s + _FAN_S, self.planner.clock() + _FAN_S
            self._fans_due = self._fans_due or due
            self.output += f"M106 P{fan} S{speed:.0f}\n" * self.REPORTS_FANS

    def _quick_stop(self) -> None:
        self.planner.abort()
        self._stalled_until = self.planner.clock() + _STALL_S

    def _wait(self, command: str, rest: str, values: dict[str, float]) -> Iterator[None]:
        if command == "M410":
            self._quick_stop()
        elif command == "G28":
            self.home(axes := "".join(n for n in "XYZ" + self._lifts if n in rest or not rest))
            self._homed |= "X" in axes
            self._offsets |= dict.fromkeys(axes, 0.0)
        dwell_s = max(0, values.get("P", 0) / 1000 + values.get("S", 0))
        if dwell_s and self._fans_due:
            first_s = max(0, self._fans_due[0] - self.gantry.time_s)
            if first_s <= dwell_s + 1e-9:
                self.planner.add(first_s)
                self.planner.add(self._switch_fans)
                dwell_s = max(0, dwell_s - first_s)
        self.planner.add(dwell_s)
        said_s = self.planner.clock()
        while not self.planner.idle or self.planner.clock() < self._stalled_until:
            if self.planner.clock() - said_s > _BUSY_S:
                said_s, self.output = self.planner.clock(), self.output + "echo:busy: processing\n"
            yield
        self.output += self._report("M114") * (command == "G28")

    def _switch_fans(self) -> None:
        if self._fans_due:
            self._fans_due = None
            self.drive(self._fans)

    def _ask_again(self, cause: str) -> list[str]:
        last = self._last_number
        self.output += f"Error:{cause}, Last Line: {last}\nResend: {last + 1}\nok\n"
        return []

    def _true(self, pose: Joints) -> dict[str, float]:
        x, y, z, turn, *further = self.coordinates(pose)
        values = x, y, z, *[turn] * len(self.TURNS), *further
        return dict(zip("XYZ" + self.TURNS + self.further, values, strict=True))

    def _believed(self) -> dict[str, float]:
        true = self._true(self.planner.target)
        return {letter: at + self._offsets[letter] for letter, at in true.items()}

    def _move(self, values: dict[str, float]) -> None:
        """Once it is homed it clips a move in silence. A letter that it lacks is ignored."""
        start = self._believed()
        end = {n: values[n] + at * self._relative if n in values else at for n, at in start.items()}
        turns = {letter: end[letter] - start[letter] for letter in self.TURNS}
        if (length := abs(turns.get("E", 0))) and (self._cold or length > _LONGEST_EXTRUSION):
            self.output += f"echo: {'cold' if self._cold else 'too long'} extrusion prevented\n"
            self._offsets["E"] += turns.pop("E")
        if values.get("F", 0) > 0:
            self.speed_mm_s = values["F"] / 60
        place = (
            min(max(end[n], 0), far) if self._homed else end[n] - self._offsets[n]
            for n, far in zip("XYZ", self.zeros_mm, strict=True)
        )
        turn = math.degrees(self.planner.target.angle) + sum(turns.values())
        further = (end[n] - self._offsets[n] for n in self.further)
        self.planner.add(self.pose_at(*place, turn, *further), self.speed_mm_s)
        if self._fans_due:
            self.planner.add(self._switch_fans)

    def _report(self, command: str) -> str:
        if command == "M114":
            words = (f"{letter}:{at:.2f}" for letter, at in self._believed().items())
            return f"{' '.join(words)} Count X:0 Y:0 Z:0\n"
        if command == "M115":
            return (
                "FIRMWARE_NAME:Marlin 2.1.2.4 SOURCE_CODE_URL:none\n"
                f"Cap:EMERGENCY_PARSER:{self.EMERGENCY_PARSER:d}\n"
            )
        if command == "M119":
            return f"Reporting endstop status\nx_min: open\ny_min: open\n{self.other_inputs()}"
        if command == "M211":
            limits = "X{:.2f} Y{:.2f} Z{:.2f}".format(*self.gantry.travel_mm)
            # G92 shifts the range of a turn.
            turns = [n for n in "AB" if n in self._offsets and n not in self._lifts]
            tops = {n: self._offsets[n] + self._woke_at[n] for n in turns}
            least, most = (
                "".join(f" {n}{top - less:.2f}" for n, top in tops.items()) for less in (720, 0)
            )
            return f"  M211 S1 ; ON\n  Min:  X0.00 Y0.00 Z0.00{least}   Max:  {limits}{most}\n"
        return ""

    def other_inputs(self) -> str:
        return "z_max: open\n" + "".join(
            f"{name}: {'TRIGGERED' if nozzle.sealed() else 'open'}\n"
            for name, nozzle in zip(_SENSORS, self.gantry.nozzles, strict=False)
        )


class LumenPnp(Marlin):
    """Its two nozzles share Z like a see-saw, and turn on A and B.

    Their pumps and valves are fans 0 and 1, and 2 and 3. Their pressure sensors are on the I2C bus,
    behind a multiplexer. The readings are chosen figures.
    """

    TURNS, GUARDS_EXTRUSION, EMERGENCY_PARSER, TURN_AT_START = "A", False, False, 720.0
    FANS, REPORTS_FANS = 4, False

    _MULTIPLEXER, _SENSOR, _START, _FIRST_REGISTER = 112, 109, [48, 27], 6
    _OPEN, _SEALED = -1_200_000, -3_500_000

    def reset(self) -> None:
        super().reset()
        self._address = self._channel = self._pressure = self._register = 0
        self._converting: set[int] = set()
        self._unsent: list[int] = []

    def drive(self, fans: set[int]) -> None:
        for nozzle in (0, 1):
            self.gantry.set_vacuum({2 * nozzle, 2 * nozzle + 1} <= fans, nozzle)

    def home(self, axes: str) -> None:
        """X and Y come first, at whatever height. Z's dip to its switch is off the table."""
        self.planner.home(None, -complex(*self.gantry.travel_mm[:2]))
        self.planner.add(replace(self.planner.target, z_mm=-self.gantry.travel_mm[2] / 2))

    def start_mm(self) -> list[float]:
        return [0.0, 0.0, 0.0]

    def other_inputs(self) -> str:
        return "z_min: open\n"

    def own_command(self, command: str, values: dict[str, float]) -> bool:
        if command in ("M260", "M261"):
            self._address = int(values.get("A", self._address))
        selected = self._address == self._SENSOR and self._channel in (1, 2)
        if command == "M260":
            self._unsent += [int(values["B"])] if "B" in values else []
            if "S" in values and self._unsent:
                if self._address == self._MULTIPLEXER:
                    self._channel = self._unsent[0]
                elif selected:
                    self._register = self._unsent[0]
                    self._converting |= {self._channel} if self._unsent == self._START else set()
                self._unsent = []
        elif command == "M261" and selected:
            place = self._register - self._FIRST_REGISTER
            if not place:
                reading = self._SEALED if self.gantry.sealed(self._channel - 1) else self._OPEN
                self._pressure = reading * (self._channel in self._converting)
            registers = dict(enumerate(self._pressure.to_bytes(3, "big", signed=True)))
            self.output += f"echo:i2c-reply: from:109 bytes:1 data:{registers.get(place, 0):02X}\n"
        return command in ("M150", "M260", "M261")
