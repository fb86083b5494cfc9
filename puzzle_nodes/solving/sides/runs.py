"""Measure how often this puzzle's look-alikes come in runs, by the target-decoy method.

A die's blades repeat, so where one side has a near double, the next along the same cut often has
one too. Two joints side by side are then far less than twice the evidence of one.
"""

import math

import numpy as np

from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.solving.search.odds import LEAD
from puzzle_nodes.solving.sides.board import Board
from puzzle_nodes.solving.sides.odds import unmated_share

_USUAL_RATIO = 50.0
"""In real dies, such a joint fits about this many times as often as two random sides do. It counts
as half a fit, so it matters only where the decoys are few."""


def shared_llr(board: Board, evidence: Evidence) -> float:
    """Return how much less each joint of a cut counts than the first does.

    The decoys are the rivals of joints that were made. Each implies a joint between its two
    pieces' neighbours, which would be as unlikely to fit as any if look-alikes were independent.
    """
    absent, rivals, original = (
        unmated_share(board, evidence),
        board.rivals,
        board.rivals.twins.original,
    )
    if not absent:
        return 0.0
    decoys = rivals.joints[rivals.llrs > LEAD]
    mates = board.mate[decoys]
    decoys = decoys[((mates < 0) | (original[mates] != original[decoys[:, ::-1]])).all(axis=1)]
    by_chance = 2 * len(decoys) / max(1, (~evidence.straight).sum()) ** 2
    decoys, turns = decoys[(board.mate[decoys] >= 0).any(axis=1)], np.array([[[1, -1]], [[-1, 1]]])
    beside = board.mate[next_side(decoys, turns)]
    implied = next_side(beside, turns)[(beside >= 0).all(axis=2)]
    implied = implied[~evidence.straight[implied].any(axis=1)]
    fits = int((evidence.llr(*implied.T) > LEAD).sum())
    ratio = (fits + 0.5) / (by_chance * len(implied) + 0.5 / _USUAL_RATIO)
    # A false joint is made only if both its sides lack their own mates.
    return math.log(max(1, ratio * absent**2))
