"""The G-code of a gantry with X, Y, Z, a rotary nozzle and a valve, in each firmware's words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from puzzle_nodes.model.errors import BadInput, OutOfReach
from puzzle_nodes.model.head import DIALECTS, HeadPose
from puzzle_nodes.model.pose import Box
from puzzle_nodes.model.settings import Settings, setting

_GRBL = {"home": "$H", "valve_on": "M8", "valve_off": "M9", "sensor": "P"}
_GRBL |= {"feeder_on": "M64 P0", "feeder_off": "M65 P0", "space": "negative"}
_MARLIN = {"home": "G28", "valve_on": "M106 S255", "valve_off": "M107", "sensor": "z_probe"}
_MARLIN |= {"feeder_on": "M106 P1 S255", "feeder_off": "M107 P1", "space": "positive"}
_MARLIN_SPEED_MM_S = 500.0
"""Marlin's G0 needs a speed. The firmware's own limits hold it back."""

_SHORTEST_DWELL_S = 0.01


@dataclass(frozen=True)
class ArmSettings(Settings):
    travel_margin_mm: float = setting(2.0, "Distance kept from the ends of X and Y", (0, 100))
    valve_s: float = setting(0.15, "Time for the vacuum to build up or to vent", (0, 4))
    feed_s: float = setting(0.5, "Time for which the feeder runs to bring a piece", (0, 4))
    dialect: str = setting(DIALECTS[0], "The controller's firmware", choices=DIALECTS)
    limit_x_mm: float = setting(0.0, "Travel of X; 0 to ask the controller", (0, 1e4))
    limit_y_mm: float = setting(0.0, "Travel of Y; 0 to ask the controller", (0, 1e4))
    limit_z_mm: float = setting(0.0, "Travel of Z; 0 to ask the controller", (0, 1e3))
    space: str = setting(
        "usual",
        "The sign of the controller's coordinates",
        choices=("usual", "negative", "positive"),
    )
    axes: str = setting("XYZA", "The controller's letters for X, Y, Z and the nozzle's turn")
    speed_mm_s: float = setting(0.0, "Speed of all moves; 0 for rapids", (0, 1e4))
    home: str = setting("", "The homing command, if not $H (Marlin: G28)")
    valve_on: str = setting("", "Switches the vacuum on, if not M8 (M106 S255)")
    valve_off: str = setting("", "Switches it off, if not M9 (M107)")
    feeder_on: str = setting("", "Starts the feeder, if not M64 P0 (M106 P1 S255)")
    feeder_off: str = setting("", "Stops it, if not M65 P0 (M107 P1)")
    sensor: str = setting("", "The vacuum sensor's input, if not P in Pn: (z_probe in M119)")

    def __post_init__(self) -> None:
        super().__post_init__()
        letters = set(self.axes)
        if len(self.axes) != 4 or len(letters) != 4 or letters - set("XYZABCUVWE"):
            raise BadInput(f"axes must be four different capitals, such as XYZA, not {self.axes!r}")
        for name in _GRBL:
            if not ((text := getattr(self, name)).isascii() and text.isprintable()) or set(
                text
            ) & set("?!~"):
                raise BadInput(f"{name} must be one line of plain G-code, not {text!r}")

    def word(self, name: str) -> str:
        """Return a text setting, or what the dialect has for it."""
        own = str(getattr(self, name))
        return (
            own
            if own not in ("", "usual")
            else (_MARLIN if self.dialect == "marlin" else _GRBL)[name]
        )


class Gcode:
    """Poses run from minus the travel up to zero, whichever way the controller counts."""

    def __init__(self, settings: ArmSettings, travel_mm: Sequence[float]) -> None:
        self._settings, self._marlin = settings, settings.dialect == "marlin"
        limits = settings.limit_x_mm, settings.limit_y_mm, settings.limit_z_mm
        x, y, self._depth_mm = (
            min(own or far, far) for own, far in zip(limits, travel_mm, strict=True)
        )
        self.reach = Box(complex(-x, -y), 0j).grown(-settings.travel_margin_mm)
        self._tops = travel_mm if settings.word("space") == "positive" else (0, 0, 0)
        self.speed_mm_s = settings.speed_mm_s or _MARLIN_SPEED_MM_S * self._marlin

    def preamble(self) -> list[str]:
        extruder = ["M302 P1", "M82", "G92 E0"] * ("E" in self._settings.axes)
        return ["G21", "G90", *extruder, self._settings.word("valve_off")]

    def coordinates(self, pose: HeadPose) -> dict[str, float]:
        """Return the controller's X, Y and Z for a pose, by its letters."""
        own = pose.position_mm.real, pose.position_mm.imag, pose.z_mm
        return dict(
            zip(self._settings.axes, map(sum, zip(own, self._tops, strict=True)), strict=False)
        )

    def move(self, pose: HeadPose) -> str:
        """Raises `OutOfReach`. Marlin would clip it in silence, and grblHAL drop the piece."""
        values = self.coordinates(pose) | {self._settings.axes[3]: math.degrees(pose.angle)}
        words = " ".join(f"{letter}{value:.3f}" for letter, value in values.items())
        inside = self.reach.contains(pose.position_mm) and -self._depth_mm <= pose.z_mm <= 0
        if not inside or not math.isfinite(pose.angle):
            raise OutOfReach(f"{words} is outside the machine's travel")
        motion = f"G1 {words} F{self.speed_mm_s * 60:.0f}" if self.speed_mm_s else f"G0 {words}"
        return motion if self._marlin else f"G53 {motion}"

    def wait(self, seconds: float) -> list[str]:
        """An `ok` only means that a move is queued, but that of these comes when all is over."""
        if self._marlin:
            return ["M400", *[f"G4 P{seconds * 1000:.0f}"] * bool(seconds)]
        return [f"G4 P{max(seconds, _SHORTEST_DWELL_S):.3f}"]

    def valve(self, on: bool) -> list[str]:
        settings = self._settings
        return [settings.word("valve_on" if on else "valve_off"), *self.wait(settings.valve_s)]

    def feed(self) -> list[str]:
        settings = self._settings
        return [
            settings.word("feeder_on"),
            *self.wait(settings.feed_s),
            settings.word("feeder_off"),
        ]

    def program(self, steps: Sequence[HeadPose | bool]) -> str:
        """Return a file of these moves and switchings of the valve, for a machine that is homed."""
        lines = self.preamble()
        for step in steps:
            lines += (
                [*self.wait(0), *self.valve(step)] if isinstance(step, bool) else [self.move(step)]
            )
        return "\n".join([*lines, "M400" if self._marlin else "M2", ""])
