"""A machine, described by what it has."""

import re
from dataclasses import dataclass, replace

from puzzle_nodes.machine.gcode.dialects import BY_NAME, Dialect
from puzzle_nodes.model.errors import BadInput, naming
from puzzle_nodes.model.robot.head import DIALECTS, MOST_NOZZLES
from puzzle_nodes.model.robot.settings import Settings, setting

_COMMANDS = "home", "setup", "valve_on", "valve_off", "feeder_on", "feeder_off", "sensor_query"
_PER_NOZZLE = "valve_on", "valve_off", "sensor", "sensor_query", "open_reading", "sealed_reading"
_SEE_SAW = "-"
_PLACES, _READINGS = (-1e4, 1e4), (-1e12, 1e12)


@dataclass(frozen=True)
class ArmSettings(Settings):
    travel_margin_mm: float = setting(2.0, "Distance kept from the ends of X and Y", (0, 100))
    valve_s: float = setting(0.15, "Time for the vacuum to build up or to vent", (0, 4))
    feed_s: float = setting(0.5, "Time for which the feeder runs to bring a piece", (0, 4))
    dialect: str = setting(DIALECTS[0], "The controller's firmware", choices=DIALECTS)
    min_x_mm: float = setting(0.0, "The controller's least X; with max_x_mm, 0 to ask it", _PLACES)
    max_x_mm: float = setting(0.0, "Its greatest X", _PLACES)
    min_y_mm: float = setting(0.0, "Its least Y; with max_y_mm, 0 to ask it", _PLACES)
    max_y_mm: float = setting(0.0, "Its greatest Y", _PLACES)
    min_z_mm: float = setting(0.0, "Its least Z; with max_z_mm, 0 to ask it", _PLACES)
    max_z_mm: float = setting(0.0, "Its greatest Z", _PLACES)
    safe_z_mm: float = setting(0.0, "The highest Z that is safe, from the top", (-1000, 0))
    limit_x_mm: float = setting(0.0, "How much of X to use, from its top; 0 for all", (0, 1e4))
    limit_y_mm: float = setting(0.0, "How much of Y to use, from its top; 0 for all", (0, 1e4))
    limit_z_mm: float = setting(0.0, "How much of Z to use, from its top; 0 for all", (0, 1e3))
    limit_turn_deg: float = setting(180.0, "How far the hose may twist; 0 for no limit", (0, 1e4))
    space: str = setting(
        "usual",
        "The sign of an axis whose range is known only from its limit",
        choices=("usual", "negative", "positive"),
    )
    axes: str = setting("XYZA", "The controller's letters for X, Y, Z and the nozzle's turn")
    speed_mm_s: float = setting(0.0, "Speed of all moves; 0 for rapids", (0, 1e4))
    turn_stepper: str = setting("nozzle", "On Klipper, the manual_stepper that turns the nozzle")
    turn_speed_deg_s: float = setting(360.0, "On Klipper, its top speed", (1, 1e4))
    lift_speed_mm_s: float = setting(50.0, "On Klipper, that of the further lifts", (1, 1e4))
    home: str = setting("", "Lines that home the machine, if not the dialect's")
    setup: str = setting("", "Lines to send after homing, such as for lights")
    valve_on: str = setting("", "Lines that switch the vacuum on, if not the dialect's")
    valve_off: str = setting("", "Lines that switch it off, if not the dialect's")
    feeder_on: str = setting("", "Lines that start the feeder, if not the dialect's")
    feeder_off: str = setting("", "Lines that stop it, if not the dialect's")
    sensor: str = setting("", "The input of a vacuum switch, if not the dialect's")
    sensor_query: str = setting("", "Lines that read a pressure sensor, in place of a switch")
    sensor_reply: str = setting(
        r"(-?\d+\.?\d*)", "A regular expression whose groups, joined, are its reading"
    )
    sensor_hex: bool = setting(False, "That reading is hexadecimal, in two's complement")
    open_reading: float = setting(0.0, "What it reads with the nozzle open", _READINGS)
    sealed_reading: float = setting(1.0, "What it reads with a piece held", _READINGS)
    nozzles: int = setting(1, "How many nozzles the head has, in a row along X", (1, MOST_NOZZLES))
    axes_2: str = setting(
        "BA", "Letters for nozzle 2's lift and turn; -Z is the far end of a see-saw"
    )
    valve_on_2: str = setting("", "As valve_on, for nozzle 2")
    valve_off_2: str = setting("", "As valve_off, for nozzle 2")
    sensor_2: str = setting("", "As sensor, for nozzle 2")
    sensor_query_2: str = setting("", "As sensor_query, for nozzle 2")
    open_reading_2: float = setting(0.0, "As open_reading, for nozzle 2", _READINGS)
    sealed_reading_2: float = setting(1.0, "As sealed_reading, for nozzle 2", _READINGS)
    axes_3: str = setting("CA", "Letters for nozzle 3's lift and turn")
    valve_on_3: str = setting("", "As valve_on, for nozzle 3")
    valve_off_3: str = setting("", "As valve_off, for nozzle 3")
    sensor_3: str = setting("", "As sensor, for nozzle 3")
    sensor_query_3: str = setting("", "As sensor_query, for nozzle 3")
    open_reading_3: float = setting(0.0, "As open_reading, for nozzle 3", _READINGS)
    sealed_reading_3: float = setting(1.0, "As sealed_reading, for nozzle 3", _READINGS)
    axes_4: str = setting("UA", "Letters for nozzle 4's lift and turn")
    valve_on_4: str = setting("", "As valve_on, for nozzle 4")
    valve_off_4: str = setting("", "As valve_off, for nozzle 4")
    sensor_4: str = setting("", "As sensor, for nozzle 4")
    sensor_query_4: str = setting("", "As sensor_query, for nozzle 4")
    open_reading_4: float = setting(0.0, "As open_reading, for nozzle 4", _READINGS)
    sealed_reading_4: float = setting(1.0, "As sealed_reading, for nozzle 4", _READINGS)

    def __post_init__(self) -> None:
        super().__post_init__()
        letters = set(self.axes)
        if len(self.axes) != 4 or len(letters) != 4 or letters - set("XYZABCUVWE"):
            raise BadInput(f"axes must be four different capitals, such as XYZA, not {self.axes!r}")
        for name in (*_COMMANDS, "sensor", "turn_stepper"):
            for line in self.lines(name) if name in _COMMANDS else [getattr(self, name)]:
                # Those three act at once on some controllers, wherever they stand.
                if not (line.isascii() and line.isprintable()) or set(line) & set("?!~"):
                    raise BadInput(f"{name} must be plain G-code, not {line!r}")
        for axis in "xyz":
            low, high = self.range_mm(axis)
            if low >= high and (low or high):
                raise BadInput(f"min_{axis}_mm must be less than max_{axis}_mm")
        if 0 < self.limit_turn_deg < 180:
            raise BadInput("limit_turn_deg must be 0, or 180 or more: a piece may need a half turn")
        try:
            if not re.compile(self.sensor_reply).groups:
                raise re.error("it has no group in parentheses")
        except re.error as error:
            raise BadInput(f"sensor_reply must be a regular expression: {error}") from error
        if self.open_reading == self.sealed_reading:
            raise BadInput("open_reading and sealed_reading must differ")
        lifts = set()
        for nozzle in range(self.nozzles * (self.nozzles > 1)):
            with naming(f"nozzle {nozzle + 1}"):
                lift = self.of_nozzle(nozzle).axes[2], self.on_see_saw(nozzle)
                if lift in lifts:
                    raise BadInput(f"an earlier nozzle is lifted by {lift[0]} too")
            lifts.add(lift)
        if any(map(self.on_see_saw, range(self.nozzles))) and not self.safe_z_mm:
            raise BadInput("a see-saw needs safe_z_mm, which is where its nozzles are level")

    def of_nozzle(self, nozzle: int) -> "ArmSettings":
        """Return the settings of a machine that had only this nozzle."""
        if not nozzle:
            return replace(self, nozzles=1)
        own = {name: getattr(self, f"{name}_{nozzle + 1}") for name in _PER_NOZZLE}
        for name, words in self.firmware.further_words.items():
            own[name] = own[name].strip() or words[nozzle - 1]
        axes = self.axes[:2] + getattr(self, f"axes_{nozzle + 1}").removeprefix(_SEE_SAW)
        return replace(self, nozzles=1, axes=axes, **own)

    def on_see_saw(self, nozzle: int) -> bool:
        """Return whether a nozzle goes down as its axis goes up."""
        return bool(nozzle and getattr(self, f"axes_{nozzle + 1}").startswith(_SEE_SAW))

    @property
    def further_lifts(self) -> str:
        """The letters of the lifts besides the first nozzle's."""
        letters = (self.of_nozzle(nozzle).axes[2] for nozzle in range(self.nozzles))
        return "".join(letter for letter in dict.fromkeys(letters) if letter != self.axes[2])

    @property
    def firmware(self) -> Dialect:
        return BY_NAME[self.dialect]

    def range_mm(self, axis: str) -> tuple[float, float]:
        return getattr(self, f"min_{axis}_mm"), getattr(self, f"max_{axis}_mm")

    def word(self, name: str) -> str:
        """Return a text setting, or what the dialect has for it."""
        own = str(getattr(self, name)).strip()
        return own if own not in ("", "usual") else self.firmware.words.get(name, "")

    def lines(self, name: str) -> list[str]:
        """Return a command's lines. Marlin answers no blank line, and no checksum in a comment."""
        lines = (line.partition(";")[0].strip() for line in self.word(name).split("\n"))
        return list(filter(None, lines))
