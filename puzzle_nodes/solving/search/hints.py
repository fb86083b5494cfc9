"""Weigh a person's hints against what the pieces have already shown, and take those that hold."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.evidence.pairs import pair_of
from puzzle_nodes.model.puzzle.hints import Hint
from puzzle_nodes.solving.search.growth import Growth
from puzzle_nodes.solving.search.odds import BEYOND_DOUBT, LEAD, SURE
from puzzle_nodes.solving.search.proposer import Candidate
from puzzle_nodes.solving.search.pruning import prune
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.search.twins import Exchanges
from puzzle_nodes.solving.sides.span import against_grid


class _Refused(Exception):
    pass


def take_hints(growth: Growth, twins: Exchanges, hints: Sequence[Hint]) -> list[str]:
    """Apply the hints, and grow from them. Return a line for each that cannot hold."""
    refused, place = [], {piece.id: number for number, piece in enumerate(growth.pieces)}
    for hint in hints:
        try:
            if hint.kind == "grid":
                _grid(growth.reconstruction, hint.first, hint.second)
                continue
            if unknown := {hint.first, hint.second} - place.keys():
                raise _Refused(f"there is no piece {max(unknown)} in these images")
            if hint.first == hint.second:
                raise _Refused("it must name two different pieces")
            take = _join if hint.kind == "join" else _apart
            take(growth, twins, place[hint.first], place[hint.second])
        except _Refused as reason:
            refused.append(f"{hint} cannot hold: {reason}")
    if len(refused) < len(hints):
        growth.run()
    return refused


def _grid(reconstruction: Reconstruction, rows: int, cols: int) -> None:
    board = reconstruction.board
    if not reconstruction.is_grid:
        raise _Refused("these pieces do not form a grid")
    if reason := against_grid(board, reconstruction.evidence.straight, rows, cols):
        raise _Refused(reason)
    board.grid = min(rows, cols), max(rows, cols)


def _join(growth: Growth, twins: Exchanges, one: int, other: int) -> None:
    reconstruction = growth.reconstruction
    if reconstruction.told.get(pair_of(one, other), 0) < 0:
        raise _Refused("an earlier hint keeps them apart")
    if not reconstruction.touch(one, other).any() and not twins.bring(one, other, beside=True):
        if reconstruction.cluster[one] == reconstruction.cluster[other]:
            raise _Refused("both surely belong elsewhere in one cluster")
        _lay_together(growth, one, other)
    reconstruction.confirm(one, other)


def _lay_together(growth: Growth, one: int, other: int) -> None:
    """The dearer proposers are asked only while no way is sure, and then have the last word."""
    ways: list[Candidate] = []
    for proposer in growth.proposers:
        ways = sorted(proposer.between(one, other), key=lambda way: -way.llr) or ways
        if ways and ways[0].llr > SURE:
            break
    if not ways:
        raise _Refused("their shapes do not fit, or other pieces are in the way")
    if len(ways) > 1 and ways[0].llr > 0 and ways[1].llr > ways[0].llr - LEAD:
        raise _Refused("they fit in two ways; name another neighbour")
    if ways[0].llr <= 0 or not growth.reconstruction.apply(ways[0].moves):
        raise _Refused("their shapes do not fit")


def _apart(growth: Growth, twins: Exchanges, one: int, other: int) -> None:
    reconstruction = growth.reconstruction
    if reconstruction.told.get(pair_of(one, other), 0) > 0:
        raise _Refused("an earlier hint joins them")
    if reconstruction.touch(one, other).any() and not twins.bring(one, other, beside=False):
        if (prune(reconstruction)[reconstruction.touch(one, other)] > BEYOND_DOUBT).any():
            raise _Refused("they surely join, as their other neighbours bear out")
        reconstruction.loosen(np.array([one, other]))
    reconstruction.keep_apart(one, other)
