"""The print along a piece's sides."""

import numpy as np

from puzzle_nodes.model.geometry import Floats, Image, Points, unit
from puzzle_nodes.model.piece import SIDE_POINTS

COLOUR_POINTS = SIDE_POINTS // 2

DEPTHS = (0.02, 0.045)
"""How far inside the cut the print is read, in piece sizes: just past the crushed edge, and far
enough from there to show which way the colour is going."""

COLOURS_SHAPE = (4, COLOUR_POINTS, len(DEPTHS), 3)
"""Sides, points along each from its first corner, depths, and blue, green, red."""


def colour_probes(sides: Points, size: float) -> Points:
    """Return the (4, SIDE_POINTS, depths) points at which a piece's print is read."""
    inward = 1j * unit(np.gradient(sides, axis=1))
    probes = sides[..., None] + inward[..., None] * (size * np.array(DEPTHS))
    # The ends would lie on the next side's cut.
    probes[:, [0, -1]] = probes[:, [1, -2]]
    return probes


def side_colours(read: Floats) -> Image:
    """Return a piece's colours, given those at its probes, which may be grey."""
    pairs = read.reshape(4, COLOUR_POINTS, 2, len(DEPTHS), -1)
    mean = (pairs[:, :, 0] + pairs[:, :, 1] + 1) / 2
    return np.broadcast_to(mean, COLOURS_SHAPE).astype(np.uint8)
