"""All the outlines of a puzzle as one array, with a distance field for each piece."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from puzzle_nodes.matching.neighbourhood import LARGE, ranges
from puzzle_nodes.model.geometry import (
    SUBPIXEL_BITS,
    Floats,
    Ints,
    Points,
    edges_of,
    fixed_point,
    outward_normals,
    resample_closed,
    smooth_closed,
)
from puzzle_nodes.model.piece import Outlined

STEP = 0.025
"""Between the points of an outline, in piece sizes."""

MARGIN = 0.2
"""How far around a piece its distance field reaches."""

_CELL = 0.025
_LEVEL = 0.004
"""The unit of the stored distances, which are bytes."""


def rings_of(piece: Outlined, size: float) -> list[Points]:
    """Return a piece's outline and its holes in piece sizes, each with the card on its left."""
    return [piece.outline / size, *(hole[::-1] / size for hole in piece.holes)]


class Outlines:
    """Pieces are numbered by their place in the list, and points through all the pieces.

    Each outline is grown by half the `gap` that the cut left, so that mates coincide.
    """

    def __init__(self, shapes: Sequence[Sequence[Points]], gap: float) -> None:
        self.gap = gap
        grown = [[_grown(ring, gap / 2) for ring in shape] for shape in shapes]
        rings = [ring for shape in grown for ring in shape]
        self.points: Points = np.concatenate(rings).astype(np.complex64)
        self.counts = np.array([sum(map(len, shape)) for shape in grown])
        self.starts = np.cumsum(self.counts) - self.counts
        self.piece = np.repeat(np.arange(len(grown)), self.counts)
        self.radii: Floats = np.maximum.reduceat(np.abs(self.points), self.starts)
        self.large = self.radii > LARGE
        lengths = self._lengths = np.array([len(ring) for ring in rings], np.int32)
        self.ring_start = np.repeat(np.cumsum(lengths) - lengths, lengths)
        self.ring_length = np.repeat(lengths, lengths)
        self.normals: Points = np.concatenate(list(map(outward_normals, rings)), dtype=np.complex64)
        steps = self.points[self.along(np.arange(len(self.points)), 1)] - self.points
        turns = np.angle(steps * steps[self.along(np.arange(len(steps)), -1)].conj())
        self.curvatures = self.blurred(turns / STEP, 0.8 * STEP)
        """Positive where the piece is convex."""
        self.bends = self.blurred(self.curvatures, 2 * STEP)
        """The curvature without the scan's noise."""
        corners, distances, nearest = zip(*map(_field, grown), strict=True)
        self._corners = np.array(corners, np.complex64)
        self._heights, self._widths = np.array([each.shape for each in distances], np.int32).T
        areas = self._heights.astype(int) * self._widths
        self._offsets = np.cumsum(areas) - areas
        self._distances = np.concatenate(distances, axis=None)
        self._nearest = np.concatenate(nearest, axis=None)

    def along(self, points: Ints, steps: Ints | int) -> Ints:
        """Return the points that lie `steps` farther round the same rings."""
        start = self.ring_start[points]
        return start + (points - start + steps) % self.ring_length[points]

    def at(self, points: Ints, steps: Floats) -> Points:
        """As `along`, for steps that need not be whole. It returns the places."""
        whole = np.floor(steps).astype(int)
        before, after = (self.points[self.along(points, whole + ahead)] for ahead in (0, 1))
        return before + (after - before) * (steps - whole)

    def blurred(self, values: Floats, sigma: float) -> Floats:
        """Return a value for each point, smoothed along the rings by a Gaussian."""
        reach, lengths = math.ceil(3 * sigma / STEP), self._lengths
        steps, ring = ranges(np.full(len(lengths), -reach), lengths + 2 * reach)
        padded = values[(np.cumsum(lengths) - lengths)[ring] + steps % lengths[ring]]
        smooth = gaussian_filter1d(padded.astype(np.float32), sigma / STEP, radius=reach)
        return np.asarray(smooth[(steps >= 0) & (steps < lengths[ring])])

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
    ring = ring + by * outward_normals(smooth_closed(ring, 1.0))
    return resample_closed(ring, max(12, round(np.abs(edges_of(ring)).sum() / STEP)))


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
