"""Turn a traced outline into a polygon. Its corners are where its sides meet, however worn."""

import math

import cv2
import numpy as np
import shapely

from puzzle_nodes.frame.polygons import inner_angles
from puzzle_nodes.model.plane.geometry import (
    Points,
    edges_of,
    from_xy,
    shifted,
    signed_area,
    to_xy,
    unit,
)
from puzzle_nodes.model.plane.shapes import shape_of

_WOBBLE, _STRAIGHT = 0.018, 0.008
"""In piece sizes: what is no corner yet, and how near the outline mostly keeps to the sides."""

_SHORTEST_SIDE = 0.09
"""In piece sizes. A shorter one is a rounded corner."""

_WORN = 0.12
"""No part of the outline is farther from the sides than this, in piece sizes."""

_LEAST_BEND = math.radians(6)
_CURVE_BEND = math.radians(29)
"""Three corners in a row that bend less than this are a curve."""

_FITTED = 0.32
"""A side is fitted to what lies within this share of its length from its middle."""


def polygon_of(outline: Points) -> Points | None:
    """Return the polygon that an outline follows, or None if its sides are not straight."""
    size = math.sqrt(signed_area(outline))
    rough = cv2.approxPolyDP(to_xy(outline).astype(np.float32), _WOBBLE * size, True)
    corners: Points | None = from_xy(rough[:, 0])
    for _ in range(3):
        if corners is not None and len(corners := _bends(corners)) > 2:
            corners = _refitted(corners, outline, size)
    if corners is None or len(corners) < 3 or not shape_of(corners).is_valid:
        return None
    gaps = shapely.distance(shapely.points(to_xy(outline)), shapely.LinearRing(to_xy(corners)))
    straight = np.percentile(gaps, 75) < _STRAIGHT * size and gaps.max() < _WORN * size
    bends = np.abs(inner_angles(corners) - math.pi) < _CURVE_BEND
    curved = (bends & shifted(bends, 1) & shifted(bends, 2)).any()
    return corners if straight and not curved else None


def _bends(corners: Points) -> Points:
    while len(corners) > 2:
        bends = np.abs(inner_angles(corners) - math.pi)
        if bends.min() > _LEAST_BEND:
            break
        corners = np.delete(corners, bends.argmin())
    return corners


def _refitted(corners: Points, outline: Points, size: float) -> Points | None:
    lines = []
    for start, edge in zip(corners, edges_of(corners), strict=True):
        local = (outline - start) / edge
        own = (np.abs(local.real - 0.5) < _FITTED) & (
            np.abs(local.imag * edge) < 2 * _WOBBLE * size
        )
        if abs(edge) > _SHORTEST_SIDE * size and own.sum() > 2:
            fit = cv2.fitLine(to_xy(outline[own]).astype(np.float32), cv2.DIST_HUBER, 0, 1e-3, 1e-3)
            way, point = from_xy(fit.reshape(2, 2))
            lines.append((way * abs(edge), point))
    while len(lines) > 2:
        ways, points = np.array(lines).T
        before = unit(np.roll(ways, 1))
        sines = (before.conj() * unit(ways)).imag
        if abs(sines[side := int(np.abs(sines).argmin())]) > math.sin(_LEAST_BEND):
            gaps = (before.conj() * (np.roll(points, 1) - points)).imag
            return points + unit(ways) * gaps / sines
        # Two sides that do not meet at a corner are one, and the longer tells where it runs.
        del lines[side - int(abs(ways[side - 1]) < abs(ways[side]))]
    return None
