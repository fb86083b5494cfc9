"""Calibrate the upward camera on the first nozzle's tip, and the other nozzles with that camera."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from puzzle_nodes.job.calibration.mounting import (
    WORST_RESIDUAL_MM,
    check_geometry,
    check_picture,
    check_residual,
    reversed_axis,
)
from puzzle_nodes.job.calibration.up_search import find_up_camera, tips_seen
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.machine.calibration import Nozzle, nozzle_name
from puzzle_nodes.machine.lens_fit import fit_up
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.geometry import Floats, Points
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.robot.camera import Mount

SPOTS = [complex(x, y) / 2 for y in range(-2, 3) for x in range(-2, 3)[:: 1 - 2 * (y % 2)]]
"""Where in the picture the tip is shown, from -1 to 1 each way."""

_ANGLES = (-2.1, 0.0, 2.1, 0.0)
_HELD_OUT = 5
"""Every so-manyth tip is left out of a first fit, and checks it."""

_RIM = [1, 1 + 1j, 1j, -1 + 1j, -1, -1 - 1j, -1j, 1 - 1j]

_MOST_STRAY_MM = 6.0
_LENGTH_ROUNDS, _SAME_LENGTH_MM = 3, 0.3

_MOST_LIFT_LOST_MM = 1.0
"""A long nozzle may travel this much lower than the first. The least lift has 2 mm to spare."""


def calibrate_up(rig: Rig, progress: Progress) -> None:
    def spots() -> Iterator[complex]:
        for done, spot in enumerate(SPOTS):
            progress("Calibrating", done, len(SPOTS))
            yield spot

    find_up_camera(rig, progress)
    up, (poses, tips) = rig.up, _show(rig, spots(), _ANGLES, 0)
    if len(tips) < len(SPOTS) * 2 / 3:
        raise _unseen(0, up.aim_mm)
    axes, angles = np.array([pose.position for pose in poses]), np.array([p.angle for p in poses])
    pixels = up.view.pixels_from_table(up.lens, np.array(tips))
    residual = _held_out_mm(up, axes, angles, pixels)
    if residual >= WORST_RESIDUAL_MM:
        if _held_out_mm(up, axes, -angles, pixels) < WORST_RESIDUAL_MM:
            raise reversed_axis()
        terms = np.c_[axes.real, axes.imag, np.ones(len(axes))]
        x_step, y_step, _ = np.linalg.lstsq(terms, np.array(tips), rcond=None)[0].tolist()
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


def locate_nozzles(rig: Rig, first: int) -> None:
    """Measure the nozzles from this one on. Those that cannot get over the camera are given up."""
    for number in range(first, rig.nozzles):
        if not rig.reach_of(number).contains(rig.up.aim_mm):
            rig.nozzles = number
            rig.adopt(replace(rig.calibration, nozzles=rig.calibration.nozzles[:number]))
            return
        _locate(rig, number)
        _measure_length(rig, number)


def _locate(rig: Rig, number: int) -> None:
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


def _measure_length(rig: Rig, number: int) -> None:
    """A tip that is nearer to the lens than the first one was seems to go farther than it does.

    The lens's distance is known only roughly, so a large correction is measured again.
    """
    travel_mm = rig.settings.travel_z_mm
    for _ in range(_LENGTH_ROUNDS):
        nozzle, shown_mm = rig.calibration.nozzles[number], rig.travel_z_mm(number) - travel_mm
        length_mm = shown_mm + abs(rig.up.view.height_mm) * (1 - 1 / _magnification(rig, number))
        rig.adopt(rig.calibration.with_nozzle(number, replace(nozzle, length_mm=length_mm)))
        if abs(length_mm - nozzle.length_mm) < _SAME_LENGTH_MM:
            break
    if (short_mm := travel_mm + length_mm - rig.travel_z_mm(number)) > _MOST_LIFT_LOST_MM:
        raise MachineFault(
            f"{nozzle_name(number)} is {length_mm:.1f} mm longer than the first, and Z ends before "
            f"it is at the height of travel; mount it higher, or take {short_mm:.1f} off lift_mm"
        )


def _magnification(rig: Rig, number: int) -> float:
    """Return how far a tip seems to go for each millimetre, round the rim of the picture."""
    poses, tips = _show(rig, _RIM, (0.0,), number)
    if len(tips) < len(_RIM) * 2 / 3:
        raise _unseen(number, rig.up.aim_mm)
    axes = np.array([pose.position for pose in poses])
    return float(abs(np.polyfit(axes - axes.mean(), np.array(tips), 1)[0]))


def _show(
    rig: Rig, spots: Iterable[complex], angles: Sequence[float], nozzle: int
) -> tuple[list[Pose], list[complex]]:
    """Return the poses of a nozzle's axis in which its tip was seen, and where that was."""
    half = rig.up.field_mm / 2 - 2 * rig.settings.nozzle_radius_mm * (1 + 1j)
    poses, tips = [], []
    for spot, angle in zip(spots, cycle(angles)):
        axis = rig.up.aim_mm + complex(spot.real * half.real, spot.imag * half.imag)
        if (tip := _see_tip(rig, axis, angle, nozzle)) is not None:
            poses.append(rig.table_from_axis)
            tips.append(tip)
    return poses, tips


def _see_tip(rig: Rig, axis: complex, angle: float, nozzle: int) -> complex | None:
    """A tip that is nearer to where the next nozzle should be is that one's."""
    tips, axis = tips_seen(rig, axis, angle, nozzle), rig.table_from_axis.position
    own = (tip for tip in tips if abs(tip - axis) < rig.settings.nozzle_pitch_mm / 2)
    return min(own, key=lambda tip: abs(tip - axis), default=None)


def _held_out_mm(up: Mount, axes: Points, angles: Floats, pixels: Points) -> float:
    held = np.arange(len(axes)) % _HELD_OUT == _HELD_OUT // 2
    fitted, runout = fit_up(up, axes[~held], angles[~held], pixels[~held])
    misses = (
        fitted.view.table_from_pixels(fitted.lens, pixels) - axes - runout * np.exp(1j * angles)
    )
    return math.sqrt(np.mean(np.abs(misses[held]) ** 2))


def _unseen(nozzle: int, at: complex) -> MachineFault:
    return MachineFault(
        f"the upward camera does not see the bare {nozzle_name(nozzle)} all round X{at.real:.0f} "
        f"Y{at.imag:.0f}; check its light and its focal_px, and that the nozzle is empty"
    )
