"""Find the sightings that may be of one piece by their whole outlines, which needs no corners."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.grid.look_alikes import SAME_PRINT, LookAlikes, print_difference
from puzzle_nodes.matching.icp import icp
from puzzle_nodes.matching.silhouettes import Silhouettes
from puzzle_nodes.model.colours import are_printed, colour_probes
from puzzle_nodes.model.geometry import Ints
from puzzle_nodes.model.observation import Observation

_SHORTLIST = 3
"""A piece's own silhouette comes first, and then those of its other sightings and its twins."""

_SAME_OUTLINE, _NEAR_OUTLINE = 0.008, 0.016
"""The mean distance between two tracings of one piece, as a share of its size. Print hides parts
of an outline, so where it names a piece, the second will do."""


def outlines_alike(pieces: Sequence[Observation], picture: Ints) -> LookAlikes:
    """As `look_alikes` does for pieces with corners. The pictures may be at any scales."""
    loose = np.flatnonzero([not piece.is_group for piece in pieces])
    outlines = np.array([pieces[n].outline / pieces[n].size for n in loose])
    silhouettes, printed = Silhouettes(list(outlines)), are_printed(pieces)
    pairs, turns, distances, differences = [], [], [], []
    for own, (found, starts) in enumerate(
        zip(*silhouettes.most_alike(silhouettes, 1 + _SHORTLIST), strict=True)
    ):
        earlier = (found < own) & (picture[loose[found]] != picture[loose[own]])
        if not earlier.any():
            continue
        fit = icp(outlines[own, ::4], outlines[found[earlier], ::2], starts[earlier])
        for way in np.flatnonzero(fit.distance < _NEAR_OUTLINE):
            pair, turn = (loose[own], loose[found[earlier][way]]), fit.rotation[way]
            pairs.append(pair)
            turns.append(turn)
            distances.append(fit.distance[way])
            one, other = (pieces[n] for n in pair)
            differences.append(_difference(one, other, turn, fit.shift[way]) if printed else 1)
    same_shape, same_print = np.less(distances, _SAME_OUTLINE), np.less(differences, SAME_PRINT)
    return LookAlikes(
        np.array(pairs, int).reshape(-1, 2), np.array(turns, complex), same_shape, same_print
    )


def _difference(one: Observation, other: Observation, turn: complex, shift: complex) -> float:
    """Return how far their prints differ, once the first is laid on the second."""
    if one.colours is None or other.colours is None:
        return 1.0
    here, there = (colour_probes(p)[..., -1].ravel()[::2] / p.size for p in (one, other))
    nearest = np.abs((here * turn + shift)[:, None] - there).argmin(axis=1)
    rims = [
        piece.colours[:, :, -1].reshape(-1, 3)
        for piece in (one, other)
        if piece.colours is not None
    ]
    return print_difference(rims[0], rims[1][nearest])
