"""Where the head may go, from what the controller tells and what the settings say."""

from collections.abc import Mapping
from dataclasses import dataclass

from puzzle_nodes.machine.gcode.lines import Span
from puzzle_nodes.machine.gcode.settings import ArmSettings
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.pose import Box

_LEAST_OF_USE_MM = {"x": 100.0, "y": 100.0, "z": 6.0}
"""No job can have run on less of an axis."""


@dataclass(frozen=True)
class Travel:
    """Poses count from the top end of each axis, so they are negative on any controller."""

    origin_mm: tuple[float, ...]
    """The controller's X, Y and Z at that corner."""
    reach: Box
    lowest_z_mm: float
    safe_z_mm: float

    def __str__(self) -> str:
        low = self.reach.low.real, self.reach.low.imag, self.lowest_z_mm
        high = self.reach.high.real, self.reach.high.imag, self.safe_z_mm
        return ", ".join(
            f"{axis} from {a:g} to {b:g} (the controller's {a + origin:g} to {b + origin:g})"
            for axis, a, b, origin in zip("XYZ", low, high, self.origin_mm, strict=True)
        )


def plan_travel(settings: ArmSettings, told: Mapping[str, Span]) -> Travel:
    margins = settings.travel_margin_mm, settings.travel_margin_mm, 0.0
    origin, low, high = zip(
        *(
            _axis(settings, axis, told.get(letter), margin)
            for axis, letter, margin in zip("xyz", settings.axes, margins, strict=False)
        ),
        strict=True,
    )
    if (safe_z_mm := min(settings.safe_z_mm, high[2])) <= low[2]:
        raise MachineFault(f"safe_z_mm must be above {low[2]:g}, where Z ends")
    return Travel(origin, Box(complex(*low[:2]), complex(*high[:2])), low[2], safe_z_mm)


def _axis(
    settings: ArmSettings, axis: str, told: Span | None, margin: float
) -> tuple[float, float, float]:
    """Return the controller's coordinate of pose zero, and the least and the greatest pose."""
    (low, high), limit = settings.range_mm(axis), getattr(settings, f"limit_{axis}_mm")
    positive, origin = settings.word("space") == "positive", high
    if told and not told.homes:
        end = told.travel * positive
        told = Span(end - told.travel, end, told.travel) if low == high else None
    if low == high and told:
        # Places count from the round figure that `space` gives, if the axis runs there at all.
        low, high, origin = told.low, told.high, told.travel * positive
        if min(high, origin) - max(low, origin - told.travel) < _LEAST_OF_USE_MM[axis]:
            origin = high
    elif low == high and limit:
        origin = high = limit * positive
        low = high - limit
    elif low == high:
        raise MachineFault(
            f"the controller does not tell its range of {axis.upper()}; "
            f"set min_{axis}_mm and max_{axis}_mm"
        )
    wanted = max(low, origin - limit if limit else low) + margin, min(high, origin) - margin
    low, high = wanted
    if told:
        low, high = max(low, told.low + told.kept[0]), min(high, told.high - told.kept[1])
    if high - low <= max(0.0, wanted[1] - wanted[0]) / 2:
        own = f", and the controller's {told.low:g} to {told.high:g}" if told else ""
        raise MachineFault(
            f"the settings have {axis.upper()} run from {wanted[0]:g} to {wanted[1]:g}{own}; check "
            f"min_{axis}_mm, max_{axis}_mm and limit_{axis}_mm"
        )
    return origin, low - origin, high - origin
