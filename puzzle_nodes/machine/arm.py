"""A gantry with X, Y, Z, a rotary nozzle on A and a vacuum valve on M8, driven by G-code.

A vacuum sensor is wired to the probe input, and a feeder to digital output 0.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from puzzle_nodes.machine.grbl import GrblLink
from puzzle_nodes.model.errors import MachineFault, OutOfReach
from puzzle_nodes.model.head import HeadPose
from puzzle_nodes.model.pose import Box
from puzzle_nodes.model.settings import Settings, setting

_TRAVEL_SETTINGS = (130, 131, 132, 133)
"""The controller's own record of how far X, Y, Z and A go."""


@dataclass(frozen=True)
class ArmSettings(Settings):
    travel_margin_mm: float = setting(2.0, "Distance kept from the ends of X and Y", (0, 100))
    valve_s: float = setting(0.15, "Time for the vacuum to build up or to vent", (0, 4))
    feed_s: float = setting(0.5, "Time for which the feeder runs to bring a piece", (0, 4))


class GcodeArm:
    """Works in machine coordinates, which run from minus the travel up to zero."""

    def __init__(self, link: GrblLink, settings: ArmSettings) -> None:
        self._link, self._settings = link, settings
        self._reach: Box | None = None
        self._lowest_mm = 0.0

    def home(self) -> Box:
        self._reach = None
        self._link.connect()
        known = self._link.settings()
        if not all(number in known for number in _TRAVEL_SETTINGS):
            raise MachineFault(
                "the controller has no A axis for the nozzle; it needs grblHAL built with 4 axes"
            )
        x, y, z, _ = (abs(known[number]) for number in _TRAVEL_SETTINGS)
        for line in ("$H", "G21 G90", "M9"):
            self._link.send(line)
        self._lowest_mm = -z
        self._reach = Box(complex(-x, -y), 0j).grown(-self._settings.travel_margin_mm)
        return self._reach

    def move(self, path: Sequence[HeadPose], settle_s: float = 0.0) -> None:
        with self._homed() as reach:
            for pose in path:
                inside = reach.contains(pose.position_mm) and self._lowest_mm <= pose.z_mm <= 0
                if not inside or not math.isfinite(pose.angle):
                    raise OutOfReach(f"{_words(pose)} is outside the machine's travel")
            for pose in path:
                self._link.send(f"G53 G0 {_words(pose)}")
            self._link.wait(settle_s)

    def grip(self) -> None:
        self._switch("M8")

    def release(self) -> None:
        self._switch("M9")

    def sealed(self) -> bool:
        with self._homed():
            return "P" in self._link.status().get("Pn", "")

    def feed(self) -> None:
        with self._homed():
            self._link.send("M64 P0")
            self._link.wait(self._settings.feed_s)
            self._link.send("M65 P0")

    def _switch(self, command: str) -> None:
        with self._homed():
            self._link.send(command)
            self._link.wait(self._settings.valve_s)

    @contextmanager
    def _homed(self) -> Iterator[Box]:
        """Refuse to act before homing, and again after any fault: the position is in doubt."""
        if self._reach is None:
            raise MachineFault("the machine must be homed first")
        try:
            yield self._reach
        except MachineFault:
            self._reach = None
            raise


def _words(pose: HeadPose) -> str:
    x, y = pose.position_mm.real, pose.position_mm.imag
    return f"X{x:.3f} Y{y:.3f} Z{pose.z_mm:.3f} A{math.degrees(pose.angle):.3f}"
