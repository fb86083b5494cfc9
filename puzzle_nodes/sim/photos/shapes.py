"""The outlines of one photo's pieces, each of about unit area and about its centroid."""

from functools import cache

import numpy as np
import shapely
from scipy.interpolate import CubicSpline

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Points,
    centroid,
    resample_closed,
    signed_area,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS
from puzzle_nodes.sim.photos.joined import Tiling
from puzzle_nodes.sim.photos.paint import Rng, heading, spread
from puzzle_nodes.sim.puzzles import CUTS, GRID
from puzzle_nodes.sim.puzzles.cuts import cut_pieces

_KINDS = 24
"""A photo has no more shapes than this. Further pieces repeat them, turned and flipped."""

_DIES = 6
_NARROWEST = 0.045
"""Half the width of the thinnest neck."""


def any_shapes(rng: Rng, count: int) -> list[Points]:
    """Most are of a grid, with tabs in a style of their own. The rest are of the other cuts."""
    kinds = min(count, _KINDS)
    if rng.random() < 0.7:
        shapes = _of_a_grid(rng, kinds)
    else:
        cut = _other_cut(rng.choice([cut for cut in CUTS if cut != GRID]), rng.integers(_DIES))[0]
        shapes = [_warped(rng, cut[n]) for n in rng.permutation(len(cut))[:kinds]]
    shapes = [resample_closed(shape - centroid(shape), OUTLINE_POINTS) for shape in shapes]
    flipped = [shape[::-1].conj() for shape in shapes]
    return [(shapes + flipped)[n % (2 * kinds)] for n in range(count)]


def any_tiling(rng: Rng, rows: int, columns: int) -> Tiling:
    """Return a whole puzzle. Most are grids of this size, and the rest are of the other cuts."""
    if rng.random() < 0.8:
        return grid_tiling(rng, rows, columns)
    outlines, homes = _other_cut(rng.choice([cut for cut in CUTS if cut != GRID]), rng.integers(99))
    return Tiling([outline + home for outline, home in zip(outlines, homes, strict=True)])


def grid_tiling(rng: Rng, rows: int, columns: int) -> Tiling:
    """A child's puzzle has oblong pieces with small tabs, and so have some of these."""
    style, variety, worn = rng.random(6), spread(rng, 0.08, 0.3), spread(rng, 0.5, 2)
    aspect, tab = spread(rng, 1, 1.25), min(1, rng.uniform(0.6, 1.8))
    down, across = np.mgrid[: rows + 1, : columns + 1]
    drift = 0.15 * variety * rng.standard_normal((2, rows + 1, columns + 1))
    drift[0, :, [0, -1]] = drift[1, [0, -1]] = 0
    corners = (across + drift[0]) * aspect + 1j * (down + drift[1]) / aspect
    regular = rng.random() < 0.4

    def side(row: int, column: int, up: int) -> Points:
        way = (-1) ** (row + column + up) if regular else rng.choice([1, -1])
        way *= column not in (0, columns) if up else row not in (0, rows)
        start, end = corners[row, column], corners[row + up, column + 1 - up]
        own = np.clip(style + rng.normal(0, variety, 6), 0, 1)
        return np.append(_side(rng, start, end, way, own, variety, tab), end)

    while True:
        level = [[side(r, c, 0) for c in range(columns)] for r in range(rows + 1)]
        upright = [[side(r, c, 1) for c in range(columns + 1)] for r in range(rows)]
        rings = (
            (level[r][c], upright[r][c + 1], level[r + 1][c][::-1], upright[r][c][::-1])
            for r in range(rows)
            for c in range(columns)
        )
        outlines = [resample_closed(np.concatenate(ring), OUTLINE_POINTS) for ring in rings]
        if all(_is_sturdy(outline, 0.7 * tab) for outline in outlines):
            return Tiling([smooth_closed(outline, worn) for outline in outlines])
        style, variety = style + 0.2 * (0.3 - style), 0.8 * variety


