"""Find bare table."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.ndimage import maximum_filter

from puzzle_nodes.model.plane.geometry import Flags
from puzzle_nodes.model.plane.pose import Box

_CELL_MM = 2.0


def bare_centre(size: complex, taken: Iterable[Box], reach: Box, near: complex) -> complex | None:
    """Return the middle of the bare rectangle of this size that is nearest to a point, if any."""
    window = [2 * math.ceil(length / 2 / _CELL_MM) + 1 for length in (size.imag, size.real)]
    blocked = maximum_filter(_cells(taken, reach), window, mode="constant", cval=True)
    row, col = np.nonzero(~blocked)
    centres = reach.low + (col + 0.5 + 1j * (row + 0.5)) * _CELL_MM
    return complex(centres[np.abs(centres - near).argmin()]) if len(centres) else None


def bare_cells(size: float, taken: Iterable[Box], reach: Box, near: complex) -> list[complex]:
    """Return the middles of bare squares that do not overlap, column by column from a point."""
    step = math.ceil(size / _CELL_MM)
    blocked = maximum_filter(_cells(taken, reach), step + 1, mode="constant", cval=True)
    centres = []
    for col in np.argsort(
        np.abs(reach.low.real + np.arange(blocked.shape[1]) * _CELL_MM - near.real)
    ):
        # The gaps among the pieces are passed over, so that the squares lie together.
        if (free := np.flatnonzero(~blocked[:, col])).size > len(blocked) / 4:
            for row in _spaced(free.tolist(), step):
                centres.append(reach.low + complex(col + 0.5, row + 0.5) * _CELL_MM)
            blocked[:, max(0, col - step + 1) : col + step] = True
    return centres


def _spaced(rows: list[int], step: int) -> list[int]:
    kept = rows[:1]
    for row in rows:
        kept += [row] * (row >= kept[-1] + step)
    return kept


def largest_bare(taken: Iterable[Box], reach: Box) -> Box:
    """Return the bare rectangle with the most area. It is empty if there is none."""
    cells = _cells(taken, reach)
    columns = np.arange(cells.shape[1])
    # For each cell: how far it is bare downwards, and how far that stretch can spread each way.
    depth, left, right = (
        np.zeros_like(columns),
        np.zeros_like(columns),
        np.full_like(columns, len(columns)),
    )
    most, best = 0, Box(0j, 0j)
    for row, blocked in enumerate(cells):
        begins = np.maximum.accumulate(np.where(blocked, columns + 1, 0))
        ends = np.minimum.accumulate(np.where(blocked, columns, len(columns))[::-1])[::-1]
        depth = np.where(blocked, 0, depth + 1)
        left = np.where(blocked, 0, np.maximum(left, begins))
        right = np.where(blocked, len(columns), np.minimum(right, ends))
        areas = depth * (right - left)
        if areas[col := areas.argmax()] > most:
            low, high = complex(left[col], row + 1 - depth[col]), complex(right[col], row + 1)
            most, best = areas[col], Box(low * _CELL_MM, high * _CELL_MM)
    return Box(reach.low + best.low, reach.low + best.high)


def _cells(taken: Iterable[Box], reach: Box) -> Flags:
    cells = np.zeros((int(reach.size.imag / _CELL_MM), int(reach.size.real / _CELL_MM)), bool)
    for box in taken:
        low, high = ((corner - reach.low) / _CELL_MM for corner in (box.low, box.high))
        rows = slice(max(0, math.floor(low.imag)), max(0, math.ceil(high.imag)))
        cells[rows, max(0, math.floor(low.real)) : max(0, math.ceil(high.real))] = True
    return cells
