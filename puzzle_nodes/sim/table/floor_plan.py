"""How the simulated machine is built for a puzzle: its travel, and what lies where."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Points, signed_area
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.target import sheet_mm
from puzzle_nodes.sim.settings import TIPPED, SimSettings
from puzzle_nodes.sim.table.scatter import scatter
from puzzle_nodes.sim.table.tipping import tip_onto

TARGET_MM = -80 - 42j
STATION_MM = -265 - 45j
"""Where the feeder brings its pieces."""

_WINDOW_MM = -175 - 40j
_WINDOW_RADIUS_MM = 30.0
_MARGIN_MM = 15.0
_FIXTURES_MM = 320 + 90j
"""The corner at home that the target, the window and the station take."""

_TRAY_MM = 170.0
_LONG_MM, _CLEAR_OF_THE_MOTOR_MM = 65.0, 70.0
_SPARE_PIECES, _ELBOW_ROOM_MM = 6, 10.0


@dataclass(frozen=True)
class FloorPlan:
    """The table ends at (0, 0), which is home."""

    travel_mm: complex
    window_mm: complex
    """Where the upward camera looks through the table."""
    poses: list[Pose]
    """Of all the pieces, or of none if they are to be brought."""
    on_top: int = 0
    """So many of the last ones lie on others."""


def camera_y_for(longest_mm: float) -> dict[str, float]:
    """Return the setting that moves the head camera away from the motor, for long pieces."""
    return {"camera_y_mm": _CLEAR_OF_THE_MOTOR_MM} if longest_mm > _LONG_MM else {}


def plan_floor(
    outlines_mm: Sequence[Points], settings: SimSettings, rng: np.random.Generator
) -> FloorPlan:
    """Scattered pieces go on the left. The upward camera is between them and the bare table."""
    radius = max(float(np.abs(outline).max()) for outline in outlines_mm)
    # There is room for any puzzle up to three times as long as wide, with some to spare.
    side, spare = math.sqrt(sum(map(signed_area, outlines_mm))), 2 * (radius + _MARGIN_MM)
    site = complex(1.1 * side + spare, 1.75 * side + spare + _FIXTURES_MM.imag)
    fixed = complex(settings.up_camera_x_mm, settings.up_camera_y_mm)
    if fixed and not (settings.travel_x_mm and settings.travel_y_mm):
        raise BadInput("a simulated upward camera with a place needs travel_x_mm and travel_y_mm")
    if settings.supply != "spread":
        wanted = complex(max(site.real + _TRAY_MM, _FIXTURES_MM.real), site.imag)
        return FloorPlan(_travel(wanted, settings), fixed or _WINDOW_MM, [])

    length = math.sqrt(len(outlines_mm) * settings.table_per_piece_mm2) + 2 * radius
    height = settings.travel_y_mm - 2 * _MARGIN_MM if settings.travel_y_mm else length
    height = max(height, 4 * radius)
    endless = Box(0j, complex(math.inf, height))
    window = complex(length**2 / height - _WINDOW_RADIUS_MM, height / 2)
    if fixed:
        window = fixed + complex(settings.travel_x_mm, settings.travel_y_mm) - _MARGIN_MM * (1 + 1j)
    hole = Box(window, window).grown(_WINDOW_RADIUS_MM)
    count, tipped = len(outlines_mm), settings.scatter == TIPPED
    touching, on_top = (
        round(tipped * share * count / 2)
        for share in (settings.touching_share, settings.overlapping_share)
    )
    apart = count - touching - on_top
    area_mm2 = settings.table_per_piece_mm2 * count / apart
    poses = scatter(outlines_mm[:apart], area_mm2, endless, rng, [hole])
    poses += tip_onto(outlines_mm, poses, [False] * touching + [True] * on_top, endless, hole, rng)
    ends = [pose.position.real + radius for pose in poses] + [hole.high.real] * (not fixed)
    width = max(ends) + _MARGIN_MM
    least = width + _MARGIN_MM - sheet_mm(TARGET_MM).low.real
    depth = max(height + 2 * _MARGIN_MM, site.imag)
    # Pieces that are parted or gathered need room to be turned in, besides that of the puzzle.
    moved = tipped * (count * settings.face_down_share + 2 * (touching + on_top) + _SPARE_PIECES)
    cell = 2 * radius + _ELBOW_ROOM_MM
    columns = math.ceil(moved / max(1, (depth - _FIXTURES_MM.imag) // cell))
    wanted = complex(max(least, width + (columns + tipped) * cell + site.real), depth)
    travel = _travel(wanted, settings)
    if travel.real < least:
        raise BadInput(
            f"{len(outlines_mm):,} pieces cannot be spread on {travel.real:.0f} x "
            f"{travel.imag:.0f} mm of travel; supply them in batches"
        )
    corner = Pose(_MARGIN_MM * (1 + 1j) - travel)
    return FloorPlan(travel, corner.apply(window), [corner @ pose for pose in poses], on_top)


def _travel(wanted: complex, settings: SimSettings) -> complex:
    x, y = settings.travel_x_mm, settings.travel_y_mm
    if 0 < x < _FIXTURES_MM.real or 0 < y < 2 * _FIXTURES_MM.imag:
        raise BadInput(
            f"the simulated machine has at least {_FIXTURES_MM.real:.0f} x "
            f"{2 * _FIXTURES_MM.imag:.0f} mm of travel, not {x:g} x {y:g}"
        )
    return complex(x or math.ceil(wanted.real), y or math.ceil(wanted.imag))
