"""How the firmwares differ, apart from the line protocols of their links."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.machine.gcode.grbl import GrblLink
from puzzle_nodes.machine.gcode.klipper import KlipperLink
from puzzle_nodes.machine.gcode.lines import Link
from puzzle_nodes.machine.gcode.marlin import MarlinLink

_SHORTEST_DWELL_S = 0.01

_PRINTER_SPEED_MM_S = 500.0
"""A printer has no rapids. The firmware's own limits hold this back."""


@dataclass(frozen=True)
class Dialect:
    link: Callable[[ByteStream], Link]
    words: Mapping[str, str]
    """What each text setting is if it is left empty."""
    further_words: Mapping[str, Sequence[str]]
    """The same for the second, third and fourth nozzle."""
    wait: Callable[[float], list[str]]
    """Lines whose last `ok` comes when all motion, and then so many seconds, are over."""
    end: str
    """The last line of a program."""
    modes: tuple[str, ...] = ()
    """Sent after homing."""
    move_prefix: str = ""
    speed_mm_s: float = 0.0
    fan_delay_s: float = 0.0
    """How long after its `ok` a fan output may switch."""
    holds_moves: bool = False
    """Whether a pause takes effect in mid-move."""
    boots_locked: bool = False
    """Whether it refuses G-code until it is homed."""
    reset: bytes = b""
    """What resets the controller from the serial line, if anything does."""
    outlasting_reset: tuple[str, ...] = ()
    """The commands whose outputs stay on through that, while it is locked until it is homed."""


_GRBL = Dialect(
    GrblLink,
    {
        "home": "$H",
        "valve_on": "M8",
        "valve_off": "M9",
        "sensor": "P",
        "feeder_on": "M64 P0",
        "feeder_off": "M65 P0",
        "space": "negative",
    },
    {
        "valve_on": [f"M64 P{output}" for output in (1, 2, 3)],
        "valve_off": [f"M65 P{output}" for output in (1, 2, 3)],
        "sensor": ["L", "T", "A"],
    },
    wait=lambda seconds: [f"G4 P{max(seconds, _SHORTEST_DWELL_S):.3f}"],
    end="M2",
    move_prefix="G53 ",
    holds_moves=True,
    boots_locked=True,
    reset=b"\x18",
    outlasting_reset=("M62", "M64"),
)

_MARLIN = Dialect(
    MarlinLink,
    {
        "home": "G28",
        "valve_on": "M106 S255",
        "valve_off": "M107",
        "sensor": "z_probe",
        "feeder_on": "M106 P1 S255",
        "feeder_off": "M107 P1",
        "space": "positive",
    },
    {
        "valve_on": [f"M106 P{fan} S255" for fan in (2, 3, 4)],
        "valve_off": [f"M107 P{fan}" for fan in (2, 3, 4)],
        "sensor": ["x_max", "y_max", "z_min"],
    },
    wait=lambda seconds: ["M400", *[f"G4 P{seconds * 1000:.0f}"] * bool(seconds)],
    end="M400",
    # Motors would be released after two minutes at rest, and a print may have left an override.
    modes=("M84 S0", "M220 S100"),
    speed_mm_s=_PRINTER_SPEED_MM_S,
    fan_delay_s=0.1,
)

_KLIPPER = Dialect(
    KlipperLink,
    {
        # G28 alone would home X and Y first, and drag a lowered nozzle through the pieces.
        "home": "G28 Z\nG28 X Y",
        "valve_on": "SET_PIN PIN=valve VALUE=1",
        "valve_off": "SET_PIN PIN=valve VALUE=0",
        "sensor": "vacuum",
        "feeder_on": "SET_PIN PIN=feeder VALUE=1",
        "feeder_off": "SET_PIN PIN=feeder VALUE=0",
        "space": "positive",
    },
    {
        "valve_on": [f"SET_PIN PIN=valve{number} VALUE=1" for number in (2, 3, 4)],
        "valve_off": [f"SET_PIN PIN=valve{number} VALUE=0" for number in (2, 3, 4)],
        "sensor": [f"vacuum{number}" for number in (2, 3, 4)],
    },
    # Its dwell is queued like a move, so the wait comes after it.
    wait=lambda seconds: [*[f"G4 P{seconds * 1000:.0f}"] * bool(seconds), "M400"],
    end="M400",
    # Its timeout of ten minutes cannot be turned off, so it is set to a year.
    modes=("SET_IDLE_TIMEOUT TIMEOUT=31536000", "M220 S100"),
    speed_mm_s=_PRINTER_SPEED_MM_S,
    reset=b"\nFIRMWARE_RESTART\n",
)

_FLUIDNC = replace(
    _GRBL, further_words={**_GRBL.further_words, "sensor": ["0", "1", "2"]}, outlasting_reset=()
)

BY_NAME = {"grblhal": _GRBL, "fluidnc": _FLUIDNC, "marlin": _MARLIN, "klipper": _KLIPPER}
