"""Turn joint costs into evidence, so that joints can be added up and weighed against chance.

Evidence is the logarithm of how much likelier a measurement is between true neighbours than
between pieces taken at random. Four things are measured: the cost of a joint, whether the print
runs on across it, whether the border does, and whether four corners that meet fill a whole turn.
"""

import copy
import math
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.colour_evidence import ColourEvidence
from puzzle_nodes.matching.descriptors import (
    corner_excess,
    describe,
    is_straight,
    next_side,
    roughness,
)
from puzzle_nodes.matching.index import Candidates, cheapest
from puzzle_nodes.matching.joint_cost import Embedding, JointCost
from puzzle_nodes.matching.statistics import PRIOR_COUNT, deviation, log_t
from puzzle_nodes.model.geometry import Floats, Ints, Points

# What real puzzles show. Each stands in for a measurement while there are few joints.
_USUAL_SPREAD = 0.45
_USUAL_CLOSURE = math.radians(1.5)

_WIDEST_SPREAD = 0.55
"""No real puzzle's true joints spread wider than this in log cost."""

_NO_LEVEL = math.log(0.005)
"""The plain cost of true mates in a good scan, for a set in which no loop closes."""

_STEEPEST_WEAR = 1.5
_MOST_WEAR = 1.0
"""Roughness foretells a joint's log cost this far. Beyond it lies damage, which need not."""

_CHANCE_DENSITY = 0.3
"""Random pairs spread over about three units of log cost."""

_LEAST_REPEATS = 0.007
"""Dies repeat shapes. This share of sides is taken to have a double, even if none is seen."""

_CLEAR = 3.0
"""Beyond what picks one side from all, a second mate this good is a double and no accident."""

_RUINED = math.log(0.001)
"""About this share of true sides is torn beyond knowing, so no cost is worse news than this."""

_VOUCHED = 40.0
"""A person has tried the joint."""

_BROKEN_BORDER = math.log(0.01)
"""A straight side seldom meets a shaped one end to end: only if it is no border after all."""


@dataclass(frozen=True, eq=False)
class Trusted:
    """What is known to be right, to calibrate on."""

    joints: Ints
    """(n, 2) side numbers. No side is in two joints."""
    costs: Floats
    """(n,) as they would be under a cost that had not learnt from them."""
    corners: Ints
    """(m, 4) the sides that end where four pieces meet."""


