"""A shot as a function of the table: how far each point's colour is from the bare table's."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Ints,
    Points,
    centroid,
    fixed_point,
    signed_area,
    to_xy,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.camera import Extrinsics
from puzzle_nodes.model.robot.lens import Intrinsics

_PORTRAIT_PX = 150
"""Across a piece, at most."""

_KNOT_CELLS = 16
"""The lens is worked out for every so many cells of a raster, and is linear between."""


class PlanView:
    def __init__(
        self,
        image: Image,
        lens: Intrinsics,
        view: Extrinsics,
        ground: Sequence[float],
        face: Sequence[float] = (),
    ) -> None:
        """`ground` is the table's grey, or its colour if that is to be looked at."""
        self._image, self._lens, self._view = image, lens, view
        self._ground, self._face = ground, face
        self.mm_per_px = abs(view.height_mm) / lens.focal_px
        self.coloured = len(ground) == 3

    def seeking(self, face: Sequence[float]) -> "PlanView":
        """Return the view in which only this colour stands out, and side walls do not."""
        return PlanView(self._image, self._lens, self._view, self._ground, face)

    @cached_property
    def _contrast(self) -> Image:
        if len(self._ground) == 1:
            # On a dark table, whatever is darker still is a shadow.
            differ = cv2.subtract if self._ground[0] < 128 else cv2.absdiff
            return np.asarray(differ(grey_of(self._image), np.array(self._ground, float)), np.uint8)
        blue, green, red = cv2.split(
            cv2.absdiff(self._image, np.array([*(self._face or self._ground), 0.0]))
        )
        away = np.asarray(cv2.max(cv2.max(blue, green), red), np.uint8)
        if not self._face:
            return away
        full = max(abs(own - bare) for own, bare in zip(self._face, self._ground, strict=True))
        return np.asarray(
            cv2.LUT(away, np.clip(full - np.arange(256), 0, 255).astype(np.uint8)), np.uint8
        )

    def colour_patch(self, area: Box, cell_mm: float) -> Patch:
        """Return what is seen in an area, from straight above."""
        return from_above(self._image, self.pixels, area, cell_mm)

    def portrait(self, outline: Points) -> Patch:
        """Return a piece's picture, about its centroid."""
        cell_mm = max(self.mm_per_px, math.sqrt(signed_area(outline)) / _PORTRAIT_PX)
        seen = self.colour_patch(Box.around(outline), cell_mm)
        return Patch(seen.image, seen.first_pixel - centroid(outline), cell_mm)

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

    def colours(self, pixels: Points) -> Floats:
        """Return the channels at a two-dimensional array of pixels, along a new last axis."""
        return Patch(self._image, 0j, 1).colours_at(pixels)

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


def grey_of(image: Image) -> Image:
    return (
        image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)
    )


def from_above(
    image: Image, to_pixels: Callable[[Points], Points], area: Box, cell_mm: float
) -> Patch:
    """Return a colour picture of an area of the table, with cells of this size."""
    rows, cols = (math.ceil(n / cell_mm) + 1 for n in (area.size.imag, area.size.real))
    first = complex(area.low.real, area.high.imag)
    pixels = to_pixels(first + cell_mm * (np.arange(cols) - 1j * np.arange(rows)[:, None]))
    frame = Box(complex(0, 1 - image.shape[0]), complex(image.shape[1] - 1))
    box = Box.around(pixels).grown(2)
    seen = Patch.around(image, Box(frame.nearest(box.low), frame.nearest(box.high)).corners(), 0, 1)
    cell_px = float(np.abs(np.diff(pixels)).mean())
    if cell_px > 1.5:
        soft = np.asarray(cv2.GaussianBlur(seen.image, (0, 0), cell_px / 2.5), np.uint8)
        seen = Patch(soft, seen.first_pixel, 1)
    colours = np.broadcast_to(seen.colours_at(pixels), (rows, cols, 3))
    return Patch(colours.astype(np.uint8), first, cell_mm)


def cells_of(points_mm: Points, low: complex, cell_mm: float) -> Ints:
    """Return points as vertices for OpenCV to draw on a raster, with `SUBPIXEL_BITS`."""
    return fixed_point((points_mm - low) / cell_mm)
