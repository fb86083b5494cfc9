"""Propose loose pieces for the empty cells.

A loose piece may lie in a hole as it was cut, with other corners, turned over, or damaged. Each
such placement has an LLR.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.matching.sides.twins import Twins
from puzzle_nodes.model.plane.geometry import Flags, Ints
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.search.assignment import Bids, assigned
from puzzle_nodes.solving.search.proposer import Candidate, Proposer
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.board import Board, Merge
from puzzle_nodes.solving.sides.holes.outline_fit import by_outline
from puzzle_nodes.solving.sides.holes.placements import (
    Placement,
    adopted,
    as_cut,
    find_holes,
    turned_over,
)
from puzzle_nodes.solving.sides.holes.recutting import recut
from puzzle_nodes.solving.sides.odds import AT_HOME, log_choices, sure_odds

_FEW = 0.1
"""A cluster this small beside the largest may be loose pieces that happen to fit each other. With
only this share of the pieces loose, the rest has been eliminated."""

_SCRAP = 3
"""So may a cluster of this many, however small the puzzle is."""

_MOST_RECUT = 400
"""With more pieces loose than this and a few in a hundred, the trouble is not wrong corners."""

_MARGIN = 4.5
"""The log odds against the next best assignment."""

_PLAUSIBLE = 6.5
"""At a person's word, a piece goes in a hole that it suits better than 99.4% of strangers do."""


