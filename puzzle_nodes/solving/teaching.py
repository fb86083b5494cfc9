"""Let the puzzle teach the joint cost: find loops, learn from their joints, and look again."""

import numpy as np

from puzzle_nodes.matching.colour_evidence import ColourEvidence
from puzzle_nodes.matching.descriptors import describe, shaped_sides
from puzzle_nodes.matching.evidence import Evidence, Trusted
from puzzle_nodes.matching.index import Candidates, SideIndex
from puzzle_nodes.matching.joint_cost import learn_cost, untaught_cost
from puzzle_nodes.matching.statistics import FEWEST_LESSONS
from puzzle_nodes.matching.twins import Twins
from puzzle_nodes.model.geometry import Ints, Points
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.solving.board import closed_corners
from puzzle_nodes.solving.loops import Loops, find_loops
from puzzle_nodes.solving.odds import TEACHING

CANDIDATES = 8
_ROUNDS = 8
_SETTLED = 1.03
"""Teaching ends when a round adds less than 3% to the trusted joints."""


def untaught(
    shapes: Points, index: SideIndex, colour: ColourEvidence | None = None
) -> tuple[Evidence, Candidates]:
    """Return a first guess at the evidence, and the candidates for all sides that have a shape."""
    descriptors, cost = describe(shapes), untaught_cost()
    sides = shaped_sides(descriptors)
    candidates = index.candidates(cost, sides, CANDIDATES)
    # With nothing known of true mates yet, a joint is scored against its sides' other candidates.
    embedding, offers = cost.embed(descriptors), candidates.joints()
    usual = np.zeros(len(shapes))
    usual[sides] = np.log(np.median(np.minimum(candidates.costs, 1e30), axis=1))
    logs = np.log(embedding.costs_of(offers))
    scores = usual[offers].mean(axis=1) - logs
    for _ in range(2 if colour else 1):
        loops = find_loops(len(shapes), offers, scores)
        joints = _undisputed(loops)
        # These loops are a guess. Corners that were not asked to close say nothing if false.
        trusted = Trusted(joints, embedding.costs_of(joints), loops.corners[:0])
        evidence = Evidence(shapes, cost, candidates, trusted, colour=colour)
        if colour:
            offers = evidence.widened(candidates).joints()
            scores = evidence.of(*offers.T)
    return evidence, candidates


def teach(
    shapes: Points, index: SideIndex, evidence: Evidence, candidates: Candidates, progress: Progress
) -> tuple[Evidence, Candidates]:
    """Return better evidence and candidates than those given."""
    descriptors, sides = describe(shapes), candidates.sides
    known = FEWEST_LESSONS / _SETTLED - 1
    for done in range(1, _ROUNDS):
        progress("Matching sides", done, _ROUNDS)
        offers = evidence.widened(candidates).joints()
        loops = find_loops(len(shapes), offers, evidence.of(*offers.T), evidence.of_corners)
        # Two true joints must not carry two false ones.
        each = np.sort(evidence.of(loops.joints[..., 0], loops.joints[..., 1]), axis=1)
        weaker_half = loops.scores - each[:, 2:].sum(axis=1)
        odds = np.minimum(loops.scores - 3 * evidence.chance, weaker_half - evidence.chance)
        loops = loops[odds > TEACHING]
        joints = _undisputed(loops)
        if len(joints) <= _SETTLED * known:
            break
        known = len(joints)
        cost, costs = learn_cost(descriptors, joints)
        candidates = index.candidates(cost, sides, CANDIDATES)
        trusted, colour = Trusted(joints, costs, loops.corners), evidence.colour
        evidence = Evidence(
            shapes, cost, candidates, trusted, colour=colour and colour.taught(joints)
        )
    progress("Matching sides", _ROUNDS, _ROUNDS)
    return evidence, candidates


def taught_by(
    joints: Ints,
    shapes: Points,
    index: SideIndex,
    colour: ColourEvidence | None,
    twins: Twins | None = None,
) -> Evidence:
    """Return the evidence that these joints teach, which are those of a board.

    With `twins`, a side's crowd is counted among the distinct shapes, for a twin of its mate is
    no stranger.
    """
    descriptors, mate = describe(shapes), np.full(len(shapes), -1)
    mate[joints] = joints[:, ::-1]
    cost, costs = learn_cost(descriptors, joints)
    shaped = shaped_sides(descriptors)
    searched, rows = np.unique(twins.original[shaped] if twins else shaped, return_inverse=True)
    distinct = index.candidates(cost, searched, CANDIDATES)
    candidates = Candidates(shaped, distinct.mates[rows], distinct.costs[rows])
    trusted = Trusted(joints, costs, closed_corners(mate, joints.ravel()))
    colour = colour and colour.taught(joints)
    return Evidence(shapes, cost, candidates, trusted, len(searched), colour)


def _undisputed(loops: Loops) -> Ints:
    """Return the loops' joints, but for those that share a side with another."""
    joints, _ = loops.distinct_joints()
    return joints[(np.bincount(joints.ravel())[joints] == 1).all(axis=1)]
