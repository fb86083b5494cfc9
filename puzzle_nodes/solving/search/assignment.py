"""Share out pieces among holes, as one linear assignment problem.

A placement is made if it is sure, and every assignment without it is far worse.
"""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.model.plane.geometry import Floats, Ints


@dataclass(frozen=True, eq=False)
class Bids:
    """Ways to put a piece in a hole, one to a row. A hole is any place that holds one piece."""

    hole: Ints
    cluster: Ints
    """That of the hole. Holes of two clusters are no rivals, for they may be one and the same."""
    piece: Ints
    kind: Ints
    """Twins are of one kind, and no rivals."""
    odds: Floats
    """By how much its LLR is more than a placement needs."""


def assigned(bids: Bids, margin: float, contested: bool = True) -> Ints:
    """Return the rows that have odds over zero, and no rival within this margin, the best first.

    Unless holes are `contested`, the best assignment stands however near the next one is.
    """
    rows = np.argsort(-bids.odds, kind="stable")[: (bids.odds > -margin).sum()]
    # An empty hole gains nothing, so a placement that is only just sure gains the margin.
    hole, piece, kind, gain = bids.hole[rows], bids.piece[rows], bids.kind[rows], bids.odds[rows]
    gain, claim = gain + margin, bids.cluster[rows] * (piece.max(initial=0) + 1) + piece
    links = np.stack([_numbered(hole), len(rows) + _numbered(claim)], axis=1)
    contest = components(2 * len(rows), links)[links[:, 0]]
    alone = np.bincount(contest)[contest] == 1
    chosen = np.flatnonzero(alone & (gain > margin)).tolist()
    for label in np.unique(contest[~alone & (gain > margin)]):
        rivals = np.flatnonzero(contest == label)
        holes, pieces, kinds, gains = hole[rivals], piece[rivals], kind[rivals], gain[rivals]
        best = _best_assignment(holes, pieces, gains)
        for n in best[gains[best] > margin].tolist():
            # The same piece turned another way is a rival.
            others = (holes != holes[n]) | (kinds != kinds[n])
            rest = np.flatnonzero(others | (pieces == pieces[n]) & (np.arange(len(rivals)) != n))
            second = rest[_best_assignment(holes[rest], pieces[rest], gains[rest])]
            if not contested or gains[best].sum() - gains[second].sum() > margin:
                chosen.append(rivals[n])
    return rows[sorted(chosen)]


def _best_assignment(holes: Ints, pieces: Ints, gains: Floats) -> Ints:
    """Return the placements that gain most in all. They are given with the highest gain first."""
    rows, cols = _numbered(holes), _numbered(pieces)
    if len(gains) == min(rows.max(initial=-1), cols.max(initial=-1)) + 1:
        return np.arange(len(gains))
    from scipy.optimize import linear_sum_assignment  # it takes a while to load

    which = np.full((rows.max() + 1, cols.max() + 1), len(gains))
    np.minimum.at(which, (rows, cols), np.arange(len(gains)))
    best = which[linear_sum_assignment(np.append(gains, 0)[which], maximize=True)]
    return np.asarray(best[best < len(gains)])


def _numbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
