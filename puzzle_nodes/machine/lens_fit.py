"""Fit a camera, and what else is unknown, to marks that it saw."""

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from puzzle_nodes.machine.axes import Axes
from puzzle_nodes.model.plane.geometry import Floats, Points
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.robot.camera import Extrinsics, Mount

_NOISE_PX, _STOP_PX = 0.3, 0.8
"""Sigma of a mark in a picture, and of where the head really stops, which all its marks share."""

_SPREADS = (0.05, 0.05, 0.003, 0.003, 0.3, 0.3, 0.005, 0.005, 0.002, 0.05, 0.05, 0.05)
"""How far a camera may be from its configuration: the focal length, the aspect and the centre as
shares, k1, k2, p1, p2, the height as a share, the yaw and the tilt. A flat target does not show the
focal length apart from the height, so the height has to be right. Nor does it show the centre apart
from p1 and p2, so that is held near where it is said to be."""

_HEAD_SPREADS = (0.05, 0.05, 50.0, 50.0, 0.5, 0.1, 0.01, 0.01)
"""The same for the axes' stretch and skew, and the target's place, turn, scale and slope.
Pictures from one row of stops say nothing of the skew, which could else take any value."""

_UP_SPREADS = (50.0, 50.0, 5.0, 5.0)
"""The same for the upward camera's place and the runout."""


def fit_head(
    head: Mount, stops: Points, dots: Points, pixels: Points, target: Pose, aspect: float
) -> tuple[Mount, Axes, Pose]:
    """Return the camera, the axes as if they were straight and even, and the target's pose.

    From each of `stops`, in machine coordinates, the dot at `dots` on the target was seen at
    `pixels`. The belts set the overall scale, for a printer's is less sure.

    Three things could give the proportion of X to Y: the print, the belts, and the `aspect` that
    the camera claims. Any one of them may be off, so their median holds.
    """
    free, axes, pose = _fit_to_dots(head, stops, dots, pixels, target)
    by_belts, by_pixels = axes.x_step.real**-2, aspect / free.lens.aspect
    widening = math.sqrt(np.median([1.0, by_belts, by_pixels]))
    lying = dots * cmath.rect(1, pose.angle)
    true = (lying.real * widening + 1j * lying.imag / widening) * cmath.rect(1, -pose.angle)
    return _fit_to_dots(head, stops, true, pixels, pose)


def _fit_to_dots(
    head: Mount, stops: Points, dots: Points, pixels: Points, target: Pose
) -> tuple[Mount, Axes, Pose]:
    def unknowns(values: Floats) -> tuple[Axes, Pose, float]:
        stretch, skew, x, y, angle, scale = values[:6].tolist()
        axes = Axes(complex(1 + stretch), complex(skew, 1 / (1 + stretch)))
        return axes, target @ Pose(complex(x, y), angle), 1 + scale

    def marks(values: Floats) -> Points:
        axes, pose, scale = unknowns(values)
        nadirs = stops.real * axes.x_step + stops.imag * axes.y_step + lens_mm
        rises = ((nadirs - target.position) * complex(*values[6:])).real
        return lens_mm + (pose.apply(dots * scale) - nadirs) / (1 - rises / head.view.height_mm)

    lens_mm = head.view.table_from_camera.position
    mount, values = _fit(head, marks, _HEAD_SPREADS, pixels, stops)
    return mount, *unknowns(values)[:2]


def fit_up(up: Mount, axis: Points, angles: Floats, pixels: Points) -> tuple[Mount, complex]:
    """Return the camera, and the nozzle's runout.

    The tip was seen at `pixels`, with its axis at `axis` on the table and turned by `angles`.
    """

    def marks(values: Floats) -> Points:
        return axis - complex(*values[:2]) + complex(*values[2:]) * np.exp(1j * angles)

    mount, values = _fit(up, marks, _UP_SPREADS, pixels, np.arange(len(axis)) + 0j)
    return replace(mount, view=mount.view.shifted(complex(*values[:2]))), complex(*values[2:])


def _fit(
    configured: Mount,
    marks: Callable[[Floats], Points],
    spreads: Sequence[float],
    pixels: Points,
    stops: Points,
) -> tuple[Mount, Floats]:
    """Each stop's own error is a random effect, which whitening takes out of its marks' misses."""
    count = len(_SPREADS)
    _, shot, sizes = np.unique(stops, return_inverse=True, return_counts=True)
    shares = (1 - _NOISE_PX / np.sqrt(_NOISE_PX**2 + sizes * _STOP_PX**2)) / sizes

    def errors(values: Floats) -> Floats:
        mount = _changed(configured, values[:count] * _SPREADS)
        misses = mount.view.pixels_from_table(mount.lens, marks(values[count:])) - pixels
        whitened = [m - (shares * np.bincount(shot, m))[shot] for m in (misses.real, misses.imag)]
        return np.append(np.divide(whitened, _NOISE_PX), values / (*[1.0] * count, *spreads))

    values = least_squares(errors, np.zeros(count + len(spreads)), method="lm", x_scale="jac").x
    return _changed(configured, values[:count] * _SPREADS), values[count:]


def _changed(mount: Mount, changes: Floats) -> Mount:
    focal, aspect, x, y, k1, k2, p1, p2, height, yaw, *tilt = changes.tolist()
    lens, view = mount.lens, mount.view
    lens = replace(
        lens,
        focal_px=lens.focal_px * math.exp(focal),
        aspect=lens.aspect * math.exp(aspect),
        centre_px=lens.centre_px + complex(x, y) * lens.width,
        distortion=(*np.add(lens.distortion[:4], (k1, k2, p1, p2)).tolist(), *lens.distortion[4:]),
    )
    pose = view.table_from_camera @ Pose(angle=yaw)
    return Mount(lens, Extrinsics(pose, view.height_mm * (1 + height), view.tilt + complex(*tilt)))
