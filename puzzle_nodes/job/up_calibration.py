"""Calibrate the upward camera on the first nozzle's tip, and the other nozzles with that camera."""

import math
from dataclasses import replace

import numpy as np

from puzzle_nodes.job.mounting import (
    WORST_RESIDUAL_MM,
    check_geometry,
    check_picture,
    check_residual,
    reversed_axis,
)
from puzzle_nodes.job.rig import Rig
from puzzle_nodes.machine.calibration import Nozzle, nozzle_name
from puzzle_nodes.machine.lens_fit import fit_up
from puzzle_nodes.model.camera import Mount
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.geometry import Floats, Points
from puzzle_nodes.model.measuring import Ask, Query
from puzzle_nodes.model.pose import Box
from puzzle_nodes.model.progress import Progress

SPOTS = [complex(x, y) / 2 for y in range(-2, 3) for x in range(-2, 3)[:: 1 - 2 * (y % 2)]]
"""Where in the picture the tip is shown, from -1 to 1 each way."""

_ANGLES = (-2.1, 0.0, 2.1, 0.0)
_HELD_OUT = 5
"""Every so-manyth tip is left out of a first fit, and checks it."""

_FEWEST_TIPS = 6
"""More than one row of `SPOTS`, which would show just one axis."""

_MOST_STRAY_MM = 6.0


def calibrate_up(rig: Rig, progress: Progress) -> None:
    up, middle = rig.up, rig.up.aim_mm
    half = up.field_mm / 2 - 2 * rig.settings.nozzle_radius_mm * (1 + 1j)
    poses, tips = [], []
    for done, spot in enumerate([0j, *SPOTS]):
        progress("Calibrating", done, len(SPOTS))
        axis = middle + complex(spot.real * half.real, spot.imag * half.imag)
        if (tip := _see_tip(rig, axis, _ANGLES[done % len(_ANGLES)], 0)) is not None:
            poses.append(rig.table_from_axis)
            tips.append(tip)
            middle += (axis - tip) * (done == 0)
    axes, angles = np.array([pose.position for pose in poses]), np.array([p.angle for p in poses])
    x_step, y_step = 1 + 0j, 1j
    if len(tips) >= _FEWEST_TIPS:
        terms = np.c_[axes.real, axes.imag, np.ones(len(axes))]
        x_step, y_step, _ = np.linalg.lstsq(terms, np.array(tips), rcond=None)[0].tolist()
    # This fit copes with a camera that is well off square, so that is blamed only if it fails.
    check_picture(x_step, y_step, upward=True, most_yaw=math.pi / 4)
    if len(tips) < len(SPOTS) * 2 / 3:
        raise _unseen(0, middle)
    pixels = up.view.pixels_from_table(up.lens, np.array(tips))
    residual = _held_out_mm(up, axes, angles, pixels)
    if residual >= WORST_RESIDUAL_MM:
        if _held_out_mm(up, axes, -angles, pixels) < WORST_RESIDUAL_MM:
            raise reversed_axis()
        check_picture(x_step, y_step, upward=True)
    check_residual(
        residual,
        "the upward camera sees the nozzle's tip",
        "the tip must be round, clean and in focus, and its axis must count in degrees",
    )
    fitted, runout = fit_up(up, axes, angles, pixels)
    check_geometry("upward camera", up, fitted)
    known = replace(rig.calibration, up=fitted).with_nozzle(0, Nozzle(runout_mm=runout))
    rig.adopt(known.noting("upward camera", residual))


def locate_nozzle(rig: Rig, number: int) -> None:
    """Find a further nozzle's offset and runout, by turning it over the upward camera."""
    angles = np.array(_ANGLES[:3])
    tips = [_see_tip(rig, rig.up.aim_mm, angle, number) for angle in angles.tolist()]
    if None in tips:
        raise _unseen(number, rig.up.aim_mm)
    terms, ways = np.c_[np.ones(3), np.exp(1j * angles)], np.array(tips) - rig.up.aim_mm
    stray, runout = np.linalg.lstsq(terms, ways, rcond=None)[0].tolist()
    offset = rig.calibration.nozzles[number].offset_mm + stray
    if abs(offset - number * rig.settings.nozzle_pitch_mm) > _MOST_STRAY_MM:
        raise MachineFault(
            f"{nozzle_name(number)} is {offset.real:.0f} mm from the first in X and "
            f"{offset.imag:.0f} in Y, which does not fit nozzle_pitch_mm"
        )
    rig.adopt(rig.calibration.with_nozzle(number, Nozzle(offset, runout)))


def _see_tip(rig: Rig, axis: complex, angle: float, nozzle: int) -> complex | None:
    """It is shown at the height of a held piece's underside. Its neighbours may be in view too."""
    up, settings = rig.up, rig.settings
    z_mm = settings.travel_z_mm - rig.calibration.thickness_mm
    rig.go(axis, angle, nozzle, z_mm, settings.settle_s)
    area = Box(up.aim_mm - up.field_mm, up.aim_mm + up.field_mm)
    found = rig.look_up(Query(Ask.DOTS, area, reach_mm=settings.nozzle_radius_mm))
    return min(
        (complex(each.points[0]) for each in found), key=lambda t: abs(t - axis), default=None
    )


def _held_out_mm(up: Mount, axes: Points, angles: Floats, pixels: Points) -> float:
    held = np.arange(len(axes)) % _HELD_OUT == _HELD_OUT // 2
    fitted, runout = fit_up(up, axes[~held], angles[~held], pixels[~held])
    misses = (
        fitted.view.table_from_pixels(fitted.lens, pixels) - axes - runout * np.exp(1j * angles)
    )
    return math.sqrt(np.mean(np.abs(misses[held]) ** 2))


def _unseen(nozzle: int, at: complex) -> MachineFault:
    return MachineFault(
        f"the upward camera does not see the bare {nozzle_name(nozzle)} at X{at.real:.0f} "
        f"Y{at.imag:.0f}; check its place and its light, and that the nozzle is empty"
    )
