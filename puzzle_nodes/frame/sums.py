"""Subset sum over values that each have an error, by dynamic programming on intervals."""

from collections.abc import Iterable

import numpy as np

from puzzle_nodes.model.plane.geometry import Flags, Floats

_MOST_RANGES = 20_000
"""Beyond this many, the narrowest gaps are closed. That lets more values pass, and never fewer."""


class Sums:
    """All sums up to a limit that take at most one value of each group. Zero is one of them."""

    def __init__(self, groups: Iterable[tuple[Floats, Floats]], limit: float) -> None:
        """A group is its values and their errors."""
        lows: Floats = np.zeros(1)
        highs = lows
        for values, errors in sorted(groups, key=lambda group: -group[0].min()):
            lows = (np.append(0, values - errors)[:, None] + lows).ravel()
            highs = (np.append(0, values + errors)[:, None] + highs).ravel()
            lows, highs = lows[lows <= limit], highs[lows <= limit]
            order = np.argsort(lows, kind="stable")
            lows, highs = lows[order], np.maximum.accumulate(highs[order])
            gaps = lows[1:] - highs[:-1]
            spare = len(gaps) - _MOST_RANGES
            apart = gaps > (max(0, np.partition(gaps, spare)[spare]) if spare > 0 else 0)
            lows, highs = lows[np.append(True, apart)], highs[np.append(apart, True)]
        self._lows, self._highs = lows, highs

    def hold(self, values: Floats, errors: Floats | float) -> Flags:
        last = np.searchsorted(self._lows, values + errors, "right") - 1
        return np.asarray((last >= 0) & (self._highs[last] >= values - errors))
