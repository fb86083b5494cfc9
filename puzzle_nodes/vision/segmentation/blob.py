"""A closed curve that may be a piece, and how much it looks like one."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Points,
    centroid,
    from_xy,
    resample_closed,
    shifted,
    signed_area,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.vision.contours.corners import WORST, judge_corners

_POINTS = 192

_FULL, _DENT = 0.88, 0.09
"""A piece that fills this share of its hull still has a dent this deep, in piece sizes."""

_HOLLOW = 0.45
"""One with four blanks fills more."""

_REACH = 1.45
"""No tab reaches this far from the centroid, in piece sizes."""

_NOTCH, _DEEP_NOTCH = 0.9, 1.2
"""A die bends inward by less than the first, in radians, within a twentieth of a piece. Where the
edges of two pieces cross, the bend is mostly more than the second."""

# What a notch of one radian, and a ripple of a hundredth of the size, cost beside bad corners.
_NOTCH_COST, _RIPPLE_COST = 4.0, 100.0

_TAB_RIPPLE = 0.3
"""Tabs and corners alone ripple by up to this many hundredths."""

_CLEAN = 12.0
"""Most pieces of any cut have fewer flaws than this, and few stains or patches of print do."""

PIECE_LIKE = WORST
"""A blob whose oddness is under this is very likely one whole piece."""


@dataclass(frozen=True, eq=False)
class Blob:
    outline: Points
    """Evenly sampled, in pixels, as column - i * row."""

    @staticmethod
    def of_contour(contour: NDArray[Any]) -> "Blob":
        """`contour` is as OpenCV finds it, with every pixel."""
        points = from_xy(contour[:, 0]).conj()
        return Blob.of_curve(smooth_closed(points, 1.0))

    @staticmethod
    def of_curve(points: Points) -> "Blob":
        return Blob(resample_closed(points if signed_area(points) > 0 else points[::-1], _POINTS))

    @cached_property
    def size(self) -> float:
        return math.sqrt(max(signed_area(self.outline), 1e-9))

    @cached_property
    def centre(self) -> complex:
        return centroid(self.outline)

    @cached_property
    def fullness(self) -> float:
        """The share of its convex hull that it covers."""
        hull = cv2.convexHull(to_xy(self.outline).astype(np.float32))
        return self.size**2 / max(cv2.contourArea(hull), 1e-9)

    @cached_property
    def compact(self) -> bool:
        """False of a streak or a sprawl."""
        reach = np.abs(self.outline - self.centre).max()
        return bool(reach < _REACH * self.size and self.fullness > _HOLLOW)

    @cached_property
    def convex(self) -> bool:
        """True of a marker or a coin, and of no piece of a grid."""
        return self.fullness >= _FULL and self.dent < _DENT

    @cached_property
    def dent(self) -> float:
        """How far its outline falls short of its convex hull, in its own sizes."""
        xy = to_xy(self.outline).astype(np.float32)
        hull = cv2.convexHull(xy)
        return max(cv2.pointPolygonTest(hull, at, True) for at in xy[::2].tolist()) / self.size

    @cached_property
    def corner_cost(self) -> float:
        return WORST if self.convex or not self.compact else judge_corners(self.outline)[1]

    @cached_property
    def oddness(self) -> float:
        """About 10 to 40 for a piece, and over `WORST` for a shape without four corners."""
        if self.convex or not self.compact:
            return 4 * WORST
        return self.corner_cost + self.flaws

    @property
    def well_cut(self) -> bool:
        """Whether it is as smooth as a piece, and as much indented."""
        return _HOLLOW < self.fullness < _FULL and self.flaws < _CLEAN

    @property
    def sharpest_notch(self) -> float:
        """In radians."""
        return float(-self._bends.min())

    @property
    def notches(self) -> int:
        """How many it has that are far sharper than a die's."""
        deep = -self._bends > _DEEP_NOTCH
        return int((deep & ~shifted(deep, 1)).sum())

    @cached_property
    def _bends(self) -> Floats:
        steps = shifted(self.outline, 1) - shifted(self.outline, -1)
        return np.angle(shifted(steps, 1) * shifted(steps, -1).conj())

    @cached_property
    def flaws(self) -> float:
        """What its notches and ripples cost. A die leaves few of either, whatever the cut."""
        outline = self.outline / self.size
        soft = smooth_closed(outline, 1.5)
        ripple = np.abs(outline - 2 * soft + smooth_closed(soft, 1.5)).mean()
        notches = np.maximum(-self._bends - _NOTCH, 0).sum()
        return float(_NOTCH_COST * notches + _RIPPLE_COST * max(0, 100 * ripple - _TAB_RIPPLE))


def typical(sizes: list[float]) -> float:
    """Return the median size, weighted by size so that many specks do not outvote the pieces."""
    ordered = np.sort(sizes)
    total = np.cumsum(ordered)
    return float(ordered[np.searchsorted(total, total[-1] / 2)])
