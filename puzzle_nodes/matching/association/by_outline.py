"""Find the sightings that may be of one piece by their whole outlines, which needs no corners."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.congruence import SAME_OUTLINE, congruent_pairs
from puzzle_nodes.matching.sides.look_alikes import SAME_PRINT, LookAlikes, print_difference
from puzzle_nodes.model.plane.geometry import Ints
from puzzle_nodes.model.puzzle.colours import are_printed, colour_probes
from puzzle_nodes.model.puzzle.observation import Observation

_NEAR_OUTLINE = 2 * SAME_OUTLINE
"""Print hides parts of an outline, so where it names a piece, the shape need only be this near."""


def outlines_alike(pieces: Sequence[Observation], picture: Ints) -> LookAlikes:
    """As `look_alikes` does for pieces with corners. The pictures may be at any scales."""
    loose = np.flatnonzero([not piece.is_group for piece in pieces])
    outlines, printed = [pieces[n].outline / pieces[n].size for n in loose], are_printed(pieces)
    found = list(congruent_pairs(outlines, picture[loose], _NEAR_OUTLINE))
    pairs, turns = (
        [loose[[each.later, each.earlier]] for each in found],
        [f.rotation for f in found],
    )
    differences = [
        _difference(pieces[one], pieces[other], each.rotation, each.shift) if printed else 1
        for (one, other), each in zip(pairs, found, strict=True)
    ]
    same_shape = np.less([each.distance for each in found], SAME_OUTLINE)
    same_print = np.less(differences, SAME_PRINT)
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
