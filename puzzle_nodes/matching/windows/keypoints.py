"""The points of an outline that its mate has too: where the smoothed curvature peaks.

Tabs can be so alike that sliding a window by half a `STEP` changes it more than taking another
tab does. So windows are centred on these peaks, which are found to a fraction of a step.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from puzzle_nodes.matching.windows.rings import STEP, Rings
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points

WINDOW_POINTS = 25

_BLUR = 0.125
"""The curvature is smoothed over this share of a window."""

_LEAST_TURN = 0.35
"""In radians for each window's length. A straighter window fits almost anywhere."""

_AROUND = np.array([-4, 0, 4])

_TAB, _A_SEAM = 3.0, 3.8
"""A keypoint that turns so far in a window counts in full. A seam with a tab has so many."""


@dataclass(frozen=True, eq=False)
class Keypoints:
    length: float
    """Of a window, in piece sizes."""
    point: Ints
    piece: Ints
    windows: Points
    """(n, WINDOW_POINTS), each in its piece's frame."""
    curvature: Floats
    around: Ints
    """(n, 3) the point itself, and one a little way off on either side."""

    @cached_property
    def strong(self) -> Flags:
        """Which turn as much as a tab's head does."""
        return np.asarray(np.abs(self.curvature) * self.length > _TAB)

    def seams(self, which: Ints | slice = slice(None)) -> float:
        """Return about how many seams these keypoints make, counting each from both sides."""
        bending = np.minimum(np.abs(self.curvature[which]) * self.length / _TAB, 1) ** 2
        return max(4.0, float(bending.sum()) / _A_SEAM)

    @property
    def step(self) -> float:
        return self.length / (WINDOW_POINTS - 1)


def find_keypoints(outlines: Rings, length: float) -> Keypoints:
    curvature = outlines.blurred(outlines.curvatures, _BLUR * length)
    here, every = np.abs(curvature), np.arange(len(curvature))
    before, after = here[outlines.along(every, -1)], here[outlines.along(every, 1)]
    peaks = np.flatnonzero((here > before) & (here >= after) & (here * length > _LEAST_TURN))
    before, here, after = before[peaks], here[peaks], after[peaks]
    vertex = (before - after) / (before - 2 * here + after - 1e-12) / 2
    steps = vertex[:, None] + np.linspace(-0.5, 0.5, WINDOW_POINTS) * length / STEP
    windows = outlines.at(peaks[:, None], steps).astype(np.complex64)
    around = outlines.along(peaks[:, None], _AROUND)
    return Keypoints(length, peaks, outlines.owner(peaks), windows, curvature[peaks], around)
