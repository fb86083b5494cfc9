"""Calibrate the head camera and the axes on the printed target."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from puzzle_nodes.job.calibration.mounting import (
    check_geometry,
    check_picture,
    check_residual,
    check_steps,
)
from puzzle_nodes.job.calibration.survey import Survey
from puzzle_nodes.job.calibration.target import TargetShot, find_target, name_dots, shoot_target
from puzzle_nodes.job.calibration.window import clear_window
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import scattered
from puzzle_nodes.machine.axes import Axes
from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.machine.lens_fit import fit_head
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.robot.target import COLUMNS, PITCH_MM, dots_mm

STOPS, _HELD_OUT = 24, 6

_OUTWARDS = (0.25, 0.4, math.inf)
"""In lengths of the picture's longer side."""

_STEP_MM = 2.0
"""Even if it comes out twice as long, it moves no dot halfway to the next one's place."""

_BACKLASH_WAY_MM = 5.0


def calibrate_head(rig: Rig, survey: Survey, progress: Progress) -> None:
    aspect = rig.calibration.head.lens.aspect
    _correct_scale(rig)
    check_head_mounting(rig, rig.settings.target_mm)
    configured, target = rig.calibration, find_target(rig, rig.settings.target_mm)
    shots = _sweep(rig, target.position, progress)
    target = _fit_lens(rig, configured, shots, target, aspect, _OUTWARDS)
    # A dot that is partly hidden has a false centre, so the last fit keeps to the window.
    shots = _keep_to_window(rig, shots, target)
    target = _fit_lens(rig, configured, shots, target, aspect, _OUTWARDS[-1:])
    check_geometry("head camera", configured.head, rig.calibration.head)
    _measure_backlash(rig, target)
    survey.add_target(shots, target)
    _validate(rig, target)


def map_at_target(rig: Rig, survey: Survey, target: Pose, progress: Progress) -> None:
    """With a camera that is known, find the window and the axes' errors anew, and check all."""
    rig.adopt(replace(rig.calibration, window=None))
    survey.add_target(_keep_to_window(rig, _sweep(rig, target.position, progress), target), target)
    _validate(rig, target)


def check_head_mounting(rig: Rig, target: complex) -> None:
    """Take a small step along each axis, and see which way the dots go in the picture."""
    looks = []
    for step in (0, 1, 1 + 1j):
        shot = shoot_target(rig, target, target + (step - 1 - 1j) * _STEP_MM)
        if len(shot.pixels) <= COLUMNS:
            return  # the search for the target says so
        looks.append((shot.view(rig).table_from_camera.position, shot.on_table(rig)))
    steps = []
    for (start, before), (end, after) in pairwise(looks):
        if abs(end - start) < _STEP_MM / 2:
            return  # at the end of the travel
        shifts = (before - start)[:, None] - (after - end)
        nearest = shifts[np.arange(len(before)), np.abs(shifts).argmin(axis=1)]
        steps.append(complex(np.median(nearest.real), np.median(nearest.imag)) / abs(end - start))
    check_steps(*steps)
    check_picture(steps[0], steps[1], upward=False)


def _sweep(rig: Rig, target: complex, progress: Progress) -> list[TargetShot]:
    shots = []
    for done, way in enumerate(scattered(STOPS, 0, rig.field_mm * 0.35)):
        progress("Calibrating", done, STOPS)
        shots.append(shoot_target(rig, target, target + way))
    return shots


def _keep_to_window(rig: Rig, shots: Sequence[TargetShot], target: Pose) -> list[TargetShot]:
    window, lens = clear_window(rig, shots, target), rig.calibration.head.lens
    if 4 * window.width * window.height < lens.width * lens.height:
        raise MachineFault(
            "something on the head hides the target in most of the head camera's picture; only "
            f"{window.width} x {window.height} pixels are clear"
        )
    rig.adopt(replace(rig.calibration, window=window))
    return [replace(shot, pixels=shot.pixels[window.shows(shot.pixels)]) for shot in shots]


