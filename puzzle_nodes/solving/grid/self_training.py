"""Self-training: find loops, fit the noise model to their joints, and look again."""

import numpy as np

from puzzle_nodes.matching.grid.descriptors import describe, shaped_sides
from puzzle_nodes.matching.grid.evidence.colour import ColourEvidence
from puzzle_nodes.matching.grid.evidence.corners import CornerEvidence
from puzzle_nodes.matching.grid.evidence.shape import ShapeEvidence
from puzzle_nodes.matching.grid.evidence.total import Evidence
from puzzle_nodes.matching.grid.index import Candidates, SideIndex
from puzzle_nodes.matching.grid.mahalanobis import euclidean, fit_mahalanobis
from puzzle_nodes.matching.grid.twins import Twins
from puzzle_nodes.matching.statistics import FEWEST_SAMPLES
from puzzle_nodes.model.geometry import Floats, Ints, Points
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.solving.grid.board import closed_corners
from puzzle_nodes.solving.grid.loops import Loops, find_loops

CANDIDATES = 8
_ROUNDS = 8
_SETTLED = 1.05
"""Training ends when a round adds less than 5% to the joints."""

_LIKELY = 1.0
"""The log odds at which a loop is trained on. The fit resists a few false ones."""


def untrained(
    shapes: Points,
    index: SideIndex,
    colour: ColourEvidence | None = None,
    mistraced: Floats | None = None,
) -> tuple[Evidence, Candidates]:
    """Return a first guess at the evidence, and the candidates for all sides that have a shape."""
    descriptors, metric = describe(shapes), euclidean()
    sides = shaped_sides(descriptors)
    nearest = index.candidates(metric, sides, CANDIDATES)
    # With nothing known of true mates yet, a joint is scored against its sides' other candidates.
    embedding, candidates = metric.embed(descriptors), nearest.joints()
    usual = np.zeros(len(shapes))
    usual[sides] = np.log(np.median(np.minimum(nearest.costs, 1e30), axis=1))
    scores = usual[candidates].mean(axis=1) - np.log(embedding.costs_of(candidates))
    for _ in range(2 if colour else 1):
        joints = _undisputed(find_loops(len(shapes), candidates, scores))
        shape = ShapeEvidence(
            shapes, metric, nearest, joints, embedding.costs_of(joints), len(sides), mistraced
        )
        # These loops are a guess. Corners that were not asked to close say nothing if false.
        evidence = _evidence(shapes, shape, np.zeros((0, 4), int), colour)
        if colour:
            candidates = evidence.reranked(nearest).joints()
            scores = evidence.llr(*candidates.T)
    return evidence, nearest


def self_train(
    index: SideIndex, evidence: Evidence, nearest: Candidates, progress: Progress
) -> tuple[Evidence, Candidates]:
    """Return better evidence and candidates than those given."""
    known, total = FEWEST_SAMPLES / _SETTLED - 1, len(evidence.sides)
    for done in range(1, _ROUNDS):
        progress("Matching sides", done, _ROUNDS)
        joints, choices = evidence.reranked(nearest).joints(), evidence.shape.log_choices
        loops = find_loops(total, joints, evidence.llr(*joints.T), evidence.corners.loop_llr)
        # Two true joints must not carry two false ones.
        each = np.sort(evidence.llr(loops.joints[..., 0], loops.joints[..., 1]), axis=1)
        weaker_half = loops.scores - each[:, 2:].sum(axis=1)
        loops = loops[np.minimum(loops.scores - 3 * choices, weaker_half - choices) > _LIKELY]
        joints = _undisputed(loops)
        if len(joints) <= _SETTLED * known:
            break
        known = len(joints)
        evidence, nearest = trained_on(
            joints, evidence.sides, index, evidence.colour, evidence.shape.mistraced, loops.corners
        )
    progress("Matching sides", _ROUNDS, _ROUNDS)
    return evidence, nearest


def trained_on(
    joints: Ints,
    shapes: Points,
    index: SideIndex,
    colour: ColourEvidence | None,
    mistraced: Floats,
    corners: Ints | None = None,
    twins: Twins | None = None,
) -> tuple[Evidence, Candidates]:
    """Return the evidence if these joints are true. `corners` are by default those they close.

    With `twins`, only the distinct shapes are searched, for a twin of a mate is no stranger.
    """
    descriptors, mate = describe(shapes), np.full(len(shapes), -1)
    mate[joints] = joints[:, ::-1]
    (metric, costs), shaped = fit_mahalanobis(descriptors, joints), shaped_sides(descriptors)
    searched, rows = np.unique(twins.original[shaped] if twins else shaped, return_inverse=True)
    distinct = index.candidates(metric, searched, CANDIDATES)
    nearest = Candidates(shaped, distinct.mates[rows], distinct.costs[rows])
    shape = ShapeEvidence(shapes, metric, nearest, joints, costs, len(searched), mistraced)
    corners = closed_corners(mate, joints.ravel()) if corners is None else corners
    return _evidence(shapes, shape, corners, colour and colour.trained_on(joints)), nearest


def _evidence(
    shapes: Points, shape: ShapeEvidence, loops: Ints, colour: ColourEvidence | None
) -> Evidence:
    corners = CornerEvidence.fit(shapes, loops, colour is not None, shape.mistraced)
    return Evidence(shapes, shape, corners, colour, np.full(len(shapes), -1))


def _undisputed(loops: Loops) -> Ints:
    """Return the loops' joints, but for those that share a side with another."""
    joints, _ = loops.distinct_joints()
    return joints[(np.bincount(joints.ravel())[joints] == 1).all(axis=1)]
