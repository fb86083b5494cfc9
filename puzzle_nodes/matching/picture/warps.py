"""Homographies, and the affine warps that they are near a point.

A warp is three complex numbers (c, a, b), and takes a point p to c + a p + b conj(p).
"""

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points, from_xy, to_xy

_PROBES = np.array([[1, 1, 1], [0, 0.1, 0.1j], [0, 0.1, -0.1j]])


def mapped(homography: Floats, points: Points) -> Points:
    rows = to_xy(points) @ homography[:, :2].T + homography[:, 2]
    return from_xy(rows[..., :2] / rows[..., 2:])


def rewarped(homography: Floats, warps: Points) -> Points:
    """Return (n, 3) warps as they are when a homography follows them."""
    middle, right, down = mapped(homography, warps @ _PROBES).T
    across, along = (right - middle) / 0.2, (down - middle) / 0.2j
    return np.stack([middle, across + along, across - along], axis=1)
