"""Several views of one piece give a better outline than any one of them does."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Points,
    outward_normals,
    resample_closed,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS, Observation, cut_sides

_PASSES = 2
"""A point has several places to go to in a deep notch, so the outline is moved again."""


def averaged(best: Observation, views: Sequence[tuple[Points, Floats]]) -> Observation:
    """Return it with the mean of its outline and others, weighted by inverse variance.

    The `views` are outlines that lie on its own, with their sigmas. One that a threshold traced is
    left alone. Such outlines differ by parallax more than by noise.
    """
    if best.sigmas is None or best.sides is None or not views:
        return best
    outline, curves = best.outline, [(best.outline, best.sigmas), *views]
    trees = [KDTree(to_xy(curve)) for curve, _ in curves]
    for _ in range(_PASSES):
        normals = outward_normals(smooth_closed(outline, 2))
        nearest = (tree.query(to_xy(outline))[1] for tree in trees)
        points, sigmas = zip(
            *((c[near], s[near]) for (c, s), near in zip(curves, nearest, strict=True)), strict=True
        )
        moves, weights = ((points - outline) * normals.conj()).real, np.array(sigmas) ** -2.0
        outline = outline + normals * smooth_closed(np.average(moves, 0, weights), 1)
        outline = resample_closed(outline, OUTLINE_POINTS)
    if (sides := cut_sides(outline, best.sides[:, 0])) is None:
        return best
    outline, sides = (each.astype(np.complex64) for each in (outline, sides))
    spread = (weights.sum(axis=0) ** -0.5).astype(np.float32)
    return replace(best, outline=outline, sides=sides, sigmas=spread, digest="")
