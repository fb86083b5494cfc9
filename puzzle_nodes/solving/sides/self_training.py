"""Self-training: find loops, fit the noise model to their joints, and look again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from puzzle_nodes.matching.evidence.colour import ColourEvidence
from puzzle_nodes.matching.evidence.colour_distance import colours_of
from puzzle_nodes.matching.evidence.source import EvidenceSource
from puzzle_nodes.matching.sides.descriptors import roughness, sides_of
from puzzle_nodes.matching.sides.evidence.corners import CornerEvidence
from puzzle_nodes.matching.sides.evidence.shape import ShapeEvidence
from puzzle_nodes.matching.sides.evidence.shared import SideSources
from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.matching.sides.evidence.tracing import mistraced
from puzzle_nodes.matching.sides.index import Candidates, Index, SideIndex, ranks_of
from puzzle_nodes.matching.sides.noise_model import NoiseModel
from puzzle_nodes.matching.sides.residuals import SeamDistance
from puzzle_nodes.matching.sides.twins import Twins
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.sides.beliefs import Beliefs, propagate
from puzzle_nodes.solving.sides.board import closed_corners
from puzzle_nodes.solving.sides.loops import find_loops

CANDIDATES = 12
_ROUNDS = 10
_SETTLED = 1.05
"""Training ends when a round adds less than 5% to the joints."""

_LIKELY = 1.0
"""The log odds at which a joint of a loop is trained on. The fit resists a few false ones."""

_NEAR_FIRST = 4
"""Before training, a loop is believed if the product of its joints' ranks is at most this."""

_TAIL = 8
"""The nearest mates of a side that show how its strangers thin out."""

_NONE = np.zeros((0, 2), int)


@dataclass(frozen=True, eq=False)
class Trained:
    evidence: Evidence
    nearest: Candidates
    """For all sides that have a shape."""

    @cached_property
    def shortlist(self) -> tuple[Ints, Floats]:
        return self.evidence.shortlist(self.nearest)

    @cached_property
    def beliefs(self) -> Beliefs:
        return propagate(self.evidence, *self.shortlist, self.evidence.shape.log_choices)


@dataclass(frozen=True, eq=False)
class Trainer:
    """What is known of the pieces before any joint is."""

    shapes: Points
    index: SideIndex
    colour: ColourEvidence | None
    mistraced: Floats
    sources: SideSources

    @staticmethod
    def of(
        pieces: Sequence[Piece],
        index: SideIndex | None = None,
        sources: Sequence[EvidenceSource] = (),
    ) -> "Trainer":
        """`index` already holds these pieces."""
        sides, colours = sides_of(pieces), colours_of(pieces)
        colour = colours and ColourEvidence(*colours)
        return Trainer(
            sides, index or Index(sides), colour, mistraced(pieces), SideSources.of(sources, sides)
        )

    @cached_property
    def _noise(self) -> NoiseModel:
        return NoiseModel.of(self.shapes)

    @cached_property
    def _rough(self) -> Floats:
        return roughness(self.shapes)

    @cached_property
    def _corners(self) -> CornerEvidence:
        return CornerEvidence.of(self.shapes, self.colour is not None, self.mistraced)

    def like(self, evidence: Evidence) -> "Trainer":
        """Return the trainer for the sides as they are cut in this evidence."""
        if evidence.sides is self.shapes:
            return self
        return Trainer(
            evidence.sides,
            Index(evidence.sides),
            evidence.colour,
            evidence.shape.mistraced,
            evidence.sources,
        )

    def untrained(self) -> Trained:
        """Return the evidence of the prior noise model, at the level that the best loops show."""
        return self._fitted(None, None, _NONE)

    def trained_on(self, joints: Ints, twins: Twins | None = None) -> Trained:
        """Return the evidence if these joints are true.

        With `twins`, only the distinct shapes are searched, for a twin of a mate is no stranger.
        """
        return self._fitted(joints, twins, joints)

    def self_trained(self, progress: Progress) -> Trained:
        """Return the evidence after expectation-maximisation.

        Shape is fitted to the likely joints. Colour is fitted to a sample of all of them, since
        the likely ones alone are those whose colours agree best.
        """
        trained, known = self.untrained(), 0
        for done in range(1, _ROUNDS):
            progress("Matching sides", done, _ROUNDS)
            joints = _undisputed(trained.beliefs.best_first(_LIKELY).joints)
            if len(joints) <= _SETTLED * known:
                break
            trained, known = self._fitted(joints, None, trained.beliefs.drawn()), len(joints)
            if 2 * _SETTLED * known > len(trained.nearest.sides):
                break
        progress("Matching sides", _ROUNDS, _ROUNDS)
        return trained

    def _fitted(self, joints: Ints | None, twins: Twins | None, for_colour: Ints) -> Trained:
        noise, shapes, known = self._noise, self.shapes, _NONE if joints is None else joints
        metric, shaped = noise.search_metric(known), np.flatnonzero(~self._corners.straight)
        searched, rows = np.unique(twins.original[shaped] if twins else shaped, return_inverse=True)
        found = self.index.candidates(metric, searched, CANDIDATES)
        pairs = np.stack(np.broadcast_arrays(searched[:, None], found.mates), axis=-1)
        distance, costs = noise.seam_distance(known, pairs[:, 1:][found.mates[:, 1:] >= 0])
        rescored = np.full(found.mates.shape, np.inf)
        rescored[found.mates >= 0] = distance.costs_of(pairs[found.mates >= 0])
        order = np.argsort(rescored, axis=1)
        mates, rescored = (np.take_along_axis(a, order, 1)[rows] for a in (found.mates, rescored))
        nearest, colour = Candidates(shaped, mates, rescored), self.colour

        mate = np.full(len(shapes), -1)
        mate[known] = known[:, ::-1]
        corners = self._corners.trained_on(closed_corners(mate, known.ravel()))
        if joints is None:
            joints = _best_loops(len(shapes), nearest, distance)
            costs = distance.costs_of(joints)
        elif colour:
            colour = colour.trained_on(for_colour)
        shape = ShapeEvidence(
            metric,
            metric.embed(noise.descriptors),
            distance,
            self._rough,
            replace(nearest, costs=rescored[:, :_TAIL]),
            joints,
            costs,
            len(searched),
            self.mistraced,
        )
        return Trained(
            Evidence(shapes, shape, corners, colour, self.sources, np.full(len(shapes), -1)),
            nearest,
        )


def _best_loops(total: int, nearest: Candidates, distance: SeamDistance) -> Ints:
    """Return the joints of the loops whose sides rank each other best."""
    joints = replace(nearest, mates=nearest.mates[:, :3]).joints()
    ranks = np.log1p(ranks_of(joints, -distance.costs_of(joints))).mean(axis=1)
    loops = find_loops(total, joints) % max(1, len(joints))
    best = ranks[loops].sum(axis=1) < np.log(_NEAR_FIRST + 0.1)
    return _undisputed(joints[np.unique(loops[best])])


def _undisputed(joints: Ints) -> Ints:
    """Return those of the joints that share no side with another."""
    return np.asarray(joints[(np.bincount(joints.ravel())[joints] == 1).all(axis=1)])
