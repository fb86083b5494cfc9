"""Share out the loose pieces among the holes, as one linear assignment problem.

A loose piece may lie in a hole as it was cut, with other corners, turned over, or damaged. Each
such placement has an LLR. It is made if it is sure, and every other assignment is far worse.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.grid.evidence.total import Evidence
from puzzle_nodes.matching.grid.twins import Twins
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.grid.board import Board
from puzzle_nodes.solving.grid.holes.outline_fit import by_outline
from puzzle_nodes.solving.grid.holes.placements import (
    Placement,
    adopt,
    as_cut,
    find_holes,
    turned_over,
)
from puzzle_nodes.solving.grid.holes.recutting import recut
from puzzle_nodes.solving.grid.odds import AT_HOME, log_choices, sure_odds

_FEW = 0.1
"""A cluster this small beside the largest may be loose pieces that happen to fit each other. With
only this share of the pieces loose, the rest has been eliminated."""

_SCRAP = 3
"""So may a cluster of this many, however small the puzzle is."""

_MOST_RECUT = 400
"""With more pieces loose than this and a few in a hundred, the trouble is not wrong corners."""

_MARGIN = 4.5
"""The log odds against the next best assignment."""


def fill_holes(
    board: Board, evidence: Evidence, pieces: Sequence[Piece], twins: Twins
) -> Evidence | None:
    """Place the loose pieces that are sure. Return the evidence then, or None if none is."""
    walls, free = find_holes(board, evidence.straight), np.flatnonzero(board.free())
    if not len(walls) or len(board.clusters) == 1:
        return None
    sizes = np.bincount(board.cluster)[board.cluster]
    scraps = sizes <= max(1, min(_SCRAP, sizes.max() // 2), _FEW * sizes.max())
    needed = log_choices(board, evidence) + sure_odds(board)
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

    def make(placements: list[Placement]) -> Evidence | None:
        chosen = _assigned(board, walls, placements, needed, twins)
        if joined := [each.piece for each in chosen if sizes[each.piece] > 1]:
            board.loosen(np.flatnonzero(np.isin(board.cluster, board.cluster[joined])))
        return adopt(board, evidence, walls, chosen)

    def with_prior(placements: list[Placement]) -> list[Placement]:
        return [replace(each, llr=each.llr + prior[each.hole]) for each in placements]

    def in_the_rest(placements: list[Placement]) -> list[Placement]:
        return [each for each in placements if not scraps[walls[each.hole].max() // 4]]

    def make_anew(cuts: list[Placement]) -> Evidence | None:
        return make(_fitting_one_way(in_the_rest(cuts) if few else cuts, plain, evidence))

    # The cheaper hypotheses come first, and what they place leaves less for the dearer ones.
    flipped = in_the_rest(turned_over(board, evidence, walls, np.flatnonzero(scraps)))
    filled = make(with_prior(plain) + flipped)
    free = np.flatnonzero((scraps if few else board.free()) & ~board.mirrored)
    if not filled and len(walls) * len(free) <= max(_MOST_RECUT, 0.03 * len(pieces)) ** 2:
        filled = make_anew(recut(board, evidence, pieces, walls, free))
    if not filled and few:
        fits = by_outline(board, evidence, pieces, walls, free, twins.usual_copies)
        filled = make_anew(_stepped_up(fits, needed))
    return filled


def fill_plainly(board: Board, evidence: Evidence, twins: Twins, odds: float) -> bool:
    """Place the free pieces that fit as they were cut, at these odds. Return whether any did."""
    walls, needed = find_holes(board, evidence.straight), log_choices(board, evidence) + odds
    tried = as_cut(board, evidence, walls, np.flatnonzero(board.free()))
    return bool(adopt(board, evidence, walls, _assigned(board, walls, tried, needed, twins)))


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
    placements = sorted((p for p in placements if p.llr > needed - _MARGIN), key=lambda p: -p.llr)
    table = np.array([(each.hole, each.piece) for each in placements], int).reshape(-1, 2)
    # An empty hole gains nothing, so a placement that is only just sure gains the margin.
    all_gains, chosen = np.array([each.llr for each in placements]) - needed + _MARGIN, []
    # Holes of two clusters are no rivals, for they may be one cell seen from both sides.
    claims = board.cluster[walls[table[:, 0]].max(axis=1) // 4] * len(board.cluster) + table[:, 1]
    links = np.stack([table[:, 0], len(walls) + np.unique(claims, return_inverse=True)[1]], axis=1)
    contest = components(len(walls) + len(table), links)[table[:, 0]]
    for rivals in (np.flatnonzero(contest == n) for n in np.unique(contest[all_gains > _MARGIN])):
        (holes, pieces), gains = table[rivals].T, all_gains[rivals]
        best = _best_assignment(holes, pieces, gains)
        for n in best[gains[best] > _MARGIN].tolist():
            # Its twin is no rival. The same piece turned another way is one.
            others = (holes != holes[n]) | (twins.group[pieces] != twins.group[pieces[n]])
            others |= (pieces == pieces[n]) & (np.arange(len(rivals)) != n)
            rest = np.flatnonzero(others)
            second = rest[_best_assignment(holes[rest], pieces[rest], gains[rest])]
            if twins.repeated or gains[best].sum() - gains[second].sum() > _MARGIN:
                chosen.append(rivals[n])
    return [placements[n] for n in sorted(chosen)]


def _best_assignment(holes: Ints, pieces: Ints, gains: Floats) -> Ints:
    """Return the placements that gain most in all. They are given with the highest gain first."""
    (_, rows), (_, cols) = (np.unique(each, return_inverse=True) for each in (holes, pieces))
    if len(gains) == min(rows.max(initial=-1), cols.max(initial=-1)) + 1:
        return np.arange(len(gains))
    from scipy.optimize import linear_sum_assignment  # it takes a while to load

    which = np.full((rows.max() + 1, cols.max() + 1), len(gains))
    np.minimum.at(which, (rows, cols), np.arange(len(gains)))
    best = which[linear_sum_assignment(np.append(gains, 0)[which], maximize=True)]
    return np.asarray(best[best < len(gains)])


def _just_fill(board: Board) -> bool:
    """Return whether there are just as many pieces as the largest cluster's rectangle has cells."""
    main = board.in_largest()
    cells = board.cell[main]
    count = (np.ptp(cells.real) + 1) * (np.ptp(cells.imag) + 1)
    return bool(count == len(main) and main.mean() >= 0.75)
