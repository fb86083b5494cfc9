"""Cut a rectangle into jigsaw pieces, as a steel die does."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from scipy.interpolate import CubicSpline

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import (
    Flags,
    Floats,
    Ints,
    Points,
    centroid,
    from_xy,
    to_xy,
)
from puzzle_nodes.model.plane.shapes import outline_of

PITCH_MM = 19.0
CUT_WIDTH_MM = 0.1
FEWEST_PIECES = 4
MOST_PIECES = 200_000

_CORNER_RADIUS_MM = 0.25

# The knots of half a cut, from a corner to the top of the tab. The cut runs from -0.5 to 0.5.
_HALF = np.array([-0.5, -0.35 - 0.012j, -0.2 - 0.035j, -0.095 + 0.0j, -0.09 + 0.075j,
                  -0.135 + 0.17j, -0.095 + 0.25j])  # fmt: skip
TAB_KNOTS = np.concatenate([_HALF, [0.275j], -_HALF[::-1].conj()])
IN_TAB = np.array([0, 0.1, 0.6] + [1.0] * 9 + [0.6, 0.1, 0])
_CUT_POINTS = 80

# Deviations between cuts, in pitches. They are small: a real die repeats much the same tab.
_CORNER_DRIFT = 0.03
_TAB_SHIFT = 0.04
_TAB_SCALE = 0.06
_TAB_LEAN = 0.08
_KNOT_DRIFT = 0.005

THINNEST_NECK = 0.12


@dataclass(frozen=True, eq=False)
class CutPiece:
    row: int
    col: int
    """Both are zero in a cut that is no grid."""
    outline_mm: Points
    """About its centroid, upright as in the finished puzzle."""
    centre_mm: complex
    """In the finished puzzle."""
    twins: tuple[tuple[int, int, bool], ...] = ()
    """The other (row, col) that it fits, and whether it takes a half turn to."""
    flaw: str = ""
    on_border: bool = False
    puzzle: int = 0
    """Which of a box's puzzles it belongs to. Each stranger has one of its own."""
    built: bool = False
    """Whether it is joined already, in the built part."""


def grid_for(count: int, copies: int = 1) -> tuple[int, int]:
    """Return the (rows, columns) nearest to `count` pieces, at most twice as wide as tall."""
    if not FEWEST_PIECES <= count <= MOST_PIECES:
        raise BadInput(f"a puzzle has {FEWEST_PIECES} to {MOST_PIECES:,} pieces, not {count:,}")
    if copies > 1:
        # Every second copy is turned half round, so the seam has to be its own image.
        rows = 2 * max(1, round(math.sqrt(count / 1.5) / 2))
        return rows, copies * max(2, round(count / rows / copies))
    grids = [
        (rows, min(max(round(count / rows), rows), 2 * rows))
        for rows in range(2, math.isqrt(count) + 2)
    ]
    return min(grids, key=lambda grid: (abs(grid[0] * grid[1] - count), grid[1] / grid[0]))


