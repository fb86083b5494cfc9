"""All the outlines of a puzzle as one array, with a distance field for each piece."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from puzzle_nodes.matching.neighbourhood import LARGE, ranges
from puzzle_nodes.matching.windows.rings import STEP, Rings
from puzzle_nodes.model.plane.axes import axes_of
from puzzle_nodes.model.plane.geometry import (
    SUBPIXEL_BITS,
    Floats,
    Ints,
    Points,
    fixed_point,
    outward_normals,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.puzzle.piece import Outlined

MARGIN = 0.2
"""How far around a piece its distance field reaches."""

_CELL = 0.025
_LEVEL = 0.004
"""The unit of the stored distances, which are bytes."""


def rings_of(piece: Outlined, size: float) -> list[Points]:
    """Return a piece's outline and its holes in piece sizes, each with the card on its left."""
    return [piece.outline / size, *(hole[::-1] / size for hole in piece.holes)]


class Outlines(Rings):
    """Pieces are numbered by their place in the list.

    Each outline is grown by half the `gap` that the cut left, so that mates coincide.
    """

    def __init__(self, shapes: Sequence[Sequence[Points]], gap: float) -> None:
        self.gap = gap
        super().__init__([_grown(ring, gap / 2) for shape in shapes for ring in shape])
        owner = np.repeat(np.arange(len(shapes)), [len(shape) for shape in shapes])
        self.piece = np.repeat(owner, self.lengths)
        self.counts = np.bincount(self.piece)
        self.starts = np.cumsum(self.counts) - self.counts
        self.radii: Floats = np.maximum.reduceat(np.abs(self.points), self.starts)
        self.large = self.radii > LARGE
        hulls = (cv2.convexHull(to_xy(shape[0][::4]).astype(np.float32)) for shape in shapes)
        self.spans: Floats = np.array(list(map(cv2.contourArea, hulls)))
        """The area of each one's convex hull. That of a built frame is the whole puzzle's."""
        self.bends = self.blurred(self.curvatures, 2 * STEP)
        """The curvature without the scan's noise."""
        corners, distances, nearest = zip(
            *map(_field, map(self.rings, range(len(shapes)))), strict=True
        )
        self._corners = np.array(corners, np.complex64)
        self._heights, self._widths = np.array([each.shape for each in distances], np.int32).T
        areas = self._heights.astype(int) * self._widths
        self._offsets = np.cumsum(areas) - areas
        self._distances = np.concatenate(distances, axis=None)
        self._nearest = np.concatenate(nearest, axis=None)

    @cached_property
    def axes(self) -> Points:
        return np.array([axes_of(self.rings(piece)) for piece in range(len(self.counts))])

    def owner(self, points: Ints) -> Ints:
        return self.piece[points]

    def rings(self, piece: int) -> list[Points]:
        own = slice(self.starts[piece], self.starts[piece] + self.counts[piece])
        return np.split(self.points[own], np.flatnonzero(np.diff(self.ring_start[own])) + 1)

    def points_of(self, pieces: Ints, stride: int = 1) -> tuple[Ints, Ints]:
        """Return every `stride`th point of these pieces, and the place in `pieces` of each."""
        steps, run = ranges(np.zeros(len(pieces), int), self.counts[pieces] // stride)
        return self.starts[pieces][run] + steps * stride, run

    def rough_distances(self, pieces: Ints, places: Points) -> Floats:
        """Return how far each place, in its piece's frame, is outside it, to within a `STEP`."""
        return self._distances[self._cells(pieces, places)] * np.float32(_LEVEL)

    def distances(self, pieces: Ints, places: Points) -> tuple[Floats, Ints, Points]:
        """Return the signed distances, the nearest points, and the normals at the feet."""
        cells = self._cells(pieces, places)
        nearest = self._nearest[cells] + self.starts[pieces]
        normals, curvatures = self.normals[nearest], self.curvatures[nearest]
        offsets = (places - self.points[nearest]) * normals.conj()
        # Between its points, an outline is taken to follow its osculating circle.
        turns = curvatures * offsets.imag
        exact, rough = offsets.real + turns * offsets.imag / 2, self._distances[cells] * _LEVEL
        normals = normals * (1 + 1j * turns) / np.sqrt(1 + turns**2)
        close = (np.abs(offsets.imag) < 2 * STEP) & (np.abs(exact - rough) < 2 * STEP)
        return np.where(close, exact, rough).astype(np.float32), nearest, normals

    def _cells(self, pieces: Ints, places: Points) -> Ints:
        at, widths = (places - self._corners[pieces]) * (1 / _CELL), self._widths[pieces]
        x = np.minimum(np.maximum(at.real.astype(np.int32), 0), widths - 1)
        y = np.minimum(np.maximum(at.imag.astype(np.int32), 0), self._heights[pieces] - 1)
        return self._offsets[pieces] + (y * widths + x)


def _grown(ring: Points, by: float) -> Points:
    return ring + by * outward_normals(smooth_closed(ring, 1.0)) if by else ring


def _field(rings: Sequence[Points]) -> tuple[complex, Ints, Ints]:
    """Return a raster's corner, and for each cell its signed distance and its nearest point."""
    points = np.concatenate(rings)
    corner = complex(points.real.min(), points.imag.min()) - MARGIN * (1 + 1j)
    at = (points - corner) / _CELL
    x, y, border = at.real.astype(int), at.imag.astype(int), round(MARGIN / _CELL) + 1
    far = np.ones((y.max() + border, x.max() + border), np.uint8)
    far[y, x] = 0
    distances, labels = cv2.distanceTransformWithLabels(
        far, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    labels = np.asarray(labels, np.int32)
    point = np.zeros(len(points) + 1, np.min_scalar_type(max(256, len(points))))
    point[labels[y, x]] = np.arange(len(points))
    inside = np.zeros_like(far)
    polygons = [fixed_point((ring - corner) / _CELL - 0.5 - 0.5j) for ring in rings]
    cv2.fillPoly(inside, polygons, (1,), shift=SUBPIXEL_BITS)
    levels = np.minimum(distances * (_CELL / _LEVEL), 127).astype(np.int8)
    return corner, np.where(inside, -levels, levels), point[labels]
