"""The G-code of a gantry with X, Y and nozzles that each lift, turn and have a valve."""

import math
from collections.abc import Sequence

from puzzle_nodes.machine.gcode.klipper import stepper_of, unregistered
from puzzle_nodes.machine.gcode.settings import ArmSettings
from puzzle_nodes.machine.gcode.travel import Travel
from puzzle_nodes.model.errors import OutOfReach
from puzzle_nodes.model.robot.head import HeadPose

_RAMP_S = 0.1
_LONGEST_EXTRUSION = 190.0
"""As it comes, Marlin drops one of more than 200."""


class Gcode:
    def __init__(self, settings: ArmSettings, travel: Travel) -> None:
        self._settings, self._dialect, self.travel = settings, settings.firmware, travel
        self.speed_mm_s = settings.speed_mm_s or self._dialect.speed_mm_s
        self.nozzles = list(map(settings.of_nozzle, range(settings.nozzles)))

    @property
    def holds_through_reset(self) -> bool:
        """Whether a valve is on an output that a reset of the controller leaves on."""
        lines = (line for nozzle in self.nozzles for line in nozzle.lines("valve_on"))
        return any(line.upper().startswith(self._dialect.outlasting_reset) for line in lines)

    def preamble(self) -> list[str]:
        lines = ["G21", "G90", *self._dialect.modes, *self._turning()]
        return [*lines, *self._further_steppers(), *self._settings.lines("setup")]

    def unregistering(self) -> list[str]:
        """Return what has to come before homing: Klipper homes no stepper that is an axis."""
        lifts = self._settings.further_lifts * (self._settings.dialect == "klipper")
        return [unregistered(stepper_of(letter)) for letter in lifts]

    def _turning(self) -> list[str]:
        """Return what makes the nozzle's motor follow its letter."""
        settings, letter = self._settings, self._settings.axes[3]
        if letter == "E":
            return ["M302 P1"] * (settings.dialect == "marlin") + ["M82"]
        if settings.dialect != "klipper":
            return []
        return _registered(settings.turn_stepper, letter, settings.turn_speed_deg_s)

    def _further_steppers(self) -> list[str]:
        settings, speeds = self._settings, dict[str, float]()
        for nozzle in self.nozzles * (settings.dialect == "klipper"):
            speeds[nozzle.axes[2]] = settings.lift_speed_mm_s
            speeds[nozzle.axes[3]] = settings.turn_speed_deg_s
        return [
            line
            for letter, speed in speeds.items()
            if letter not in settings.axes
            for line in _registered(stepper_of(letter), letter, speed)
        ]

    def checked(self, pose: HeadPose) -> HeadPose:
        """Return a pose with Z0 as the safe height. Raises `OutOfReach`.

        Marlin would clip such a move in silence, and grblHAL would drop the piece.
        """
        travel, at, degrees = self.travel, pose.position_mm, math.degrees(pose.angle)
        # A sum may overshoot an end. Adding zero takes the sign off a negative zero.
        z_mm = round(pose.z_mm, 9) + 0.0 if pose.z_mm else travel.safe_z_mm
        limit = self._settings.limit_turn_deg
        if not 0 <= pose.nozzle < len(self.nozzles):
            raise OutOfReach(f"the machine has no nozzle {pose.nozzle + 1}")
        lowest = 2 * travel.safe_z_mm if self._settings.on_see_saw(pose.nozzle) else -math.inf
        lowest = max(lowest, travel.lowest_z_mm)
        if not (travel.reach.contains(at) and lowest <= z_mm <= travel.safe_z_mm):
            raise OutOfReach(
                f"X{at.real:.2f} Y{at.imag:.2f} Z{z_mm:.2f} is outside the machine's travel, "
                f"which is {travel}"
            )
        if not math.isfinite(degrees) or 0 < limit < round(abs(degrees), 3):
            raise OutOfReach(f"A{degrees:.0f} is beyond the hose's limit of {limit:g} degrees")
        return HeadPose(at, z_mm, pose.angle, pose.nozzle)

    def coordinates(self, pose: HeadPose) -> dict[str, float]:
        """Return the controller's coordinates for a pose, by its letters."""
        x, y, z = self.travel.origin_mm
        at = pose.position_mm + complex(x, y)
        see_saw = self._settings.on_see_saw(pose.nozzle)
        z += 2 * self.travel.safe_z_mm - pose.z_mm if see_saw else pose.z_mm
        values = at.real, at.imag, z, math.degrees(pose.angle)
        return dict(zip(self.nozzles[pose.nozzle].axes, values, strict=True))

    def in_parts(self, start: dict[str, float], end: dict[str, float]) -> list[dict[str, float]]:
        """Return the stops of a straight move. There are several only if it turns E far."""
        start = {letter: start.get(letter, at) for letter, at in end.items()}
        parts = math.ceil(abs(end.get("E", 0) - start.get("E", 0)) / _LONGEST_EXTRUSION)
        shares = (part / parts for part in range(1, parts))
        return [*({n: at + (end[n] - at) * k for n, at in start.items()} for k in shares), end]

    def move(self, coordinates: dict[str, float]) -> str:
        words = " ".join(f"{letter}{value:.3f}" for letter, value in coordinates.items())
        motion = f"G1 {words} F{self.speed_mm_s * 60:.0f}" if self.speed_mm_s else f"G0 {words}"
        return self._dialect.move_prefix + motion

    def valve(self, on: bool, nozzle: int) -> list[str]:
        lines = self.nozzles[nozzle].lines("valve_on" if on else "valve_off")
        return self._switch(lines, self._settings.valve_s)

    def feeder(self, on: bool) -> list[str]:
        lines = self._settings.lines("feeder_on" if on else "feeder_off")
        return self._switch(lines, self._settings.feed_s * on)

    def _switch(self, lines: list[str], seconds: float) -> list[str]:
        """Return a command's lines, and a wait of this long from when its output has changed."""
        fan = any(line.upper().startswith(("M106", "M107")) for line in lines)
        return [*lines, *self._dialect.wait(seconds + self._dialect.fan_delay_s * fan)]

    def program(self, steps: Sequence[HeadPose | bool]) -> str:
        """Return a file of these moves and switchings, for a machine that is homed.

        A switching is of the valve of the nozzle that moved last.
        """
        closing = [line for each in self.nozzles for line in each.lines("valve_off")]
        lines = self.preamble() + closing + ["G92 E0"] * ("E" in self._settings.axes)
        last: dict[str, float] = {}
        nozzle = 0
        for step in steps:
            if isinstance(step, bool):
                lines += [*self._dialect.wait(0), *self.valve(step, nozzle)]
            else:
                end = self.coordinates(self.checked(step))
                lines += map(self.move, self.in_parts(last, end))
                last, nozzle = last | end, step.nozzle
        return "\n".join([*lines, self._dialect.end, ""])


def _registered(stepper: str, letter: str, speed: float) -> list[str]:
    """Unless it is told, Klipper puts no limit on such an axis."""
    line = unregistered(stepper)
    return [line, f"{line}{letter} LIMIT_VELOCITY={speed:g} LIMIT_ACCEL={speed / _RAMP_S:g}"]
