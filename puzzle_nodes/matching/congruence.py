"""Find the pairs of outlines that have one shape, at any angle and with no corners."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from puzzle_nodes.matching.silhouettes import Silhouettes
from puzzle_nodes.matching.superposition import superpose
from puzzle_nodes.model.plane.geometry import Ints, Points

SAME_OUTLINE = 0.008
"""The mean distance between two tracings of one shape, in piece sizes."""

_SHORTLIST = 3
"""A piece's own silhouette comes first, and then those of its other sightings and its twins."""

_UNLIKE = 3.0
"""Silhouettes that differ by this many times the distance that is allowed are not worth ICP."""


class Congruent(NamedTuple):
    """`outline * rotation + shift` takes the later of two outlines to the earlier."""

    later: int
    earlier: int
    rotation: complex
    shift: complex
    distance: float


def congruent_pairs(outlines: Sequence[Points], group: Ints, within: float) -> Iterator[Congruent]:
    """Yield those of different groups whose mean distance is `within` so many piece sizes."""
    silhouettes, points = Silhouettes(outlines), np.array(outlines)
    alike = silhouettes.most_alike(silhouettes, 1 + _SHORTLIST)
    for own, (found, turns, differences) in enumerate(zip(*alike, strict=True)):
        tried = (found < own) & (group[found] != group[own]) & (differences < _UNLIKE * within)
        if tried.any():
            fit = superpose(points[own, ::4], points[found[tried], ::2], turns[tried])
            for n in np.flatnonzero(fit.distance < within):
                earlier = int(found[tried][n])
                yield Congruent(own, earlier, fit.rotation[n], fit.shift[n], fit.distance[n])
