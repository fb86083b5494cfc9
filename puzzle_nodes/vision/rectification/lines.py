"""Find the vanishing points of a joined group's rows and columns, from its seams and its edge.

As in the deskewing of a page, each is where the projection profile is sharpest.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points

_BIN, _BLUR = 0.04, (0.05, 0.35)
"""In piece sizes: of a profile, and the two Gaussians whose difference leaves its peaks."""

_FIRST_RADIUS, _GROWTH = 4.0, 1.4
"""The search starts within so many piece sizes of one place, and widens by this factor."""

_STEP, _STEPS = 0.07, np.arange(-5, 6)
"""Each candidate moves the outermost points by so many piece sizes more than the last."""

_MOST_POINTS = 8000

_FEWEST_SEAMS = 0.3
"""For each point of the edges."""

_LEAST_ANGLE = math.radians(60)
"""Rows and columns are seen at least this far apart."""

_DISTINCT = 3.6
"""A grid's profile is this many times as sharp as those in other directions. Across the rows of an
offset cut, one may be three times as sharp by chance."""

_SPREAD = 0.04
"""In piece sizes: the standard deviation of either end of a line that is found so."""


@dataclass(frozen=True, eq=False)
class Lines:
    """Each is parallel or perpendicular to the others, when seen from straight above."""

    ends: Points
    """(n, 2)."""
    spreads: Floats
    """The standard deviation of each one's direction, in radians."""

    def askew(self) -> Floats:
        """Return how far each is off square, in standard deviations."""
        turns = np.exp(4j * np.angle(np.diff(self.ends)[:, 0]))
        usual = (turns / self.spreads**2).sum()
        return np.asarray(np.angle(turns * usual.conjugate()) / 4 / self.spreads)


def grid_lines(seams: Points, edges: Points, pitch: float) -> Lines | None:
    """Return two rows and two columns, if the points along a group's seams show a grid.

    Those along its edges help to fit them. Alone they prove nothing, for any cut has a rim.
    """
    if len(seams) < _FEWEST_SEAMS * len(edges):
        return None
    cuts = np.append(seams, edges)
    points, seams = (each[:: 1 + len(each) // _MOST_POINTS] / pitch for each in (cuts, seams))
    some = points[:: 1 + len(points) // 50]
    start = some[(np.abs(points - some[:, None]) < _FIRST_RADIUS).sum(axis=1).argmax()]
    near = (points - start)[np.abs(points - start) < _FIRST_RADIUS]
    angles = np.arange(0, np.pi, _STEP / _FIRST_RADIUS)
    sharpness = _sharpness(near, angles, 0 * angles)
    first = angles[sharpness.argmax()]
    second = angles[(sharpness * (np.abs(np.sin(angles - first)) > np.sin(_LEAST_ANGLE))).argmax()]
    ends = []
    for angle in (first, second):
        if (pair := _outermost_of_pencil(points - start, seams - start, angle)) is None:
            return None
        ends += [pitch * (start + pair)]
    return Lines(both := np.vstack(ends), _SPREAD * pitch / np.abs(np.diff(both)[:, 0]))


def _outermost_of_pencil(points: Points, seams: Points, angle: float) -> Points | None:
    """Return the ends of two lines of the pencil that passes the origin at about this angle."""
    radius, convergence, reach = _FIRST_RADIUS, 0.0, float(np.abs(points).max())
    radii = np.geomspace(radius, reach, 2 + int(abs(math.log(reach / radius, _GROWTH))))
    for radius, step in (*((each, _STEP) for each in radii), (reach, _STEP / 5)):
        angles, convergences = (
            each.ravel()
            for each in np.meshgrid(
                angle + _STEPS * step / radius, convergence + _STEPS * 2 * step / radius**2
            )
        )
        sharpness = _sharpness(points[np.abs(points) <= radius], angles, convergences)
        angle, convergence = angles[sharpness.argmax()], convergences[sharpness.argmax()]
    others = angle + np.radians([-35, -25, -15, 15, 25, 35])
    inner = _sharpness(seams, np.append(angle, others), np.append(convergence, 0 * others))
    if inner[0] < _DISTINCT * np.median(inner[1:]):
        return None
    local = points * np.exp(-1j * angle)
    along, across = (np.percentile(each, (3, 97)) for each in (local.real, local.imag))
    return np.asarray(
        (along + 1j * across[:, None] * (1 - convergence * along)) * np.exp(1j * angle)
    )


def _sharpness(points: Points, angles: Floats, convergences: Floats) -> Floats:
    """A convergence is one over the distance to the vanishing point."""
    local = points.astype(np.complex64) * np.exp(-1j * angles[:, None]).astype(np.complex64)
    across = local.imag / np.maximum(1 - convergences[:, None].astype(np.float32) * local.real, 0.2)
    bins = ((across - across.min()) / _BIN).astype(np.intp)
    count = int(bins.max()) + 1
    bins += count * np.arange(len(angles))[:, None]
    profiles = np.bincount(bins.ravel(), minlength=count * len(angles)).reshape(-1, count)
    fine, coarse = (
        cv2.GaussianBlur(
            profiles.astype(np.float32), (0, 1), each / _BIN, None, 0, cv2.BORDER_CONSTANT
        )
        for each in _BLUR
    )
    return np.asarray(((fine - coarse) ** 2).sum(axis=1))
