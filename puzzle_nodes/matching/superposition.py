"""Lay one curve on each of several outlines, by ICP, and say how well it follows them."""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points, to_xy, unit
from puzzle_nodes.model.plane.icp import Correspondences, icp

_TOLERANCES = (0.06, 0.04, 0.025, 0.015, 0.01, 0.01)
"""The scale of the Cauchy loss in each iteration, in piece sizes."""

_RIDGE = (1e-3,) * 4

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


def superpose(curve: Points, outlines: Points, turns: Points) -> Registration:
    """Fit a curve to each of (n, points) outlines, starting from these turns about the origin.

    All are in piece sizes. An even gap between the two is not counted.
    """
    normals = unit(-1j * (np.roll(outlines, -1, axis=1) - np.roll(outlines, 1, axis=1)))
    keys = np.stack([-2 * outlines.real, -2 * outlines.imag, np.abs(outlines) ** 2], axis=1)
    keys, rows = keys.astype(np.float32), np.arange(len(outlines))[:, None]
    body, own = rows.repeat(len(curve)), np.tile(curve, len(outlines))

    def nearest(rotation: Points, shift: Points) -> Correspondences:
        points = curve * rotation[:, None] + shift[:, None]
        queries = np.concatenate([to_xy(points), np.ones((*points.shape, 1))], axis=-1)
        near = rows, (queries.astype(np.float32) @ keys).argmin(axis=2)
        errors = ((points - outlines[near]) * normals[near].conj()).real
        return Correspondences(
            body, own, (normals[near] / rotation[:, None]).ravel(), errors.ravel()
        )

    rotation, shift, gap, _ = icp(turns, 0 * turns, nearest, zip(_TOLERANCES), _RIDGE)
    error = nearest(rotation, shift).errors.reshape(len(turns), -1)
    error -= gap.clip(-_WIDEST_GAP, _WIDEST_GAP)[:, None]
    misfit = np.exp(np.log(error**2 + _FINEST**2).mean(axis=1) / 2)
    return Registration(rotation, shift, misfit, np.abs(error).mean(axis=1) + 1e-9)
