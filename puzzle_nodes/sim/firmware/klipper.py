"""Klipper's host with the sample printer.cfg, as it is heard on its pty."""

from collections.abc import Callable, Iterator
from functools import partial

from puzzle_nodes.sim.firmware.base import WORD, Firmware
from puzzle_nodes.sim.firmware.planner import Planner

_IDLE_S, _RESTART_S = 600.0, 0.3
_START_S = 0.25
"""From rest, it schedules its first step this far ahead."""

_LIFT_LIMITS = {"LIMIT_VELOCITY": 50.0, "LIMIT_ACCEL": 500.0}
"""What the sample allows Z. A further lift is built alike, but only its registration limits it."""

_ALWAYS = {"M110", "M112", "M115", "ECHO", "STATUS", "FIRMWARE_RESTART"}
_IGNORED = {"", "G21", "G90", "M82", "M107", "M220"}
_STARTING = "Printer is not ready"


class _Refused(Exception):
    pass


class Klipper(Firmware):
    """X and Y home at their least, and Z at its top. Checksums and line numbers mean nothing."""

    POSITIVE = "XYZ"
    WIRED = False

    _trouble: str
    """Why it is not ready, if it is not."""
    _ready_at: float
    _letters: dict[str, str]
    """The axis that each manual_stepper is registered as."""
    _zeros: dict[str, float]
    """Where each really is when it believes that it is at zero."""

    def __init__(self, planner: Planner, feed: Callable[[], None]) -> None:
        super().__init__(planner, feed)
        self._start()

    def reset(self) -> None:
        """The host outlives its board."""
        self._shut_down("Lost communication with MCU 'mcu'")

    def motors_off(self) -> None:
        super().motors_off()
        self._homed.clear()

    def tick(self) -> None:
        super().tick()
        if self._trouble == _STARTING and self.planner.clock() > self._ready_at:
            self._trouble, self.output = "", self.output + "// Klipper state: Ready\n"

    def receive(self, line: str) -> list[str]:
        if line.strip() == "M112":
            self._shut_down("Shutdown due to M112 command")
        return [line]

    def execute(self, line: str) -> Iterator[None]:
        command, _, rest = line.partition(";")[0].strip().partition(" ")
        command, ok = command.upper(), "ok"
        try:
            if self._trouble and (command == "STATUS" or command not in _ALWAYS):
                raise _Refused(self._trouble)
            if command == "M115":
                ok += " FIRMWARE_NAME:Klipper FIRMWARE_VERSION:v0.13.0"
            elif command in ("G28", "M400"):
                for axis in "XYZ" * (command == "G28"):
                    self._home(axis, rest)
                yield from self.sync()
                self._resting = True
            elif command not in _IGNORED and not self._act(command, rest, line):
                self.output += f'// Unknown command:"{command}"\n'
        except _Refused as refusal:
            self.output += f"!! {refusal}\n"
        self.output += f"{ok}\n"

    def _act(self, command: str, rest: str, line: str) -> bool:
        values = {letter: float(number) for letter, number in WORD.findall(rest)}
        named = dict(word.partition("=")[::2] for word in rest.split())
        if command in ("G0", "G1"):
            self._move(values)
        elif command == "G4":
            self._queue(values.get("P", 0) / 1000)
        elif command == "SET_PIN":
            outputs: dict[str, Callable[[bool], None]] = {"feeder": self.run_feeder}
            for number, name in enumerate(self._named("valve")):
                outputs[name] = partial(self.gantry.set_vacuum, nozzle=number)
            output = outputs[_one_of(named, "PIN", *outputs)]
            self._queue(partial(output, named.get("VALUE", "0") != "0"))
        elif command == "QUERY_BUTTON":
            name = _one_of(named, "BUTTON", *self._named("vacuum"))
            sealed = self.gantry.sealed(self._named("vacuum").index(name))
            self.output += f"// {name}: {'PRESSED' if sealed else 'RELEASED'}\n"
        elif command == "MANUAL_STEPPER":
            self._manual(_one_of(named, "STEPPER", *self._letters), named)
        elif command == "SET_IDLE_TIMEOUT":
            self.idle_timeout_s = float(named.get("TIMEOUT", self.idle_timeout_s))
            self.output += f"// idle_timeout: Timeout set to {self.idle_timeout_s:.2f} s\n"
        elif command == "FIRMWARE_RESTART":
            self._shut_down(_STARTING, "Disconnect")
            self._start(_STARTING)
        else:
            self.output += self._report(command, line)
            return command in ("M114", "PUZZLE_RANGES", *_ALWAYS)
        return True

    def _manual(self, stepper: str, named: dict[str, str]) -> None:
        lift = stepper != "nozzle"
        if "GCODE_AXIS" in named:
            if self._letters[stepper] and named["GCODE_AXIS"]:
                raise _Refused("Must unregister axis first")
            self._letters[stepper] = named["GCODE_AXIS"]
            if lift and named["GCODE_AXIS"]:
                fast = any(float(named.get(n, "inf")) > most for n, most in _LIFT_LIMITS.items())
                self.gantry.events["overdriven lifts"] += fast
            return
        if self._letters[stepper]:
            raise _Refused("Must unregister from gcode axis first")
        true = self._steppers()[stepper]
        if "SET_POSITION" in named:
            self._zeros[stepper] = true - float(named["SET_POSITION"])
        if named.get("STOP_ON_ENDSTOP") in ("home", "1"):
            if not lift:
                raise _Refused("No endstop for this manual stepper")
            top, end = self.zeros_mm[2], float(named["MOVE"])
            if end + self._zeros[stepper] < top:
                raise _Refused(f"No trigger on manual_stepper {stepper} after full movement")
            self.planner.home_lifts(stepper[-1].upper(), 0.0)
            self._zeros[stepper] = top - end

    def _steppers(self) -> dict[str, float]:
        """Return where each manual_stepper really is at the end of the queue."""
        return dict(zip(self._letters, self.coordinates(self.planner.target)[3:], strict=True))

    def _named(self, part: str) -> list[str]:
        return [part, *(f"{part}{number + 2}" for number in range(len(self.further)))]

    def _report(self, command: str, line: str) -> str:
        place, ends = self.coordinates(self.planner.target)[:3], self.gantry.travel_mm
        return {
            "M114": "X:{:.3f} Y:{:.3f} Z:{:.3f} E:0.000\n".format(*place),
            "ECHO": f"// {line}\n",
            "STATUS": "// Klipper state: Ready\n",
            "PUZZLE_RANGES": "// Min: X0.0 Y0.0 Z0.0 Max: X{:.1f} Y{:.1f} Z{:.1f}\n".format(*ends),
        }.get(command, "")

    def _start(self, trouble: str = "") -> None:
        self._trouble, self._ready_at = trouble, self.planner.clock() + _RESTART_S
        self._homed: set[str] = set()
        self._letters = dict.fromkeys(["nozzle", *(f"axis_{n.lower()}" for n in self.further)], "")
        self._resting, self.idle_timeout_s = True, _IDLE_S
        self._zeros = self._steppers()

    def _shut_down(self, cause: str, state: str = "Shutdown") -> None:
        self.planner.abort()
        self.outputs_off()
        self.motors_off()
        if not self._trouble or state != "Shutdown":
            self._trouble, self.output = cause, self.output + f"// Klipper state: {state}\n"

    def _home(self, axis: str, wanted: str) -> None:
        """One axis after another, at whatever height the nozzles are, and no manual_stepper."""
        if axis in wanted.upper() or not wanted:
            at, (x, y, _) = self.planner.target.position_mm, self.gantry.travel_mm
            ends = {"X": complex(-x, at.imag), "Y": complex(at.real, -y), "Z": at}
            self.planner.home(0.0 if axis == "Z" else None, ends[axis])
            self._homed.add(axis)

    def _move(self, values: dict[str, float]) -> None:
        start, steppers = self.coordinates(self.planner.target)[:3], self._steppers()
        end = list(map(values.get, "XYZ", start))
        for axis, old, new, far in zip("XYZ", start, end, self.gantry.travel_mm, strict=True):
            if new != old and (axis not in self._homed or not 0 <= new <= far):
                cause = "Move out of range" if axis in self._homed else "Must home axis first"
                raise _Refused("{}: {:.3f} {:.3f} {:.3f} [0.000]".format(cause, *end))
        for stepper, letter in self._letters.items():
            if letter in values:
                steppers[stepper] = values[letter] + self._zeros[stepper]
        self.speed_mm_s = values["F"] / 60 if "F" in values else self.speed_mm_s
        self._queue(0.0)
        self.planner.add(self.pose_at(*end, *steppers.values()), self.speed_mm_s)

    def _queue(self, step: float | Callable[[], None]) -> None:
        if self._resting:
            self.planner.add(_START_S)
        self._resting = False
        self.planner.add(step)


def _one_of(named: dict[str, str], key: str, *options: str) -> str:
    if (value := named.get(key, "")) not in options:
        raise _Refused(f"The value '{value}' is not valid for {key}")
    return value
