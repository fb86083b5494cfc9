"""Point-to-line ICP (iterative closest point) of one curve against several outlines at once."""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points, to_xy, unit
from puzzle_nodes.model.plane.robust import irls

_TOLERANCES = (0.06, 0.04, 0.025, 0.015, 0.01, 0.01)
"""The scale of the Cauchy loss in each iteration, in piece sizes."""

_FINEST = 0.003
"""Distances under this, in piece sizes, are the scan's own noise."""

_WIDEST_GAP = 0.04
"""The most that a cut, or another threshold, insets a whole outline, in piece sizes."""


@dataclass(frozen=True, eq=False)
class Registration:
    """For each outline, `curve * rotation + shift` lies on it."""

    rotation: Points
    shift: Points
    misfit: Floats
    """The geometric mean of the distances, which a torn stretch raises only a little."""
    distance: Floats
    """Their plain mean, which tells sound pieces apart better."""


def icp(curve: Points, outlines: Points, turns: Points) -> Registration:
    """Fit a curve to each of (n, points) outlines, starting from these turns about the origin.

    All are in piece sizes. An even gap between the two is not counted.
    """
    normals = unit(-1j * (np.roll(outlines, -1, axis=1) - np.roll(outlines, 1, axis=1)))
    keys = np.stack([-2 * outlines.real, -2 * outlines.imag, np.abs(outlines) ** 2], axis=1)
    keys, rows = keys.astype(np.float32), np.arange(len(outlines))[:, None]
    rotation, shift, gap = turns, np.zeros(len(turns), complex), np.zeros(len(turns))
    for tolerance in (*_TOLERANCES, 0):
        points = curve * rotation[:, None] + shift[:, None]
        queries = np.concatenate([to_xy(points), np.ones((*points.shape, 1))], axis=-1)
        near = rows, (queries.astype(np.float32) @ keys).argmin(axis=2)
        normal = normals[near]
        error = ((points - outlines[near]) * normal.conj()).real - gap[:, None]
        if not tolerance:
            break
        lever = (1j * points * normal.conj()).real
        jacobian = np.stack([normal.real, normal.imag, lever, -np.ones(lever.shape)], axis=2)
        x, y, angle, widening = irls(jacobian, -error, [tolerance], ridge=1e-3)[0].T
        turn = np.exp(1j * angle)
        rotation, shift = rotation * turn, shift * turn + x + 1j * y
        gap = np.clip(gap + widening, -_WIDEST_GAP, _WIDEST_GAP)
    misfit = np.exp(np.log(error**2 + _FINEST**2).mean(axis=1) / 2)
    return Registration(rotation, shift, misfit, np.abs(error).mean(axis=1) + 1e-9)
