"""The evidence of corners: those that meet must fill a whole turn, or half a turn on the border."""

import math
from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.matching.sides.descriptors import (
    corner_excess,
    describe,
    is_straight,
    is_tabbed,
    next_side,
    overwritten,
)
from puzzle_nodes.matching.statistics import deviation, log_t
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points

_USUAL_CLOSURE = math.radians(1.5)
"""What real puzzles show. It stands in for a measurement while few loops have closed."""

_BROKEN_BORDER = math.log(0.01)
"""A straight side seldom meets a shaped one end to end: only if it is no border after all."""

_ROUNDED, _END = 0.5, 8
"""A side that is straight but for so many points at its ends has this chance of being a border
with a rounded corner."""


@dataclass(frozen=True, eq=False)
class CornerEvidence:
    straight: Flags
    excess: Floats
    """How much more than a right angle each side turns at its end."""
    closure: float
    chance_closure: float
    """The spread of the sum of four corners' excess, between true neighbours and by chance."""
    border_llr: float
    broken_border_llr: float
    maybe_straight: Floats
    """The chance that a side with no tab or blank only seems shaped."""

    @staticmethod
    def of(shapes: Points, printed: bool, mistraced: Floats) -> "CornerEvidence":
        descriptors = describe(shapes)
        straight, excess = is_straight(descriptors), corner_excess(shapes)
        by_chance = max(2 * deviation(excess, _USUAL_CLOSURE), _USUAL_CLOSURE)
        # Pieces near each other share their colours, so with print a border must count for more.
        border, broken = -math.log(max(straight.mean(), 0.03)), _BROKEN_BORDER * (1 + printed)
        maybe = np.maximum(mistraced * ~is_tabbed(descriptors), _ROUNDED * _level(shapes))
        maybe *= ~straight
        return CornerEvidence(straight, excess, _USUAL_CLOSURE, by_chance, border, broken, maybe)

    def trained_on(self, loops: Ints) -> "CornerEvidence":
        """`loops` are the (m, 4) sides that are known to end where four pieces meet."""
        closure = deviation(self.excess[loops].sum(axis=1), _USUAL_CLOSURE)
        by_chance = max(2 * deviation(self.excess, _USUAL_CLOSURE), closure)
        return replace(self, closure=closure, chance_closure=by_chance)

    def llr(self, sides: Ints, mates: Ints) -> Floats:
        """Return the evidence of the border, where it reaches either end of a joint."""
        total = np.zeros(sides.shape)
        for one, other in ((sides, mates), (mates, sides)):
            before = next_side(other, -1)
            leaves, arrives = self.straight[next_side(one)], self.straight[before]
            runs_on = self.border_llr + self._of_turn(self.excess[one] + self.excess[before], 2)
            excuse = self.maybe_straight[next_side(one)] + self.maybe_straight[before]
            broken = np.log(math.exp(self.broken_border_llr) + excuse)
            total += runs_on * (leaves & arrives) + broken * (leaves ^ arrives)
        return total

    def loop_llr(self, sides: Ints) -> Floats:
        """Return the evidence that the four sides along the last axis end at one point."""
        return self._of_turn(self.excess[sides].sum(axis=-1), 4)

    def recut(self, sides: Ints, shapes: Points) -> "CornerEvidence":
        descriptors = describe(shapes)
        straight = overwritten(self.straight, sides, is_straight(descriptors))
        excess = overwritten(self.excess, sides, corner_excess(shapes))
        # A corner that no wall shows is a guess, and that of a rounded piece is not on its outline.
        plain = ~is_tabbed(descriptors) & ~straight[sides]
        maybe = overwritten(self.maybe_straight, sides, _ROUNDED * plain)
        return replace(self, straight=straight, excess=excess, maybe_straight=maybe)

    def _of_turn(self, error: Floats, corners: int) -> Floats:
        scale = math.sqrt(corners / 4)
        return log_t(error, scale * self.closure) - log_t(error, scale * self.chance_closure)


def _level(shapes: Points) -> Flags:
    """Return which sides are straight between their ends."""
    middle = np.linspace(_END, shapes.shape[1] - 1 - _END, shapes.shape[1]).round().astype(int)
    return is_straight(describe(shapes[:, middle]))
