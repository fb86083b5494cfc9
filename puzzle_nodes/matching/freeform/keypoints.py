"""The points of an outline that its mate has too: where the smoothed curvature peaks.

Tabs can be so alike that sliding a window by half a `STEP` changes it more than taking another
tab does. So windows are centred on these peaks, which are found to a fraction of a step.
"""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.freeform.rings import STEP, Rings
from puzzle_nodes.model.geometry import Floats, Ints, Points

WINDOW_POINTS = 25

_BLUR = 0.125
"""The curvature is smoothed over this share of a window."""

_LEAST_TURN = 0.35
"""In radians for each window's length. A straighter window fits almost anywhere."""

_A_SEAM = 3.3
"""The keypoints of a seam, times the length of their windows. A tab and shoulders have three."""


@dataclass(frozen=True, eq=False)
class Keypoints:
    length: float
    """Of a window, in piece sizes."""
    point: Ints
    piece: Ints
    windows: Points
    """(n, WINDOW_POINTS), each in its piece's frame."""
    curvature: Floats

    def seams(self, count: int) -> float:
        """Return about how many seams, each seen from one side, so many of these keypoints make."""
        return max(4.0, count * self.length / _A_SEAM)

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
    return Keypoints(length, peaks, outlines.owner(peaks), windows, curvature[peaks])
