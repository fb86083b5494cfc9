"""Plain tilings whose pieces lie in courses: rows like brickwork, or rings. Lengths are in pitches.

The cuts between courses run on through the corners, so a piece shows no sign of where two of its
neighbours meet.
"""

import math

import numpy as np
import shapely
from scipy.interpolate import CubicSpline

from puzzle_nodes.model.plane.geometry import Points, to_xy
from puzzle_nodes.sim.puzzles.die import bounded_normal
from puzzle_nodes.sim.puzzles.seams import Seam, faces_of, seams_of

# Deviations between cuts, which with those of the tabs decide how alike the pieces are.
_COURSE_WAVE = 0.025
_CORNER_DRIFT = 0.04
_CROSS_LEAN = 0.03

_MOST_STAGGER = 0.35
"""How far a row is shifted either way. The pieces at its ends grow or shrink by as much."""

_CENTRE_RADIUS = 0.62
_WIDEST_RING = 1.08
"""A wider one would have so many pieces that none had room for a tab on the centre piece."""

_POINTS_A_PITCH = 16
_OVERSHOOT = 1e-6
"""A cross cut reaches this far beyond the cuts that it joins, so that it surely meets them."""


def offset_seams(rows: int, cols: int, rng: np.random.Generator, variety: float) -> list[Seam]:
    """Return rows whose corners miss those of the next by up to half a piece."""
    x = np.linspace(-_OVERSHOOT, cols + _OVERSHOOT, _POINTS_A_PITCH * cols + 1)
    levels = [x - 1j * row for row in range(rows + 1)]
    for level in levels[1:-1]:
        heights = variety * _COURSE_WAVE * bounded_normal(rng, (cols + 1,))
        level += 1j * CubicSpline(np.arange(cols + 1), heights, bc_type="natural")(x)
    lines, stagger = [shapely.linestrings(to_xy(level)) for level in levels[1:-1]], 0.0
    for row in range(rows):
        # Squaring makes near misses common. They are the ones that pass for a grid.
        step = 0.5 * rng.random() ** 2 * (-1 if stagger > 0 else 1)
        stagger = float(np.clip(stagger + step, -_MOST_STAGGER, _MOST_STAGGER))
        drift, lean = variety * bounded_normal(rng, (2, cols - 1))
        middles = np.arange(1, cols) + stagger + _CORNER_DRIFT * drift
        tops = np.interp(middles + _CROSS_LEAN * lean, x, levels[row])
        lines += _cross_cuts(tops, np.interp(middles - _CROSS_LEAN * lean, x, levels[row + 1]))
    return seams_of(faces_of(lines, shapely.box(0, -rows, cols, 0)))


def round_radius(count: int) -> float:
    return math.sqrt(count / math.pi)


def round_seams(count: int, rng: np.random.Generator, variety: float) -> list[Seam]:
    """Return rings round one piece. The disc touches the axes, right of and below the origin."""
    radius = round_radius(count)
    radii = np.linspace(
        _CENTRE_RADIUS, radius, math.ceil((radius - _CENTRE_RADIUS) / _WIDEST_RING) + 1
    )
    within = (radii**2 - radii[0] ** 2) / (radius**2 - radii[0] ** 2)
    counts = np.diff(np.rint(within * (count - 1)).astype(int))
    circles = [radius * (1 - 1j) + _circle(r, rng, variety * (r < radii[-1])) for r in radii]
    lines = [shapely.linestrings(to_xy(circle)) for circle in circles[:-1]]
    for inner, outer, pieces in zip(circles, circles[1:], counts, strict=False):
        drift, lean = variety * bounded_normal(rng, (2, pieces))
        middles = np.arange(pieces) + rng.random() + _CORNER_DRIFT * drift
        starts, ends = (
            np.interp(places / pieces % 1, np.linspace(0, 1, len(circle)), circle)
            for places, circle in (
                (middles + _CROSS_LEAN * lean, inner),
                (middles - _CROSS_LEAN * lean, outer),
            )
        )
        lines += _cross_cuts(starts, ends)
    return seams_of(faces_of(lines, shapely.polygons(to_xy(circles[-1]))))


def _circle(radius: float, rng: np.random.Generator, variety: float) -> Points:
    """Return a slightly wavy circle, whose last point is its first."""
    knots = math.ceil(math.tau * radius)
    heights = variety * _COURSE_WAVE * bounded_normal(rng, (knots,))
    wave = CubicSpline(np.linspace(0, 1, knots + 1), [*heights, heights[0]], bc_type="periodic")
    turns = np.linspace(0, 1, _POINTS_A_PITCH * knots + 1) % 1
    return (radius + wave(turns)) * np.exp(1j * math.tau * turns)


def _cross_cuts(starts: Points, ends: Points) -> list[shapely.LineString]:
    beyond = _OVERSHOOT * (ends - starts)
    return list(shapely.linestrings(to_xy(np.column_stack([starts - beyond, ends + beyond]))))