def cut_puzzle(
    rows: int, cols: int, rng: np.random.Generator, copies: int = 1, variety: float = 1.0
) -> list[CutPiece]:
    """Return the pieces row by row. Neighbours lie `CUT_WIDTH_MM` apart.

    One die may cut several `copies` side by side, every second one turned half round.
    With a `variety` of zero, all the tabs are the same.
    """
    across, down = _die(rows, cols // copies, rng, copies > 1, variety)
    if copies > 1:
        across, down = _repeat(across, copies), _repeat(down, copies)
        seams = np.arange(1, copies) * (cols // copies + 1)
        down = np.delete(down, seams, axis=1)  # each seam came with the copies on both its sides
    line = np.linspace(0, 1, _CUT_POINTS)
    for border in (across[0], across[-1], down[:, 0], down[:, -1]):
        border[:] = border[:, :1] + (border[:, -1:] - border[:, :1]) * line

    pieces = []
    for row in range(rows):
        rings = np.hstack(
            [
                across[row + 1, :, :-1],
                down[row, 1:, :0:-1],
                across[row, :, :0:-1],
                down[row, :-1, :-1],
            ]
        )
        shapes = shapely.polygons(to_xy(rings * PITCH_MM))
        for col, shape in enumerate(as_cut(shapes)):
            outline = outline_of(shape)
            centre, twins = centroid(outline), _twins(row, col, rows, cols, copies)
            outer = row in (0, rows - 1) or col in (0, cols - 1)
            pieces.append(CutPiece(row, col, outline - centre, centre, twins, on_border=outer))
    return pieces


def _repeat(cuts: Points, copies: int) -> Points:
    """Return a die's cuts several times side by side, every second time turned half round."""
    size = complex(round(cuts.real[:, -1, -1].mean()), round(cuts.imag[-1, :, -1].mean()))
    turned = size - cuts[::-1, ::-1, ::-1]
    return np.hstack([(turned if n % 2 else cuts) + n * size.real for n in range(copies)])


def _twins(
    row: int, col: int, rows: int, cols: int, copies: int
) -> tuple[tuple[int, int, bool], ...]:
    width = cols // copies
    own, within = divmod(col, width)
    places = [
        (rows - 1 - row, (n + 1) * width - 1 - within, True)
        if (n - own) % 2
        else (row, n * width + within, False)
        for n in range(copies)
        if n != own
    ]
    # The outer edges are cut straight.
    return tuple(place for place in places if (place[1] in (0, cols - 1)) == (col in (0, cols - 1)))


def _die(
    rows: int, cols: int, rng: np.random.Generator, seams: bool, variety: float
) -> tuple[Points, Points]:
    """Return the cuts across and down. With `seams`, each end is the same when turned round."""
    drift = variety * _CORNER_DRIFT * bounded_normal(rng, (2, rows + 1, cols + 1))
    drift[0, :, [0, -1]] = drift[1, [0, -1]] = 0
    if seams:
        drift[1, :, [0, -1]] = 0
    corners = np.arange(cols + 1) + drift[0] + 1j * (drift[1] - np.arange(rows + 1)[:, None])
    # Tabs mostly alternate, which gives the classic piece, but some cuts go the other way.
    chequer = 1 - 2 * ((np.arange(rows + 1)[:, None] + np.arange(cols + 1)) % 2)
    across = _cuts(corners[:, :-1], corners[:, 1:], chequer[:, :-1], rng, variety)
    down = _cuts(corners[:-1], corners[1:], chequer[:-1], rng, variety)
    while True:
        for col in (0, cols) if seams else ():
            down[rows // 2 :, col] = complex(2 * col, -rows) - down[rows // 2 - 1 :: -1, col, ::-1]
        if not (thin := _too_thin(across, down)).any():
            return across, down
        # Drawing the cuts left and right of a piece again is enough to move its blanks apart.
        again = np.pad(thin, ((0, 0), (0, 1))) | np.pad(thin, ((0, 0), (1, 0)))
        if seams:
            again[:, [0, -1]] |= again[::-1, [0, -1]]
        down[again] = _cuts(
            corners[:-1][again], corners[1:][again], chequer[:-1][again], rng, variety
        )


def _too_thin(across: Points, down: Points) -> Flags:
    """Return which pieces have two blanks so close together that a corner would tear off."""
    tab = slice(_CUT_POINTS // 4, -_CUT_POINTS // 4, 3)
    across, down = across[..., tab], down[..., tab]
    thin = np.zeros((len(down), across.shape[1]), bool)
    for row in range(len(down)):
        level = np.hstack([across[row], across[row + 1]])
        upright = np.hstack([down[row, :-1], down[row, 1:]])
        thin[row] = np.abs(level[:, :, None] - upright[:, None]).min(axis=(1, 2)) < THINNEST_NECK
    return thin


def as_cut(shapes: Any) -> Any:
    """Return shapes less half the cut's width, with their corners worn."""
    inset = shapely.buffer(shapes, -CUT_WIDTH_MM / 2 - _CORNER_RADIUS_MM, quad_segs=3)
    return shapely.buffer(inset, _CORNER_RADIUS_MM, quad_segs=3)


def bounded_normal(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Return normal deviates without the rare large ones, which would make cuts cross."""
    return 3 * np.tanh(rng.standard_normal(shape) / 3)


def _cuts(
    starts: Points, ends: Points, way: Ints, rng: np.random.Generator, variety: float
) -> Points:
    """Return a tabbed curve from each start to its end, along a new last axis."""
    shape = (*starts.shape, 1)
    shift, rise, wide, tall, lean = bounded_normal(rng, (5, *shape))
    change = (
        _TAB_SHIFT * (shift + 0.5j * rise)
        + _TAB_SCALE * (wide * TAB_KNOTS.real + 1j * tall * TAB_KNOTS.imag)
        + _TAB_LEAN * lean * TAB_KNOTS.imag
    )
    drift = from_xy(bounded_normal(rng, (*starts.shape, len(TAB_KNOTS), 2))) * _KNOT_DRIFT
    knots = TAB_KNOTS + variety * change * IN_TAB + variety * drift * (IN_TAB > 0) + 0.5
    flipped = (way > 0) ^ (rng.random(starts.shape) < 0.2)
    knots = np.where(flipped[..., None], knots.conj(), knots)
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(TAB_KNOTS)))])
    spline = CubicSpline(along, np.eye(len(TAB_KNOTS)), bc_type="natural")
    curves = knots @ spline(np.linspace(0, along[-1], _CUT_POINTS)).T
    return np.asarray(starts[..., None] + (ends - starts)[..., None] * curves)
