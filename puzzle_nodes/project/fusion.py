"""Several views of one piece give a better outline than any one of them does."""

from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.silhouettes import Silhouettes
from puzzle_nodes.matching.superposition import superpose
from puzzle_nodes.model.plane.geometry import (
    Floats,
    Points,
    outward_normals,
    resample_closed,
    smooth_closed,
)
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS, Observation, cut_sides
from puzzle_nodes.model.puzzle.piece import Track

_TURNS = 1j ** np.arange(4)

_PASSES = 3
"""A point has several places to go to in a deep notch, so the outline is moved a few times."""


def fused(track: Track) -> Track:
    """Return a track whose first outline is the mean of all, weighted by inverse variance.

    Outlines that a threshold traced are left alone. They differ by parallax more than by noise.
    """
    best, views = track[0], [seen for seen in track[1:] if seen.sigmas is not None]
    if best.sigmas is None or best.sides is None or not views:
        return track
    outline = best.outline / best.size
    curves = [(outline, best.sigmas), *(_registered(view, outline) for view in views)]
    for _ in range(_PASSES):
        normals = outward_normals(smooth_closed(outline, 2))
        moves, weights = np.array([_across(outline, normals, *c) for c in curves]).swapaxes(0, 1)
        outline = outline + normals * smooth_closed(np.average(moves, 0, weights), 1)
        outline = resample_closed(outline, OUTLINE_POINTS)
    sides = cut_sides(outline * best.size, best.sides[:, 0])
    if sides is None:
        return track
    outline, sides = (each.astype(np.complex64) for each in (outline * best.size, sides))
    sigmas = (weights.sum(axis=0) ** -0.5).astype(np.float32)
    return replace(best, outline=outline, sides=sides, sigmas=sigmas, digest=""), *track[1:]


def _registered(view: Observation, onto: Points) -> tuple[Points, Floats]:
    """Return a view's outline as it best lies on another of unit size, and its sigmas."""
    outline = view.outline / view.size
    turn = Silhouettes([onto]).most_alike(Silhouettes([outline]), 1)[1][0, 0]
    fit = superpose(outline[::2], np.tile(onto, (len(_TURNS), 1)), turn * _TURNS)
    way = fit.misfit.argmin()
    return outline * fit.rotation[way] + fit.shift[way], np.asarray(view.sigmas)


def _across(outline: Points, normals: Points, curve: Points, sigmas: Floats) -> Floats:
    """Return how far out a curve lies from each point of an outline, and that figure's weight."""
    near = np.abs(outline[:, None] - curve).argmin(axis=1)
    return np.array([((curve[near] - outline) * normals.conj()).real, sigmas[near] ** -2.0])