@dataclass(eq=False)
class HoleProposer(Proposer):
    reconstruction: Reconstruction
    pieces: Sequence[Piece]
    twins: Twins

    @cached_property
    def _groups(self) -> Flags:
        return np.array([piece.is_group for piece in self.pieces])

    def moves(self, odds: float) -> Iterator[Merge]:
        """Yield only what is sure, whatever the odds, for a new cut is never taken back."""
        reconstruction, pieces = self.reconstruction, self.pieces
        board, evidence = reconstruction.board, reconstruction.evidence
        walls, free = find_holes(board, evidence.straight), np.flatnonzero(reconstruction.loose)
        if not len(walls):
            return
        sizes = np.bincount(board.cluster)[board.cluster]
        scraps = sizes <= max(1, min(_SCRAP, sizes.max() // 2), _FEW * sizes.max())
        needed, scraps = log_choices(board, evidence) + sure_odds(board), scraps & ~board.pinned
        prior, loose = np.zeros(len(walls)), free
        if few := len(free) <= max(2, _FEW * len(pieces)):
            # Nearly every other cell's piece was in the box, so an enclosed hole's likely is too.
            enclosed = (walls >= 0).sum(axis=1) > 2
            prior[enclosed] = math.log(len(pieces) / (1 + max(len(free), enclosed.sum()))) - 1
        if _just_fill(board):
            main = board.in_largest()
            walls, loose = walls[main[walls.max(axis=1) // 4]], np.flatnonzero(~main)
            prior = np.full(len(walls), needed - AT_HOME)
        plain = as_cut(board, evidence, walls, loose)

        def in_the_rest(placements: list[Placement]) -> list[Placement]:
            return [each for each in placements if not scraps[walls[each.hole].max() // 4]]

        def anew(cuts: list[Placement]) -> list[Placement]:
            return _fitting_one_way(in_the_rest(cuts) if few else cuts, plain, evidence)

        def with_prior(each: Placement) -> Placement:
            """A piece's first cut has it. A second is one more chance to fit by luck."""
            first = each.sides is None or pieces[each.piece].sides is None
            return replace(each, llr=each.llr + first * prior[each.hole])

        def hypotheses() -> Iterator[list[Placement]]:
            """The cheaper come first, and what they place leaves less for the dearer ones."""
            flipped = in_the_rest(turned_over(board, evidence, walls, np.flatnonzero(scraps)))
            yield [*map(with_prior, plain), *flipped]
            single = ~board.mirrored & ~self._groups
            odd = np.flatnonzero((scraps if few else reconstruction.loose) & single)
            if len(walls) * len(odd) <= max(_MOST_RECUT, 0.03 * len(pieces)) ** 2:
                yield anew([*map(with_prior, recut(board, evidence, pieces, walls, odd))])
            if few:
                fits = by_outline(board, evidence, pieces, walls, odd, self.twins.usual_copies)
                yield anew(_stepped_up(fits, needed))

        for placements in hypotheses():
            chosen = _assigned(board, walls, placements, needed, self.twins)
            if joined := [each.piece for each in chosen if sizes[each.piece] > 1]:
                reconstruction.loosen(np.flatnonzero(np.isin(board.cluster, board.cluster[joined])))
            parts = reconstruction.parts
            yield from adopted(reconstruction, walls, chosen)
            if reconstruction.parts < parts:
                return

    def between(self, one: int, other: int) -> list[Candidate]:
        """The whole hole is the better judge of a damaged piece."""
        board, evidence = self.reconstruction.board, self.reconstruction.evidence
        walls, both = find_holes(board, evidence.straight), np.array([one, other])
        walls = walls[np.isin(walls // 4, both).any(axis=1) & ((walls >= 0).sum(axis=1) > 2)]
        loose, copies = (
            both[(self.reconstruction.loose & ~self._groups)[both]],
            self.twins.usual_copies,
        )
        if not (fits := by_outline(board, evidence, self.pieces, walls, loose, copies)):
            return []
        fit = max(fits, key=lambda fit: fit.llr)
        llr, moves = fit.llr - _PLAUSIBLE, adopted(self.reconstruction, walls, [fit])
        return [Candidate(fit.piece, one + other - fit.piece, llr, llr, None, moves)]


def plain_fillings(reconstruction: Reconstruction, twins: Twins, odds: float) -> Iterator[Merge]:
    """Yield the loose pieces that fit holes as they were cut, at these odds."""
    board, evidence = reconstruction.board, reconstruction.evidence
    walls, needed = find_holes(board, evidence.straight), log_choices(board, evidence) + odds
    tried = as_cut(board, evidence, walls, np.flatnonzero(reconstruction.loose))
    return adopted(reconstruction, walls, _assigned(board, walls, tried, needed, twins))


def _stepped_up(fits: list[Placement], needed: float) -> list[Placement]:
    """Return fits that p-values score, as in Benjamini and Hochberg's step-up procedure.

    If k holes have a good fit, each may be k times likelier by chance, at the same rate of errors.
    """
    llrs = np.array([each.llr for each in fits])
    best = llrs[best_of_each(np.array([each.hole for each in fits], int), llrs)]
    gains = np.log(np.arange(1, 1 + len(best)))
    gain = gains[best + gains > needed].max(initial=0)
    return [replace(each, llr=each.llr + gain) for each in fits]


def _fitting_one_way(
    cuts: list[Placement], plain: list[Placement], evidence: Evidence
) -> list[Placement]:
    """Return the new cuts, but for those whose piece fits that hole as it was, turned otherwise."""
    fitting = {(each.hole, each.piece, each.first) for each in plain if each.llr > 0}

    def fits_turned(new: Placement) -> bool:
        assert new.sides is not None
        old = evidence.sides.reshape(-1, *new.sides.shape)[new.piece]
        same = np.abs(old - new.sides[new.first]).mean(axis=1).argmin()
        return any((new.hole, new.piece, first) in fitting for first in range(4) if first != same)

    return [each for each in cuts if not fits_turned(each)]


def _assigned(
    board: Board, walls: Ints, placements: list[Placement], needed: float, twins: Twins
) -> list[Placement]:
    """Return the placements whose LLR is over `needed` and that have no near rival, best first."""
    hole, piece = np.array([(each.hole, each.piece) for each in placements], int).reshape(-1, 2).T
    cluster, llrs = board.cluster[walls[hole].max(axis=1) // 4], [each.llr for each in placements]
    bids = Bids(hole, cluster, piece, twins.group[piece], np.array(llrs) - needed)
    return [placements[n] for n in assigned(bids, _MARGIN, contested=not twins.repeated)]


def _just_fill(board: Board) -> bool:
    """Return whether there are just as many pieces as the largest cluster's rectangle has cells."""
    main = board.in_largest()
    cells = board.cell[main]
    count = (np.ptp(cells.real) + 1) * (np.ptp(cells.imag) + 1)
    return bool(count == len(main) and main.mean() >= 0.75 and not board.pinned.any())
