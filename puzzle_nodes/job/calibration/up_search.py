"""Find the upward camera, by carrying the first nozzle's tip about until the camera sees it."""

import cmath
import math
from dataclasses import replace

import numpy as np

from puzzle_nodes.job.calibration.mounting import check_picture
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.robot.measuring import Ask, Query

_SURE_FIELD = 0.8
"""The share of its configured field that a camera sees, if focal_px is right to a fifth."""

_STEP_MM = 3.0


def find_up_camera(rig: Rig, progress: Progress) -> None:
    """Correct its place to about a millimetre. The search begins at the configured one."""
    configured, stops = rig.up, _stops(rig)
    for done, stop in enumerate(stops):
        if done:
            progress("Looking for the upward camera", done, len(stops))
        tips, axis = tips_seen(rig, stop), rig.table_from_axis.position
        for tip in tips:
            if (middle := _middle(rig, axis, tip)) is not None:
                view = configured.view.shifted(_leftmost(rig, middle) - configured.aim_mm)
                rig.adopt(replace(rig.calibration, up=replace(configured, view=view)))
                return
    raise MachineFault(
        "the upward camera does not see the nozzle anywhere in the travel; check its light, its "
        "focus and its focal_px, and that nothing lies on it or hangs on the nozzle"
    )


def tips_seen(rig: Rig, axis: complex, angle: float = 0.0, nozzle: int = 0) -> list[complex]:
    """Show a tip at the height of a held piece's underside. Its neighbours may be in view too."""
    up, settings = rig.up, rig.settings
    z_mm = rig.travel_z_mm(nozzle) - rig.calibration.thickness_mm
    rig.go(axis, angle, nozzle, z_mm, settings.settle_s)
    area = Box(up.aim_mm - up.field_mm, up.aim_mm + up.field_mm)
    found = rig.look_up(Query(Ask.DOTS, area, reach_mm=settings.nozzle_radius_mm))
    return [complex(each.points[0]) for each in found]


def _stops(rig: Rig) -> list[complex]:
    """Return a square spiral over the travel, from one of whose stops the tip is seen whole."""
    start, reach = rig.up.aim_mm, rig.reach
    step = _SURE_FIELD * rig.up.field_mm - 2 * rig.settings.nozzle_radius_mm * (1 + 1j)
    step = complex(max(step.real, _STEP_MM), max(step.imag, _STEP_MM))
    low, high = reach.low - start, reach.high - start
    cells = [
        complex(x, y)
        for x in range(round(low.real / step.real), round(high.real / step.real) + 1)
        for y in range(round(low.imag / step.imag), round(high.imag / step.imag) + 1)
    ]
    cells.sort(key=lambda cell: (max(abs(cell.real), abs(cell.imag)), cmath.phase(cell)))
    return [start + complex(cell.real * step.real, cell.imag * step.imag) for cell in cells]


def _middle(rig: Rig, axis: complex, tip: complex) -> complex | None:
    """Return where the head has this mark in the picture's middle, if it moves with the head."""
    x_step, y_step = (_followed(rig, axis, tip, way) for way in (1, 1j))
    if x_step is None or y_step is None:
        return None
    # Calibration copes with a camera that is well off square, so that is blamed only if it fails.
    check_picture(x_step, y_step, upward=True, most_yaw=math.pi / 4)
    way = rig.up.aim_mm - tip
    steps = [[x_step.real, y_step.real], [x_step.imag, y_step.imag]]
    return axis + complex(*np.linalg.solve(steps, [way.real, way.imag]))


def _followed(rig: Rig, axis: complex, tip: complex, way: complex) -> complex | None:
    """Return how a mark goes for a millimetre this way. One side may be out of view or of reach."""
    for step_mm in (_STEP_MM, -_STEP_MM):
        if rig.reach.contains(aside := axis + step_mm * way):
            for seen in tips_seen(rig, aside):
                if 0.5 < abs(seen - tip) / _STEP_MM < 2:
                    return (seen - tip) / step_mm
    return None


def _leftmost(rig: Rig, middle: complex) -> complex:
    """The tip that was found may be a further nozzle's. Then another stands a pitch to its left."""
    pitch_mm = rig.settings.nozzle_pitch_mm
    for _ in range(rig.arm.nozzles - 1):
        tips = tips_seen(rig, middle + pitch_mm) if rig.reach.contains(middle + pitch_mm) else []
        if not (ways := [rig.up.aim_mm - t for t in tips if abs(rig.up.aim_mm - t) < pitch_mm / 3]):
            break
        middle += pitch_mm + ways[0]
    return middle
