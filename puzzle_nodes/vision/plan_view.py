"""A shot as a function of the table: how far each point's grey is from the bare table's."""

import math

import cv2
import numpy as np

from puzzle_nodes.model.camera import Lens, View
from puzzle_nodes.model.geometry import Floats, Image, Ints, Points, to_xy
from puzzle_nodes.model.pose import Box

_KNOT_CELLS = 16
"""The lens is worked out for every so many cells of a raster, and is linear between."""

SUBPIXEL_BITS = 4


class PlanView:
    def __init__(self, grey: Image, lens: Lens, view: View, ground: float) -> None:
        self._lens, self._view = lens, view
        self._contrast = cv2.absdiff(grey, np.array([ground]))
        self.mm_per_px = abs(view.height_mm) / lens.focal_px

    def pixels(self, points_mm: Points) -> Points:
        return self._view.pixels_from_table(self._lens, points_mm)

    def shows(self, pixels: Points) -> Floats:
        """Return the share of these pixels, along the last axis, that is within the frame."""
        x, y = pixels.real, -pixels.imag
        inside = (x >= 0) & (y >= 0) & (x < self._lens.width - 1) & (y < self._lens.height - 1)
        return np.asarray(inside.mean(axis=-1))

    def at(self, pixels: Points) -> Floats:
        """Return the contrast at a two-dimensional array of pixels. It is zero out of frame."""
        maps = to_xy(pixels.conj()).astype(np.float32)
        return np.asarray(cv2.remap(self._contrast, maps, None, cv2.INTER_LINEAR), np.float32)  # type: ignore[call-overload]

    def raster(self, area: Box, cell_mm: float) -> Image:
        """Return the contrast on a grid whose cell (row, column) is that far up and right of low.

        A cell takes the least within it, so that a thin seam stays dark.
        """
        rows, cols = (
            math.ceil(n / cell_mm / _KNOT_CELLS) for n in (area.size.imag, area.size.real)
        )
        knots = np.arange(-1, cols + 1) + 1j * np.arange(-1, rows + 1)[:, None]
        cells = (knots + 0.5 + 0.5j) * _KNOT_CELLS - 0.5 - 0.5j
        coarse = to_xy(self.pixels(area.low + cells * cell_mm).conj()).astype(np.float32)
        maps = cv2.resize(coarse, None, fx=_KNOT_CELLS, fy=_KNOT_CELLS)
        maps = maps[_KNOT_CELLS:-_KNOT_CELLS, _KNOT_CELLS:-_KNOT_CELLS]
        width = 2 * round(cell_mm / self.mm_per_px / 2) + 1
        least = cv2.erode(self._contrast, np.ones((width, width), np.uint8))
        return np.asarray(cv2.remap(least, maps, None, cv2.INTER_LINEAR), np.uint8)  # type: ignore[call-overload]


def cells_of(points_mm: Points, low: complex, cell_mm: float) -> Ints:
    """Return points as vertices for OpenCV to draw on a raster, with `SUBPIXEL_BITS`."""
    return np.asarray(np.rint(to_xy((points_mm - low) / cell_mm) * 2**SUBPIXEL_BITS), np.int32)
