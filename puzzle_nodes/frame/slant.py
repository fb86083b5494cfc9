"""Rectify a slanted photo from the pieces alone.

Pieces that fit together have many sides of one length, and many angles that are equal or make a
straight line. Only the view from straight above keeps all of those.
"""

import math
from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points
from puzzle_nodes.vision.rectification.perspective import (
    USUAL_FOCAL,
    Rectification,
    seen_from_above,
)

_TILTS = np.radians(np.arange(-30, 31, 2.5))
_COARSE, _FINE = 0.02, 0.008
"""How near two lengths are as logarithms, or two angles in radians, to count as one."""

_CLEAR_GAIN, _CHANCE = 1.15, 4
"""A slant is believed if it makes this many times as many pairs agree, and this many more."""

_MOST_CORNERS = 150


def unslanted(polygons: Sequence[Points], shape: Sequence[int]) -> list[Points]:
    """The polygons are column - i * row in a picture of this shape."""
    from scipy.optimize import minimize  # it takes a while to load, and only photos need it

    corners, before, after = (
        np.concatenate([np.roll(polygon, step) for polygon in polygons])[:_MOST_CORNERS]
        for step in (0, 1, -1)
    )
    axis = complex(shape[1] - 1, 1 - shape[0]) / 2

    def homography_of(values: Floats) -> Rectification:
        focal = USUAL_FOCAL * max(shape[:2]) * math.exp(np.clip(values[2], -1, 1))
        return seen_from_above(complex(*values[:2]), focal, axis, axis)

    def agreement(values: Floats, width: float) -> float:
        here, back, ahead = homography_of(values).apply(np.array([corners, before, after]))
        lengths = np.log(np.abs(ahead - here))
        bends = np.abs(np.abs(np.angle((back - here) / (ahead - here))) - math.pi / 2)
        gaps = np.array([lengths[:, None] - lengths, bends[:, None] - bends]) / width
        return float(np.exp(-np.minimum(gaps**2 / 2, 20)).sum()) - 2 * len(here)

    grid = (np.array([x, y, 0]) for x in _TILTS for y in _TILTS)
    best = max(grid, key=lambda values: agreement(values, _COARSE))
    simplex = best + np.vstack([np.zeros(3), np.diag([0.02, 0.02, 0.2])])
    best = minimize(
        lambda values: -agreement(values, _FINE),
        best,
        method="Nelder-Mead",
        options={"initial_simplex": simplex},
    ).x
    if agreement(best, _FINE) < _CLEAR_GAIN * agreement(np.zeros(3), _FINE) + 2 * _CHANCE:
        return list(polygons)
    return list(map(homography_of(best).apply, polygons))