def _fit_lens(
    rig: Rig,
    configured: Calibration,
    shots: Sequence[TargetShot],
    target: Pose,
    aspect: float,
    reaches: Sequence[float],
) -> Pose:
    """A lens may shift a dot into the next one's place, so those nearer its middle come first."""
    stops = np.repeat([shot.stop for shot in shots], [len(shot.pixels) for shot in shots])
    pixels, bare = np.concatenate([shot.pixels for shot in shots]), configured.with_thickness(0)
    known, lens = rig.calibration.with_thickness(0), bare.head.lens
    head, axes = known.head, Axes(known.axes.x_step, known.axes.y_step)
    for reach in reaches:
        places = stops.real * axes.x_step + stops.imag * axes.y_step
        named, near = name_dots(head.view.table_from_pixels(head.lens, pixels) + places, target)
        near &= np.abs(pixels - lens.centre_px) < reach * max(lens.width, lens.height)
        dots = dots_mm()[named[near]]
        head, axes, target = fit_head(bare.head, stops[near], dots, pixels[near], target, aspect)
    known = replace(known.with_axes(axes), head=head, target_mm=target.position)
    rig.adopt(known.with_thickness(configured.thickness_mm))
    return target


def _measure_backlash(rig: Rig, target: Pose) -> None:
    rig.aim(target.position)
    misses = []
    for side in (-1, 1):
        rig.rub([side * _BACKLASH_WAY_MM * (1 + 1j)])
        seen = shoot_target(rig, target.position, None).on_table(rig)
        misses.append((seen - target.apply(dots_mm()[name_dots(seen, target)[0]])).mean())
    lag = misses[0] - misses[1]
    rig.adopt(replace(rig.calibration, backlash_mm=float(max(lag.real, lag.imag, 0))))


def _validate(rig: Rig, target: Pose) -> None:
    """Look from new stops. What all the dots of a picture miss by is the axes' error."""
    shots, seen, names = [], [], []
    for count, way in enumerate(scattered(_HELD_OUT, STOPS, rig.field_mm * 0.3)):
        dots = shoot_target(rig, target.position, target.position + way).on_table(rig)
        named, near = name_dots(dots, target)
        shots += [count] * int(near.sum())
        seen += dots[near].tolist()
        names += named[near].tolist()
    # The print may be out of proportion, and the frame may have turned a little.
    own = dots_mm()[names]
    terms = np.c_[own.real, own.imag, np.ones(len(own))]
    misses = np.array(seen) - terms @ np.linalg.lstsq(terms, np.array(seen), rcond=None)[0]
    same = np.equal.outer(shots, shots)
    common = same @ misses / same.sum(axis=1)
    within, between = (math.sqrt(np.mean(np.abs(e) ** 2)) for e in (misses - common, common))
    check_residual(
        within,
        "within a picture, the head camera sees the target's dots",
        "the target must lie flat, and the lens must not have been turned or focused anew",
    )
    check_residual(
        between,
        "the head stops",
        "its camera is true, so check the belts, the pulleys, and that the target is stuck down",
    )
    rig.adopt(rig.calibration.noting("head camera", within).noting("axes", between))


def _correct_scale(rig: Rig) -> None:
    """Focal lengths that were only guessed would have the dots taken for one another."""
    dots = shoot_target(rig, rig.settings.target_mm, rig.settings.target_mm).on_table(rig)
    if len(dots) <= COLUMNS:
        return
    ways = dots[:, None] - dots
    across = np.abs(ways.real) > np.abs(ways.imag)
    x_mm, y_mm = (
        float(np.median(np.where(along & (ways != 0), np.abs(ways), math.inf).min(axis=1)))
        for along in (across, ~across)
    )
    if math.isfinite(x_mm + y_mm):
        head = rig.calibration.head
        focal_px, aspect = head.lens.focal_px * x_mm / PITCH_MM, head.lens.aspect * y_mm / x_mm
        lens = replace(head.lens, focal_px=focal_px, aspect=aspect)
        rig.adopt(replace(rig.calibration, head=replace(head, lens=lens)))
