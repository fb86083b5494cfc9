"""Say in words why a piece was left out."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from puzzle_nodes.model.plane.geometry import edges_of, shifted
from puzzle_nodes.model.puzzle.layout import Hole, Layout
from puzzle_nodes.model.puzzle.piece import Piece, are_several

_RAGGED = 1.8
"""An outline that wiggles this many times as much as the typical one is frayed or torn."""

_SAMPLE = 200


def why_left_out(
    pieces: Sequence[Piece], layout: Layout, rejected: Mapping[int, str], grid: bool
) -> dict[int, str]:
    """Return the reason for each piece that has no pose. `rejected` are verification's.

    Only in a `grid` do a piece's corners and bends tell that something is wrong with it.
    """
    usual = np.median([_wiggle(piece) for piece in pieces[:_SAMPLE]])
    several = {piece.id for piece in compress(pieces, are_several(pieces))}
    homes = {hole.piece: hole for hole in layout.holes}
    guesses = {
        one: other
        for doubt in reversed(layout.doubts)
        for one, other in ((doubt.piece, doubt.other), (doubt.other, doubt.piece))
    }
    placed_twin = {n: min(g, key=lambda t: t not in layout.poses) for g in layout.twins for n in g}

    def reason(number: int, piece: Piece) -> str:
        if number in homes:
            return f"it lies face down; turn it over for {_place_of(homes[number], layout)}"
        if number in several:
            return "too large for one piece; pieces may be touching"
        if placed_twin.get(number) in layout.poses:
            return f"it has the shape of piece {placed_twin[number]}; it may have been seen twice"
        if number in rejected:
            cause = rejected[number]
        elif grid and piece.sides is None:
            cause = "no corners were found, so it may be damaged"
        elif grid and _wiggle(piece) > _RAGGED * usual:
            cause = "its edge is frayed or torn"
        else:
            cause = "it fits nowhere surely enough"
        return cause + (f"; try it beside piece {guesses[number]}" if number in guesses else "")

    return {p.id: reason(p.id, p) for p in pieces if p.id not in layout.poses}


def _place_of(hole: Hole, layout: Layout) -> str:
    if hole.cell:
        return f"row {hole.cell.row + 1}, column {hole.cell.col + 1}"
    beside = layout.nearest_to(hole)
    return (
        f"its place {'in the built part' if beside in layout.built else f'beside piece {beside}'}"
    )


def counted(*counts: tuple[int, str]) -> list[str]:
    """Return each (count, noun) in words, but for those of which there are none."""
    return [f"{count:,} {noun}{'s' * (count > 1)}" for count, noun in counts if count]


def _wiggle(piece: Piece) -> float:
    """Return how far an outline turns in all, left and right."""
    steps = edges_of(piece.outline)
    return float(np.abs(np.angle(shifted(steps, 1) * steps.conj())).sum())
