"""Find a lid's slant from the way that pieces are stretched in its photo (metric rectification)."""

import numpy as np

from puzzle_nodes.matching.picture.warps import rewarped
from puzzle_nodes.model.plane.geometry import Floats, Points

_SIGMA = 0.025
"""Of one piece's scale, shear and turn."""

_PRIORS = np.array([0.15, 0.15, 0.01, 0.01, 0.2])
"""Of the lid's shear, of the share by which its distance changes over a piece, and of its roll."""


def fit_rectification(warps: Points, axes: Points) -> Floats:
    """Return the homography after which (n, 3) warps come nearest to being rigid.

    It takes their middle to the origin. `axes` are directions in the pieces that are level or
    upright in the puzzle, or zero. It turns the picture as little as those allow.
    """
    middle, size = warps[:, 0].mean(), float(np.median(np.abs(warps[:, 1])))
    centring = np.array([[1, 0, -middle.real], [0, 1, -middle.imag], [0, 0, size]])
    roll = np.angle(((warps[:, 1] * axes) ** 4).sum()) / 4

    def homography(values: Floats) -> Floats:
        (stretch, shear, x, y, turn), far = values[:5] * _PRIORS, np.exp(values[5])
        cos, sin = np.cos(roll + turn), np.sin(roll + turn)
        slant = np.array([[1 + stretch, shear, 0], [shear, 1 - stretch, 0], [x, y, far]])
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ slant @ centring

    def misfits(values: Floats) -> Floats:
        _, a, b = rewarped(homography(values), warps).T
        shears, turns = b / a.conj(), ((a * axes + b * axes.conj()) ** 4 / np.abs(a) ** 4).imag / 4
        errors = np.hstack([np.log(np.abs(a)), shears.real, shears.imag, turns])
        return np.append(errors / _SIGMA, values[:5])

    if len(warps) < 2:
        return homography(np.zeros(6))
    from scipy.optimize import least_squares  # it takes a while to load

    return homography(least_squares(misfits, np.zeros(6), loss="soft_l1").x)
