"""Marlin, as it is heard on the serial line. Its coordinates run from zero up to the travel.

The nozzle turns on A or on E. The valve is fan 0, the feeder fan 1, and the sensor the Z probe.
"""

import math
import re
from collections.abc import Callable, Iterator

from puzzle_nodes.model.head import HeadPose
from puzzle_nodes.sim.firmware import WORD, Firmware
from puzzle_nodes.sim.planner import Planner

_BUSY_S = 2.0
_IDLE = {"G21", "G90", "G92", "M82", "M110", "M410"}
_FRAME = re.compile(r"N(\d*)(.*?)(?:\*(\d*)[^*]*)?")


class Marlin(Firmware):
    def __init__(self, planner: Planner, feed: Callable[[], None]) -> None:
        super().__init__(planner, feed)
        self._last_number, self._cold = 0, True
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._last_number, self._cold = 0, True
        self.output += "start\necho:Marlin 2.1.2\necho: Free Memory: 3000\n"

    def receive(self, line: str) -> list[str]:
        line = line.strip()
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
            self.planner.abort()
        return [line] * bool(line)

    def execute(self, line: str) -> Iterator[None]:
        command, _, rest = line.partition(" ")
        values = {letter: float(number) for letter, number in WORD.findall(rest)}
        if command in ("G0", "G1"):
            self._move(values)
        elif command in ("G4", "G28", "M400"):
            if command == "G28":
                self.planner.home()
            self.planner.add(max(0, values.get("P", 0) / 1000 + values.get("S", 0)))
            said_s = self.planner.clock()
            for _ in self.sync():
                if self.planner.clock() - said_s > _BUSY_S:
                    said_s, self.output = (
                        self.planner.clock(),
                        self.output + "echo:busy: processing\n",
                    )
                yield
        elif command in ("M106", "M107"):
            switch = self.run_feeder if values.get("P") else self.gantry.set_vacuum
            switch(command == "M106" and values.get("S", 255) > 0)
        elif command == "M302":
            self._cold = not values.get("P")
        elif command not in _IDLE:
            self.output += self._report(command) or f'echo:Unknown command: "{line}"\n'
        self.output += "ok\n"

    def _ask_again(self, cause: str) -> list[str]:
        last = self._last_number
        self.output += f"Error:{cause}, Last Line: {last}\nResend: {last + 1}\nok\n"
        return []

    def _target(self) -> list[float]:
        pose = self.planner.target
        own = pose.position_mm.real, pose.position_mm.imag, pose.z_mm
        return [at + end for at, end in zip(own, self.gantry.travel_mm, strict=True)]

    def _move(self, values: dict[str, float]) -> None:
        """The soft endstops clip a move in silence."""
        x, y, z = (
            min(max(values.get(letter, at), 0), end) - end
            for letter, at, end in zip("XYZ", self._target(), self.gantry.travel_mm, strict=True)
        )
        angle = math.degrees(self.planner.target.angle)
        if self._cold and values.pop("E", angle) != angle:
            self.output += "echo: cold extrusion prevented\n"
        if values.get("F", 0) > 0:
            self.speed_mm_s = values["F"] / 60
        angle = values.get("A", values.get("E", angle))
        self.planner.add(HeadPose(complex(x, y), z, math.radians(angle)), self.speed_mm_s)

    def _report(self, command: str) -> str:
        if command == "M114":
            return "X:{:.2f} Y:{:.2f} Z:{:.2f} E:0.00 Count X:0 Y:0 Z:0\n".format(*self._target())
        if command == "M115":
            return "FIRMWARE_NAME:Marlin 2.1.2 SOURCE_CODE_URL:none\nCap:EMERGENCY_PARSER:1\n"
        if command == "M119":
            state = "TRIGGERED" if self.gantry.sealed() else "open"
            return f"Reporting endstop status\nx_max: open\nz_probe: {state}\n"
        if command == "M211":
            limits = "X{:.2f} Y{:.2f} Z{:.2f}".format(*self.gantry.travel_mm)
            return f"  M211 S1 ; ON\n  Min:  X0.00 Y0.00 Z0.00   Max:  {limits}\n"
        return ""
