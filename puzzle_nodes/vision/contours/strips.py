"""Read the colours along a curve of any length."""

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points
from puzzle_nodes.model.plane.patch import Patch

_MOST_POINTS = 32_000
"""OpenCV remaps no more than 32,767 points to a row."""


def strip_at(patch: Patch, probes: Points) -> Floats:
    """Return the colours at (depths, points) probes, along a new last axis."""
    if probes.shape[1] <= _MOST_POINTS:
        return patch.colours_at(probes)
    lengths = np.array_split(probes, 1 + probes.shape[1] // _MOST_POINTS, axis=1)
    return np.concatenate([patch.colours_at(length) for length in lengths], axis=1)
