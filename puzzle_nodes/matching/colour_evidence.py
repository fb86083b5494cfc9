"""The evidence of colour for a joint, as much as it proves to be worth on this puzzle.

A joint's colour cost is first turned into its rarity: the share of strangers that would suit
those two sides as well. A close match is common in a plain sky, and rare in a busy street. How
rare the matches of trusted joints are then gives the odds, which are even if colour tells nothing.
"""

import math

import numpy as np

from puzzle_nodes.matching.colour_cost import (
    from_other_side,
    learn_weights,
    untaught_weights,
    weighed,
)
from puzzle_nodes.matching.nearest import as_keys, as_queries
from puzzle_nodes.matching.statistics import FEWEST_LESSONS, PRIOR_COUNT
from puzzle_nodes.model.geometry import Flags, Floats, Ints

_STRANGERS = 2_048
"""Sides against which each is ranked."""

_RARITIES = np.arange(-16, 0.01, 0.25)
"""Logarithms of shares."""

_USUAL_RARITY, _BLUR = 5.0, 0.7
_STEEPEST = 8.0
"""Beyond the nearest strangers, they thin out no faster than this power of the cost."""

_TRUST = 0.85
"""A piece's four sides share its colour, so their evidence is not quite independent."""

_WORST = math.log(0.01)
"""Glare, or a line in the picture that follows the cut, spoils about this share of joints."""

_AT_ONCE = 512


class ColourEvidence:
    def __init__(self, colours: Floats, known: Flags, joints: Ints | None = None) -> None:
        """`colours` and `known` are as `colours_of` gives them. `joints` are trusted."""
        self._colours, self.known = colours, np.append(known, [False] * 4)
        joints = np.zeros((0, 2), int) if joints is None else joints[known[joints].all(axis=1)]
        taught = len(joints) >= FEWEST_LESSONS
        weights = learn_weights(colours, joints) if taught else untaught_weights()
        spare = ((0, 4), (0, 0))
        self.own = np.pad(weighed(colours, weights), spare)
        self.facing = np.pad(weighed(from_other_side(colours), weights), spare)
        """A joint's cost is the squared distance from one side's `own` to the other's `facing`."""
        self._rank_strangers(np.flatnonzero(known))
        self.usual_cost = float(
            np.median(self.costs(*joints.T) if taught else np.exp(self._logs[:-4][known, 0]))
        )
        self._odds = _odds(self.rarity(*joints.T))

    def taught(self, joints: Ints) -> "ColourEvidence":
        return ColourEvidence(self._colours, self.known[:-4], joints)

    def costs(self, sides: Ints, mates: Ints) -> Floats:
        parts = zip(
            *(np.array_split(each, 1 + len(sides) // 4000) for each in (sides, mates)), strict=True
        )
        gaps = (self.own[some] - self.facing[others] for some, others in parts)
        return np.concatenate([np.einsum("ij,ij->i", gap, gap) for gap in gaps]) + 1e-6

    def crossed(self, sides: Ints, mates: Ints) -> Floats:
        """Return the matrix of costs. A side whose colour is unknown suits all alike."""
        costs = self._crossed(sides, mates)
        return np.where(self.known[sides, None] & self.known[mates], costs, 2 * self.usual_cost)

    def of(self, sides: Ints, mates: Ints) -> Floats:
        """Return the evidence for each joint, which is zero where a colour is unknown."""
        odds = np.interp(self.rarity(sides.ravel(), mates.ravel()), _RARITIES, self._odds)
        return np.asarray(odds.reshape(sides.shape) * (self.known[sides] & self.known[mates]))

    def rarity(self, sides: Ints, mates: Ints) -> Floats:
        logs = np.log(self.costs(sides, mates))
        return (self._share(sides, logs) + self._share(mates, logs)) / 2

    def _rank_strangers(self, sides: Ints) -> None:
        """Keep each side's log cost at a few ranks. The very first may be its mate's."""
        strangers = np.random.default_rng(0).permutation(sides)[:_STRANGERS]
        ranks = np.unique(np.geomspace(min(3, len(strangers) - 1), len(strangers), 9).astype(int))
        self._shares = np.log(ranks / len(strangers))
        self._logs = np.tile(np.arange(len(ranks), dtype=np.float32), (len(self.own), 1))
        for some in np.array_split(sides, 1 + len(sides) // _AT_ONCE):
            costs = np.sort(self._crossed(some, strangers), axis=1)[:, ranks - 1]
            self._logs[some] = np.log(costs) + 1e-3 * np.arange(len(ranks))
        reach = min(2, len(ranks) - 1)
        spans = self._logs[:, reach] - self._logs[:, 0]
        spans = (spans + np.median(spans[sides])) / 2
        self._thinning = np.minimum((self._shares[reach] - self._shares[0]) / spans, _STEEPEST)

    def _crossed(self, sides: Ints, mates: Ints) -> Floats:
        return np.maximum(as_queries(self.own[sides]) @ as_keys(self.facing[mates]).T, 1e-6)

    def _share(self, sides: Ints, logs: Floats) -> Floats:
        knots = self._logs[sides]
        between = np.clip((logs[:, None] - knots[:, :-1]) / np.diff(knots, axis=1), 0, 1)
        beyond = np.minimum(logs - knots[:, 0], 0) * self._thinning[sides]
        return np.asarray(self._shares[0] + between @ np.diff(self._shares) + beyond)


def _odds(rarities: Floats) -> Floats:
    """Return the evidence at each of `_RARITIES`, given those of true joints."""
    step = _RARITIES[1] - _RARITIES[0]
    places = np.rint((rarities.clip(_RARITIES[0], 0) - _RARITIES[0]) / step).astype(int)
    usual = np.exp(-0.5 * (_RARITIES / _USUAL_RARITY + 0.6) ** 2)
    counts = np.bincount(places, minlength=len(_RARITIES)) + PRIOR_COUNT * usual / usual.sum()
    by_chance = np.exp(_RARITIES) / np.exp(_RARITIES).sum()
    blur = np.exp(-0.5 * ((_RARITIES[:, None] - _RARITIES) / _BLUR) ** 2)
    odds = np.log(blur @ counts / counts.sum() / (blur @ by_chance))
    # A rarer match is never worse news.
    return np.asarray(_TRUST * np.maximum(np.maximum.accumulate(odds[::-1])[::-1], _WORST))