def _is_sturdy(outline: Points, scale: float = 1) -> bool:
    shape = shapely.polygons(to_xy(outline[::3]))
    return shape.is_valid and len(shapely.get_parts(shape.buffer(-scale * _NARROWEST, 2))) == 1


@cache
def _other_cut(cut: str, seed: int) -> tuple[list[Points], list[complex]]:
    """Return the outlines about their centroids, and where those lie."""
    pieces = cut_pieces(60, cut, np.random.default_rng(seed))
    size = np.sqrt(np.median([signed_area(piece.outline_mm) for piece in pieces]))
    return [p.outline_mm / size for p in pieces], [p.centre_mm / size for p in pieces]


def _warped(rng: Rng, outline: Points) -> Points:
    for _ in range(3):
        waves = (outline * heading(rng)).real * rng.uniform(3, 7) + rng.uniform(0, 7)
        outline = outline + rng.uniform(0, 0.04) * heading(rng) * np.sin(waves)
    return outline


def _of_a_grid(rng: Rng, count: int) -> list[Points]:
    style, aspect = rng.random(6), spread(rng, 1, 1.25)
    variety, worn = spread(rng, 0.05, 0.35), spread(rng, 0.5, 2)
    shapes: list[Points] = []
    while len(shapes) < count:
        corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
        corners = corners.real * aspect + 1j * corners.imag / aspect
        corners += 0.2 * variety * (rng.standard_normal(4) + 1j * rng.standard_normal(4))
        ways = np.array([1, -1, 1, -1]) if rng.random() < 0.4 else rng.choice([1, -1], 4)
        ways[: rng.choice(3, p=[0.6, 0.25, 0.15])] = 0
        sides = [
            _side(rng, start, end, way, np.clip(style + rng.normal(0, variety, 6), 0, 1), variety)
            for start, end, way in zip(corners, np.roll(corners, -1), ways, strict=True)
        ]
        outline = resample_closed(np.concatenate(sides), OUTLINE_POINTS)
        outline = smooth_closed(outline, worn)
        if _is_sturdy(outline):
            shapes.append(outline / np.sqrt(signed_area(outline)) * spread(rng, 0.92, 1.08))
        else:
            style += 0.1 * (0.3 - style)
    return shapes


def _side(
    rng: Rng,
    start: complex,
    end: complex,
    way: int,
    style: Floats,
    variety: float,
    scale: float = 1,
) -> Points:
    """Return a side with a tab (-1), a blank (1) or neither."""
    least, most = np.array(
        [[0.055, 1.05, 0.2, -0.02, 0.5, 0.55], [0.13, 1.9, 0.38, 0.13, 0.8, 0.9]]
    )
    neck, head, height, dip, widest, blunt = least + (most - least) * style
    head = min(neck * head + 0.01, 0.21)
    rises = np.array([0, 0.22, widest, 0.93]) * height - dip
    rises[0] += 0.01
    half = np.array([neck + 0.07, neck, head, head * blunt * 0.75]) * -1 + 1j * rises
    tab = np.concatenate([half, [1j * (height - dip)], -half[::-1].conj()])
    tab += variety * (rng.normal(0, 0.15) + rng.normal(0, 0.5) * tab.imag)
    tab, length = scale * tab, abs(end - start)
    shoulders = [
        (tab[k] + at) / 2 + 0.08j * variety * rng.normal()
        for k, at in ((0, -length / 2), (-1, length / 2))
    ]
    knots = np.concatenate([[-length / 2, shoulders[0]], tab, [shoulders[1], length / 2]])
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(knots)))])
    curve = CubicSpline(along, knots, bc_type="natural")(np.linspace(0, along[-1], 70)[:-1])
    curve = curve.real + 1j * way * curve.imag if way else np.linspace(-0.5, 0.5, 70)[:-1] * length
    return np.asarray((start + end) / 2 + curve * (end - start) / length)