class Evidence:
    """The evidence for any joint of one puzzle, calibrated on that puzzle."""

    def __init__(
        self,
        shapes: Points,
        cost: JointCost,
        candidates: Candidates,
        trusted: Trusted,
        searched: int = 0,
        colour: ColourEvidence | None = None,
    ) -> None:
        """`shapes` are all the sides. `candidates` are those of the sides that are not straight.

        They were the best of `searched` sides, or by default of those same ones.
        """
        self.cost, self.colour = cost, colour
        self.spare = len(shapes) // 4
        """The number of an extra piece, on which to try out new shapes."""
        shapes = np.concatenate([shapes, shapes[:4]])
        descriptors = describe(shapes)
        self.embedding = cost.embed(descriptors)
        self.straight = is_straight(descriptors)
        self.straight[-4:] = True
        self.chance = math.log(max(4, searched or len(candidates.sides)))
        """The evidence that it takes to pick one side out of all."""
        # Pieces near each other share their colours, so with print a border must count for more.
        self.broken_border = _BROKEN_BORDER * (2 if colour else 1)
        self._border = -math.log(max(self.straight[:-4].mean(), 0.03))

        self.vouched = np.full(len(shapes), -1)
        """For each side, the mate that a person gave it, or -1."""
        self._granted_mate, self._granted = np.full(len(shapes), -1), np.zeros(len(shapes))
        self._taught_mate = np.full(len(shapes), -1)
        self._taught_mate[trusted.joints] = trusted.joints[:, ::-1]
        self._taught_cost = np.ones(len(shapes))
        self._taught_cost[trusted.joints] = trusted.costs[:, None]

        # Each side's crowd is the log cost of its last candidate. The number of strangers
        # within a log cost grows exponentially, at a rate that the candidates show.
        logs = np.log(_filled(candidates.costs))
        self._crowd = np.full(len(shapes), np.median(logs[:, -1]) if len(logs) else 0.0)
        self._crowd[candidates.sides] = logs[:, -1]
        rivals = logs[:, -1:] - logs[:, 1:-1]
        self._growth = 1 / max(float(rivals.mean()), 0.1) if rivals.size else 1.0
        self._density = math.log(self._growth * max(1, logs.shape[1] - 1)) - self.chance

        # An unusual side is far from the crowd, and somewhat far from its own mate too.
        # So is a worn one.
        self._rough = roughness(shapes)
        self._usual_rough = float(np.median(self._rough))
        wear = self._wear(*trusted.joints.T)
        crowd, mates = self._crowd[trusted.joints].mean(axis=1), np.log(trusted.costs)
        self._slope = _slope(crowd, mates, 1)
        self._wear_slope = _slope(wear, mates - self._slope * crowd, _STEEPEST_WEAR)
        errors = mates - self._slope * crowd - self._wear_slope * wear
        self._level = float(np.median(errors)) if len(mates) else _NO_LEVEL
        errors -= self._level
        self._spread = deviation(errors, _USUAL_SPREAD)
        if self._spread > _WIDEST_SPREAD:
            # So wide a spread means false joints among the trusted. The true are the cheaper.
            self._spread = _WIDEST_SPREAD
            self._level += min(0.0, float(np.quantile(errors, 0.2)) + _WIDEST_SPREAD)

        # A double fits as well as the mate does, so their number bounds what one joint can prove.
        second = self._of_cost(
            candidates.costs[:, 1].clip(max=1e9), candidates.sides, candidates.sides
        )
        doubles = float((second > self.chance + _CLEAR).sum()) / max(1, len(second))
        self._surest = self.chance - math.log(_LEAST_REPEATS + 3 * doubles)

        self._excess = corner_excess(shapes)
        self.closure = deviation(self._excess[trusted.corners].sum(axis=1), _USUAL_CLOSURE)
        self.chance_closure = max(2 * deviation(self._excess, _USUAL_CLOSURE), self.closure)

    def of(self, sides: Ints, mates: Ints) -> Floats:
        """Return the evidence that each side joins the mate at the same place."""
        costs = self.embedding.costs_of(np.stack([sides.ravel(), mates.ravel()], axis=1))
        costs = costs.reshape(sides.shape)
        # A joint that taught the cost would otherwise vouch for itself.
        costs = np.where(self._taught_mate[sides] == mates, self._taught_cost[sides], costs)
        evidence = self._of_cost(costs, sides, mates)
        evidence = np.clip(evidence, _RUINED, self._surest)
        if self.colour:
            evidence = np.maximum(evidence + self.colour.of(sides, mates), _RUINED)
        for one, other in ((sides, mates), (mates, sides)):
            before = next_side(other, -1)
            leaves, arrives = self.straight[next_side(one)], self.straight[before]
            # Where the border runs on, two corners fill half a turn.
            runs_on = self._border + self._of_turn(self._excess[one] + self._excess[before], 2)
            evidence += runs_on * (leaves & arrives) + self.broken_border * (leaves ^ arrives)
        evidence[self.straight[sides] & self.straight[mates]] = 0
        granted = self._granted_mate[sides] == mates
        return np.where(granted, np.maximum(self._granted[sides], evidence), evidence)

    def widened(self, candidates: Candidates) -> Candidates:
        """Return the likeliest of these candidates by shape, and of those that colour brings."""
        sides, colour, count = candidates.sides, self.colour, candidates.mates.shape[1]
        if colour is None or not len(sides):
            return candidates
        shape = self.embedding[sides]
        usual = math.exp(self._level + self._slope * float(np.median(self._crowd)))
        scale = np.float32(math.sqrt(usual / colour.usual_cost))
        both = Embedding(
            np.hstack([shape.as_tab, scale * colour.own[sides]]),
            np.hstack([shape.as_blank, scale * colour.facing[sides]]),
            shape.bulge,
        )
        mates: Ints = np.sort(np.hstack([candidates.mates, cheapest(both, sides, 3 * count).mates]))
        row, column = np.nonzero((mates >= 0) & (np.diff(mates, prepend=-1) != 0))
        costs: Floats = np.full(mates.shape, np.inf)
        costs[row, column] = -self.of(sides[row], mates[row, column])
        best = np.argsort(costs, axis=1)[:, :count]
        mates, costs = np.take_along_axis(mates, best, 1), np.take_along_axis(costs, best, 1)
        return Candidates(sides, np.where(np.isfinite(costs), mates, -1), np.exp(costs))

    def log_costs(self, sides: Ints, mates: Ints) -> Floats:
        """Return a quick matrix that is low where the evidence would be high."""
        costs = self.embedding[sides].crossed(self.embedding[mates])
        if self.colour:
            costs *= self.colour.crossed(sides, mates)
        return np.asarray(np.log(costs))

    def of_corners(self, sides: Ints) -> Floats:
        """Return the evidence that the four sides along the last axis end at one point."""
        return self._of_turn(self._excess[sides].sum(axis=-1), 4)

    def reshape(self, pieces: Ints, shapes: Points, mates: Ints | None = None) -> None:
        """Give pieces new sides: those that suit `mates` (-1 for none), or else mirrored ones."""
        sides, shapes = (4 * pieces[:, None] + np.arange(4)), shapes.reshape(4 * len(pieces), -1)
        if mates is None:
            crowd = self._crowd[sides[:, ::-1]]
        else:
            crowd = np.where(mates >= 0, self._crowd[mates], self._crowd[sides].min())
        sides, descriptors = sides.ravel(), describe(shapes)
        self.embedding[sides] = self.cost.embed(descriptors)
        self.straight[sides], self._rough[sides] = is_straight(descriptors), roughness(shapes)
        self._excess[sides], self._crowd[sides] = corner_excess(shapes), crowd.ravel()
        self._taught_mate[self._taught_mate[sides]] = self._taught_mate[sides] = -1
        if self.colour:
            self.colour.known[sides] = False  # they were read along the old sides

    def copy(self) -> "Evidence":
        return copy.deepcopy(self)

    def vouch_for(self, side: int, mate: int) -> None:
        self.vouched[[side, mate]] = mate, side
        self.grant(np.array([side]), np.array([mate]), _VOUCHED)

    def grant(self, sides: Ints, mates: Ints, evidence: Floats | float) -> None:
        """Give each of these joints evidence that was found in another way."""
        self._granted_mate[sides], self._granted_mate[mates] = mates, sides
        self._granted[sides] = self._granted[mates] = evidence

    def withdraw(self, sides: Ints) -> None:
        """Take back what was granted to the joints of these sides."""
        self._granted_mate[self._granted_mate[sides]] = self._granted_mate[sides] = -1

    def _of_turn(self, error: Floats, corners: int) -> Floats:
        scale = math.sqrt(corners / 4)
        return log_t(error, scale * self.closure) - log_t(error, scale * self.chance_closure)

    def _wear(self, sides: Ints, mates: Ints) -> Floats:
        squares = (self._rough[sides] ** 2 + self._rough[mates] ** 2) / 2
        return np.asarray(np.log(squares / self._usual_rough**2).clip(-_MOST_WEAR, _MOST_WEAR))

    def _of_cost(self, costs: Floats, sides: Ints, mates: Ints) -> Floats:
        crowd = (self._crowd[sides] + self._crowd[mates]) / 2
        expected = self._level + self._slope * crowd + self._wear_slope * self._wear(sides, mates)
        # A cost that is lower than mates' usual costs is no reason for doubt.
        log_cost = np.maximum(np.log(costs), expected - 1.5 * self._spread)
        by_chance = np.minimum(
            self._density + self._growth * (log_cost - crowd), math.log(_CHANCE_DENSITY)
        )
        return np.asarray(log_t(log_cost - expected, self._spread) - by_chance)


def _slope(causes: Floats, effects: Floats, most: float) -> float:
    centred = causes - causes.sum() / max(1, len(causes))
    return float(np.clip(centred @ effects / (centred @ centred + PRIOR_COUNT), 0, most))


def _filled(costs: Floats) -> Floats:
    """Return the columns that most sides have, with a side's last cost in place of any it lacks."""
    known = np.isfinite(costs)
    columns = max(1, int((2 * known.sum(axis=0) > len(costs)).sum()))
    filled = np.maximum.accumulate(np.where(known, costs, 0)[:, :columns], axis=1)
    return np.where(filled > 0, filled, 1)
