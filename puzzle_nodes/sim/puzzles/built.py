"""Which pieces a person who is stuck has joined already."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import Flags
from puzzle_nodes.sim.puzzles.adjacency import neighbours_of
from puzzle_nodes.sim.puzzles.die import PITCH_MM, CutPiece

_HOLE_SIZES = (2, 1, 4, 1, 3, 1, 1, 7, 2, 1)
"""In pieces, taken in turn."""

_BORDER_HOLES = 4
"""One hole in this many opens on to the border."""

_MOST_IN_HOLES = 0.12
"""Of the pieces within the built part's edge. More holes would run together."""

_RAGGEDNESS = 0.8
"""In pitches: how far the edge of an unfinished part strays from a straight line."""

_FIRM_POINTS = 15
"""Pairs of close points. Pieces with fewer only touch at a corner, and do not hold together."""


def choose_built(pieces: Sequence[CutPiece], share: float, rng: np.random.Generator) -> Flags:
    """Return which of one puzzle's pieces are built: one connected part, of at most this share."""
    neighbours = neighbours_of(pieces, _FIRM_POINTS)
    wanted = round(share * len(pieces))
    way = np.exp(1j * rng.uniform(-np.pi, np.pi))
    depth = np.array([(piece.centre_mm * way).real for piece in pieces]) / PITCH_MM
    order = np.argsort(depth + _RAGGEDNESS * rng.standard_normal(len(pieces)))
    within = set(order[: round(wanted / (1 - _MOST_IN_HOLES))].tolist())
    built = _largest_part(within, neighbours)

    starts = rng.permutation(sorted(built)).tolist()
    inner, outer = ([n for n in starts if pieces[n].on_border == side] for side in (False, True))
    holes = 0
    while len(built) > wanted and (inner or outer):
        start = (outer if outer and (holes % _BORDER_HOLES == 2 or not inner) else inner).pop()
        if start not in built:
            continue
        size = min(_HOLE_SIZES[holes % len(_HOLE_SIZES)], len(built) - wanted)
        hole = [start]
        while len(hole) < size and (
            beside := [n for own in hole for n in neighbours[own] if n in built and n not in hole]
        ):
            hole.append(int(rng.choice(beside)))
        # Holes are kept apart for as long as there is a choice.
        crowded = any(n not in built for own in hole for n in neighbours[own])
        if not crowded or len(inner) + len(outer) < 2 * (len(built) - wanted):
            built -= set(hole)
            holes += 1
    return np.isin(np.arange(len(pieces)), list(_largest_part(built, neighbours)))


def _largest_part(pieces: set[int], neighbours: list[list[int]]) -> set[int]:
    left, largest = set(pieces), set[int]()
    while left:
        part = [left.pop()]
        for piece in part:
            reached = left.intersection(neighbours[piece])
            left -= reached
            part += reached
        if len(part) > len(largest):
            largest = set(part)
    return largest
