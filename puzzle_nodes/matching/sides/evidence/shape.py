"""The evidence of shape: the likelihood of a joint's Mahalanobis distance, for mates and strangers.

A cost is a squared distance. Between mates its logarithm follows Student's t. Between strangers
it follows the exponential tail that each side's nearest neighbours show.
"""

import copy
import math

import numpy as np

from puzzle_nodes.matching.sides.descriptors import describe, overwritten, roughness
from puzzle_nodes.matching.sides.index import Candidates
from puzzle_nodes.matching.sides.mahalanobis import Embedding, Mahalanobis
from puzzle_nodes.matching.sides.residuals import SeamDistance
from puzzle_nodes.matching.statistics import PRIOR_COUNT, deviation, log_t
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points

_USUAL_SPREAD, _WIDEST_SPREAD = 0.45, 0.55
"""The spread of the log costs of true joints in real puzzles: as a rule, and at most."""

_NO_LEVEL = math.log(40)
"""The log cost of true mates in a good scan, for a set in which no loop closes."""

_STEEPEST_WEAR, _MOST_WEAR = 1.5, 1.0
"""Roughness foretells a joint's log cost this far. Beyond it lies damage, which need not."""

_MOST_UNUSUAL = 2.0
"""Two sides that are further from all others than this, in log cost beyond the usual, may share
only their damage, such as a fibre at one place. So being alike proves no more for them."""

_TAIL = 0.2
"""The exponential holds for no more than the nearest so many of all sides, as a share."""

_CHANCE_DENSITY = 0.3
"""Random pairs spread over about three units of log cost."""

_LEAST_REPEATS = 0.003
"""Dies repeat shapes. This share of sides is taken to have a double, even if none is seen."""

_CLEAR = 3.0
"""Beyond what picks one side from all, a second mate this good is a double and no accident."""

_RUINED = 0.001
"""About this share of true sides is torn beyond knowing, so no cost is worse news than this."""


class ShapeEvidence:
    def __init__(
        self,
        metric: Mahalanobis,
        embedding: Embedding,
        distance: SeamDistance,
        rough: Floats,
        candidates: Candidates,
        joints: Ints,
        costs: Floats,
        searched: int,
        mistraced: Floats,
    ) -> None:
        """Calibrate on (n, 2) `joints` that are taken to be true, with their held-out `costs`.

        `candidates` are those of the sides that are not straight, found among `searched` sides,
        with their costs by `distance`. `mistraced` is each side's chance of a wrong outline.
        """
        self.metric, self.embedding, self.distance = metric, embedding, distance
        self.mistraced, total = mistraced, len(rough)
        self.log_choices = math.log(max(4, searched))
        """The evidence that it takes to pick one side out of all."""
        self._training_mate: Ints = np.full(total, -1)
        self._held_out: Floats = np.ones(total)
        self._training_mate[joints], self._held_out[joints] = joints[:, ::-1], costs[:, None]

        # A side's radius is the log cost of its k-th nearest neighbour. The number of strangers
        # within a log cost grows exponentially, at a rate that the nearer neighbours show.
        logs = np.log(_filled(candidates.costs))[:, : max(3, round(_TAIL * searched))]
        self._usual_radius = float(np.median(logs[:, -1])) if len(logs) else 0.0
        self._radius: Floats = np.full(total, self._usual_radius)
        self._radius[candidates.sides] = logs[:, -1]
        rivals = logs[:, -1:] - logs[:, 1:-1]
        self._rate = 1 / max(float(rivals.mean()), 0.1) if rivals.size else 1.0
        self._density = math.log(self._rate * max(1, logs.shape[1] - 1)) - self.log_choices

        # An unusual side is far from all others, and somewhat far from its own mate too.
        # So is a worn one. Both are taken out by linear regression.
        self._rough = rough
        self._usual_rough = float(np.median(self._rough))
        wear, radius = self._wear(*joints.T), self._radius_of(*joints.T)
        mates = np.log(costs)
        self._slope = _slope(radius, mates, 1)
        self._wear_slope = _slope(wear, mates - self._slope * radius, _STEEPEST_WEAR)
        errors = mates - self._slope * radius - self._wear_slope * wear
        self._level = float(np.median(errors)) if len(mates) else _NO_LEVEL
        errors -= self._level
        self._spread = deviation(errors, _USUAL_SPREAD)
        if self._spread > _WIDEST_SPREAD:
            # So wide a spread means that some of the joints are false. The true are the cheaper.
            self._spread = _WIDEST_SPREAD
            self._level += min(0.0, float(np.quantile(errors, 0.2)) + _WIDEST_SPREAD)
        some = joints if len(joints) else candidates.joints()
        self.usual_cost = float(np.median(embedding.costs_of(some[:4000]))) if len(some) else 1.0

        # A double fits as well as the mate does, so their number bounds what one joint can prove.
        second = self._of_cost(candidates.costs[:, 1].clip(max=1e9), *[candidates.sides] * 2)
        doubles = float((second > self.log_choices + _CLEAR).sum()) / max(1, len(second))
        self._surest = self.log_choices - math.log(_LEAST_REPEATS + doubles)

    def llr(self, sides: Ints, mates: Ints) -> Floats:
        costs = self.distance.costs_of(np.stack([sides.ravel(), mates.ravel()], axis=1))
        # A joint on which the metric was fitted would otherwise vouch for itself.
        trained = (self._training_mate[sides] == mates) & (self._training_mate[mates] == sides)
        costs = np.where(trained, self._held_out[sides], costs.reshape(sides.shape))
        # Even a side that was traced wrongly still shows whether it is a tab or a blank.
        opposite = self.embedding.bulge[sides] * self.embedding.bulge[mates] < 0
        ruined = _RUINED + opposite * np.maximum(self.mistraced[sides], self.mistraced[mates])
        return np.clip(self._of_cost(costs, sides, mates), np.log(ruined), self._surest)

    def recut(self, sides: Ints, shapes: Points, like: Ints) -> "ShapeEvidence":
        new, fresh = copy.copy(self), vars(self.metric.embed(describe(shapes)))
        parts = (overwritten(old, sides, fresh[name]) for name, old in vars(self.embedding).items())
        new.embedding = Embedding(*parts)
        new.distance = self.distance.recut(sides, describe(shapes))
        new._radius = overwritten(self._radius, sides, self._radius[like])
        new.mistraced = overwritten(self.mistraced, sides, self.mistraced[like])
        new._rough = overwritten(self._rough, sides, roughness(shapes))
        new._training_mate = overwritten(self._training_mate, sides, -1)
        new._held_out = overwritten(self._held_out, sides, 1)
        return new

    def _radius_of(self, sides: Ints, mates: Ints) -> Floats:
        radius = (self._radius[sides] + self._radius[mates]) / 2
        return np.asarray(radius.clip(max=self._usual_radius + _MOST_UNUSUAL))

    def _wear(self, sides: Ints, mates: Ints) -> Floats:
        squares = (self._rough[sides] ** 2 + self._rough[mates] ** 2) / 2
        return np.asarray(np.log(squares / self._usual_rough**2).clip(-_MOST_WEAR, _MOST_WEAR))

    def _of_cost(self, costs: Floats, sides: Ints, mates: Ints) -> Floats:
        radius = self._radius_of(sides, mates)
        expected = self._level + self._slope * radius + self._wear_slope * self._wear(sides, mates)
        # A cost that is lower than mates' usual costs is no reason for doubt.
        log_cost = np.maximum(np.log(costs), expected - 1.5 * self._spread)
        by_chance = np.minimum(
            self._density + self._rate * (log_cost - radius), math.log(_CHANCE_DENSITY)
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
