"""Weigh a person's hints against what shape has already shown, and take those that can hold."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from puzzle_nodes.matching.grid.descriptors import next_side, side_numbers
from puzzle_nodes.model.puzzle.hints import Hint
from puzzle_nodes.solving.grid.growth import Growth
from puzzle_nodes.solving.grid.holes.outline_fit import by_outline
from puzzle_nodes.solving.grid.holes.placements import adopt, find_holes
from puzzle_nodes.solving.grid.merging import seam_llr
from puzzle_nodes.solving.grid.pruning import prune
from puzzle_nodes.solving.odds import BEYOND_DOUBT, LEAD, SURE

_PLAUSIBLE = 6.5
"""A piece may be put in a hole that it suits better than about 99.4% of strangers do."""


class _Refused(Exception):
    pass


def take_hints(growth: Growth, hints: Sequence[Hint]) -> list[str]:
    """Apply the hints, and grow from them. Return a line for each that cannot hold."""
    refused, place = [], {piece.id: number for number, piece in enumerate(growth.pieces)}
    for hint in hints:
        try:
            if hint.kind == "grid":
                _grid(growth, hint.first, hint.second)
                continue
            if unknown := {hint.first, hint.second} - place.keys():
                raise _Refused(f"there is no piece {max(unknown)} in these images")
            if hint.first == hint.second:
                raise _Refused("it must name two different pieces")
            (_join if hint.kind == "join" else _apart)(
                growth, place[hint.first], place[hint.second]
            )
        except _Refused as reason:
            refused.append(f"{hint} cannot hold: {reason}")
    if len(refused) < len(hints):
        growth.run()
    return refused


def _grid(growth: Growth, rows: int, cols: int) -> None:
    board = growth.board
    if board.grid and board.grid != (min(rows, cols), max(rows, cols)):
        raise _Refused("an earlier hint gives another grid")
    largest = np.flatnonzero(board.in_largest())
    sides = side_numbers(largest)
    direction, _ = board.facing(sides)
    span, closed = [], []
    for axis, places in enumerate((board.cell[sides // 4].real, board.cell[sides // 4].imag)):
        span.append(int(np.ptp(places)) + 1)
        ends = ((axis, places.max()), (axis + 2, places.min()))
        edges = [growth.evidence.straight[sides[(direction == d) & (places == p)]] for d, p in ends]
        closed.append(all(edge.all() and len(edge) > 1 for edge in edges))
    if not any(
        all(s == n if c else s <= n for s, n, c in zip(span, grid, closed, strict=True))
        for grid in ((rows, cols), (cols, rows))
    ):
        border = ", from border to border" if any(closed) else ""
        raise _Refused(f"a cluster surely spans {min(span)} by {max(span)}{border}")
    board.grid = min(rows, cols), max(rows, cols)


def _join(growth: Growth, one: int, other: int) -> None:
    board = growth.board
    if frozenset((one, other)) in board.apart:
        raise _Refused("an earlier hint keeps them apart")
    if board.side_towards(one, other) is None:
        _swap_twins(growth, one, other, beside=True)
    if board.side_towards(one, other) is None:
        if board.cluster[one] == board.cluster[other]:
            raise _Refused("both surely belong elsewhere in one cluster")
        _lay_together(growth, one, other)
    side = board.side_towards(one, other)
    if side is not None:
        growth.evidence = growth.evidence.confirming(side, int(board.mate[side]))


def _lay_together(growth: Growth, one: int, other: int) -> None:
    board, evidence = growth.board, growth.evidence
    ways = product(range(4 * one, 4 * one + 4), range(4 * other, 4 * other + 4))
    merges = [board.plan(*way) for way in ways if not evidence.straight[list(way)].all()]
    weighed = [(seam_llr(board, merge, evidence), merge) for merge in merges if merge]
    if not weighed:
        raise _Refused("their sides are taken, or other pieces would overlap")
    (llr, merge), *rest = sorted(weighed, key=lambda way: -way[0])
    walls, loose = find_holes(board, evidence.straight), np.array([one, other])
    walls = walls[np.isin(walls // 4, loose).any(axis=1) & ((walls >= 0).sum(axis=1) > 2)]
    loose, copies = loose[board.free()[loose]], growth.twins.usual_copies
    if llr < SURE and (fits := by_outline(board, evidence, growth.pieces, walls, loose, copies)):
        # The whole hole is the better judge of a damaged piece.
        fit = max(fits, key=lambda fit: fit.llr)
        if fit.llr <= _PLAUSIBLE or not (recut := adopt(board, evidence, walls, [fit])):
            raise _Refused("their shapes do not fit")
        growth.evidence = recut
    elif llr <= 0:
        raise _Refused("their shapes do not fit")
    elif rest and rest[0][0] > llr - LEAD:
        raise _Refused("they fit in two ways; name another neighbour")
    else:
        board.apply(merge)


def _apart(growth: Growth, one: int, other: int) -> None:
    board = growth.board
    side = board.side_towards(one, other)
    if side is not None and growth.evidence.confirmed[side] == board.mate[side]:
        raise _Refused("an earlier hint joins them")
    if side is not None and not _swap_twins(growth, one, other, beside=False):
        odds = prune(board, growth.evidence)
        if (odds[(board.joints() == side).any(axis=1)] > BEYOND_DOUBT).any():
            raise _Refused("they surely join, as their other neighbours bear out")
        board.loosen(np.array([one, other]))
    board.apart.add(frozenset((one, other)))


def _swap_twins(growth: Growth, one: int, other: int, beside: bool) -> bool:
    """Let twins change places, if that puts two pieces side by side, or apart. Return whether."""
    board, twins = growth.board, growth.twins
    named = {piece for pair in board.apart for piece in pair}
    named |= set(np.flatnonzero(growth.evidence.confirmed >= 0) // 4)
    for moving, staying in ((one, other), (other, one)):
        for twin in np.flatnonzero(twins.group == twins.group[moving]).tolist():
            suits = (board.side_towards(twin, staying) is not None) == beside
            if suits and twin != moving and not {moving, twin} & named:
                turns = int(twins.original[4 * moving] - twins.original[4 * twin])
                board.swap(4 * moving, int(next_side(np.array(4 * twin), turns)))
                return True
    return False
