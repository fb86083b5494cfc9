"""Many closed curves as one array of evenly spaced points."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from puzzle_nodes.matching.neighbourhood import ranges
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, edges_of, resample_closed, unit

STEP = 0.025
"""Between the points of a ring, in piece sizes."""


class Rings:
    """Each ring has the card on its left. Points are numbered through all the rings."""

    def __init__(self, curves: Sequence[Points]) -> None:
        counts = (max(12, round(np.abs(edges_of(curve)).sum() / STEP)) for curve in curves)
        rings = list(map(resample_closed, curves, counts))
        self.points: Points = np.concatenate(rings).astype(np.complex64)
        self.lengths = np.array([len(ring) for ring in rings], np.int32)
        self.ring_start = np.repeat(np.cumsum(self.lengths) - self.lengths, self.lengths)
        self.ring_length = np.repeat(self.lengths, self.lengths)
        ahead, behind = (self.points[self.along(np.arange(len(self.points)), n)] for n in (1, -1))
        self.normals = unit(-1j * (ahead - behind)).astype(np.complex64)
        turns = np.angle((ahead - self.points) * (self.points - behind).conj())
        self.curvatures = self.blurred(turns / STEP, 0.8 * STEP)
        """Positive where the card is convex."""

    def owner(self, points: Ints) -> Ints:
        """Return the shape that each point belongs to. Bare rings are all one."""
        return np.zeros(len(points), int)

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
        reach, lengths = math.ceil(3 * sigma / STEP), self.lengths
        steps, ring = ranges(np.full(len(lengths), -reach), lengths + 2 * reach)
        padded = values[(np.cumsum(lengths) - lengths)[ring] + steps % lengths[ring]]
        smooth = gaussian_filter1d(padded.astype(np.float32), sigma / STEP, radius=reach)
        return np.asarray(smooth[(steps >= 0) & (steps < lengths[ring])])
