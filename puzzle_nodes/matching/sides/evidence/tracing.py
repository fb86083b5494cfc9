"""The chance that a side was traced wrongly, as it is where glare or pale print hides its edge.

A poor fit of such a side is little evidence against a joint.
"""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats
from puzzle_nodes.model.puzzle.piece import Outlined

_UNSURE = 2.0
"""A point is unsure if its sigma is this many times the usual one."""

_SPOILING, _MOST_CHANCE = 0.15, 0.5
"""A side has the highest chance once this share of it is unsure."""

_PAST_CORNERS = 0.1
"""So much of the next sides counts too, as a share of one side, for they fix its corners."""


def mistraced(pieces: Sequence[Outlined]) -> Floats:
    """Return that chance for each of the 4n sides."""
    chances = np.zeros((len(pieces), 4))
    known = [piece.sigmas[::4] for piece in pieces if piece.sigmas is not None]
    limit = _UNSURE * np.median(known) if known else np.inf
    for row, piece in zip(chances, pieces, strict=True):
        if piece.sigmas is None or piece.sides is None or piece.sigmas.max() < limit:
            continue
        count, starts = len(piece.outline), np.abs(piece.outline - piece.sides[:, :1]).argmin(1)
        lengths = (np.roll(starts, -1) - starts) % count
        along = (np.arange(count) - starts[:, None] + _PAST_CORNERS * lengths[:, None]) % count
        own = along <= (1 + 2 * _PAST_CORNERS) * lengths[:, None]
        row[:] = (own & (piece.sigmas > limit)).sum(axis=1) / own.sum(axis=1)
    return _MOST_CHANCE * np.minimum(chances.ravel() / _SPOILING, 1)
