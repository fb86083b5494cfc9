"""The evidence of colour for a joint, as much as it proves to be worth on this puzzle.

A joint's colour distance is first turned into a p-value: the share of strangers that would suit
those two sides as well. A close match is common in a plain sky, and rare in a busy street. The
p-values of known joints then give the LLR, which is zero if colour tells nothing.
"""

import copy
import math

import numpy as np

from puzzle_nodes.matching.evidence.colour_distance import colour_metric, embed_colours
from puzzle_nodes.matching.nearest import as_keys, as_queries
from puzzle_nodes.matching.statistics import FEWEST_SAMPLES, PRIOR_COUNT
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints

_STRANGERS = 2_048
"""Sides against which each is ranked."""

_ENOUGH_STRANGERS = 100
"""Among fewer, not even a true mate can show a small p-value, so a large one counts for less."""

_LOG_P = np.arange(-16, 0.01, 0.25)
"""The log p-values at which the LLR is tabulated."""

_USUAL_LOG_P, _BANDWIDTH = 5.0, 0.7
_STEEPEST = 8.0
"""Beyond the nearest strangers, they thin out no faster than this power of the cost."""

_WORST = math.log(0.01)
"""Glare, or a line in the picture that follows the cut, spoils about this share of joints."""


class ColourEvidence:
    def __init__(
        self,
        colours: Floats,
        known: Flags,
        joints: Ints | None = None,
        strangers: Ints | None = None,
    ) -> None:
        """`colours` and `known` are as `colours_of` gives them. `joints` are taken to be true.

        A side is any strip of print. Each is ranked against `strangers`, or else a sample of all.
        """
        self._colours, self.known = colours, known
        joints = np.zeros((0, 2), int) if joints is None else joints[known[joints].all(axis=1)]
        trained, sides = len(joints) >= FEWEST_SAMPLES, np.flatnonzero(known)
        self._metric = colour_metric(colours, joints if trained else None)
        self._own, self._facing = embed_colours(colours, self._metric)
        if strangers is None:
            strangers = np.random.default_rng(0).permutation(sides)[:_STRANGERS]
        ranks = np.geomspace(min(3, len(strangers) - 1), len(strangers), 9)
        self._ranks, self._keys = np.unique(ranks.astype(int)), as_keys(self._facing[strangers]).T
        self._shares, self._usual_span = np.log(self._ranks / len(strangers)), 0.0
        self._rank(sides)
        usual = self._costs(*joints.T) if trained else np.exp(self._logs[known, 0])
        self._usual_cost, self._llrs = float(np.median(usual)), _tabulate(self._log_p(*joints.T))
        self._llrs[self._llrs < 0] *= min(1, known.sum() / _ENOUGH_STRANGERS)

    def trained_on(self, joints: Ints) -> "ColourEvidence":
        return ColourEvidence(self._colours, self.known, joints)

    def without(self, sides: Ints) -> "ColourEvidence":
        """Return the evidence that knows nothing of these sides, which were cut anew."""
        new = copy.copy(self)
        new.known = np.zeros(max(len(self.known), sides.max(initial=0) + 1), bool)
        new.known[: len(self.known)] = self.known
        new.known[sides] = False
        return new

    def llr(self, sides: Ints, mates: Ints) -> Floats:
        known, llr = self.known[sides] & self.known[mates], np.zeros(sides.shape)
        llr[known] = np.interp(self._log_p(sides[known], mates[known]), _LOG_P, self._llrs)
        return llr

    def llr_of(self, colours: Floats, mates: Floats) -> Floats:
        """Return the evidence for pairs of other strips than those that it was made from."""
        new, count = copy.copy(self), colours.shape[1]
        new._own, new._facing = embed_colours(np.hstack([colours, mates]), self._metric)
        new._rank(np.arange(2 * count))
        log_p = new._log_p(np.arange(count), count + np.arange(count))
        return np.asarray(np.interp(log_p, _LOG_P, self._llrs))

    def embedded(self, colours: Floats) -> list[Floats]:
        """Return other strips as points, and as their mates see them, which lie about one apart."""
        return [each / self._usual_cost**0.5 for each in embed_colours(colours, self._metric)]

    def embedding(self, sides: Ints, usual_cost: float) -> tuple[Floats, Floats]:
        """Return sides as points, and as their mates see them, for mates to have this cost."""
        scale = np.float32(math.sqrt(usual_cost / self._usual_cost)) * self.known[sides, None]
        rows = np.where(self.known[sides], sides, 0)
        return scale * self._own[rows], scale * self._facing[rows]

    def _costs(self, sides: Ints, mates: Ints) -> Floats:
        parts = np.array_split(np.stack([sides, mates]), 1 + len(sides) // 4000, axis=1)
        gaps = (self._own[some] - self._facing[others] for some, others in parts)
        return np.concatenate([np.einsum("ij,ij->i", gap, gap) for gap in gaps]) + 1e-6

    def _log_p(self, sides: Ints, mates: Ints) -> Floats:
        logs = np.log(self._costs(sides, mates))
        return (self._share(sides, logs) + self._share(mates, logs)) / 2

    def _rank(self, sides: Ints) -> None:
        """Keep each side's log cost at a few ranks. The very first may be its mate's."""
        ranks = self._ranks
        self._logs = np.zeros((len(self._own), len(ranks)), np.float32)
        for some in np.array_split(sides, 1 + len(sides) // 512):
            costs = np.sort(as_queries(self._own[some]) @ self._keys, axis=1)[:, ranks - 1]
            self._logs[some] = np.log(costs.clip(1e-6)) + 1e-3 * np.arange(len(ranks))
        reach = min(2, len(ranks) - 1)
        spans = self._logs[:, reach] - self._logs[:, 0]
        self._usual_span = self._usual_span or float(np.median(spans[sides]))
        spans = (spans + self._usual_span) / 2
        self._thinning = np.minimum((self._shares[reach] - self._shares[0]) / spans, _STEEPEST)

    def _share(self, sides: Ints, logs: Floats) -> Floats:
        knots = self._logs[sides]
        between = np.clip((logs[:, None] - knots[:, :-1]) / np.diff(knots, axis=1), 0, 1)
        beyond = np.minimum(logs - knots[:, 0], 0) * self._thinning[sides]
        return np.asarray(self._shares[0] + between @ np.diff(self._shares) + beyond)


def _tabulate(log_p: Floats) -> Floats:
    """Return the LLR at each of `_LOG_P`, by a kernel density estimate from true joints."""
    places = np.rint((log_p.clip(_LOG_P[0], 0) - _LOG_P[0]) / (_LOG_P[1] - _LOG_P[0])).astype(int)
    usual = np.exp(-0.5 * (_LOG_P / _USUAL_LOG_P + 0.6) ** 2)
    counts = np.bincount(places, minlength=len(_LOG_P)) + PRIOR_COUNT * usual / usual.sum()
    by_chance = np.exp(_LOG_P) / np.exp(_LOG_P).sum()
    kernel = np.exp(-0.5 * ((_LOG_P[:, None] - _LOG_P) / _BANDWIDTH) ** 2)
    llrs = np.log(kernel @ counts / counts.sum() / (kernel @ by_chance))
    # A rarer match is never worse news.
    return np.asarray(np.maximum(np.maximum.accumulate(llrs[::-1])[::-1], _WORST))
