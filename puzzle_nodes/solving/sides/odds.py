"""What stands against a joint in a grid. Each figure is a natural logarithm of odds."""

import math

import numpy as np

from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.solving.search.odds import sure_among
from puzzle_nodes.solving.sides.board import Board

_HEDGE = 0.3
"""However few sides lack a mate, the last loose pieces may be strangers."""

_THINNED = 2.0
"""A rival gains no more than this from the lack of other open sides: it was chosen among all."""

_CAUTION, _ALWAYS_UNMATED = 0.8, 0.02
"""The second is the share of sides that damage leaves with no mate even in a whole set."""

AT_HOME = 2.0
"""Where the pieces just fill their rectangle, one with a lower LLR may still be a stranger."""


def open_sides(board: Board, evidence: Evidence) -> Ints:
    """Return the sides that have a shape and no mate yet."""
    return np.flatnonzero((board.mate < 0) & ~evidence.straight[: len(board.mate)])


def sure_odds(board: Board) -> float:
    return sure_among(len(board.clusters))


def log_choices(board: Board, evidence: Evidence) -> float:
    """Return the negative log prior of a joint: it picks one side out of those still open."""
    return math.log(max(4, len(open_sides(board, evidence))))


def log_prior(board: Board, evidence: Evidence) -> float:
    """As `log_choices`, and a side may have no mate in the set, as many have none."""
    share = unmated_share(board, evidence)
    return log_choices(board, evidence) + math.log(_HEDGE + share / (1 - share))


def caution(board: Board, evidence: Evidence) -> float:
    """Return what a group needs more, for each unit of the logarithm of its size.

    Large groups meet along many sides, unless those lack mates. So the fewer do, the less likely
    it is that a true seam is thin.
    """
    return -_CAUTION * math.log(_ALWAYS_UNMATED + unmated_share(board, evidence))


def unmated_share(board: Board, evidence: Evidence) -> float:
    """Return the share of the tabs and blanks that are thought to have no mate in the set."""
    unjoined, joined = len(open_sides(board, evidence)), int((board.mate >= 0).sum())
    return max(0, unjoined - board.unfound) / (unjoined + joined + 1)


def joint_llrs(board: Board, evidence: Evidence, joints: Ints, absent: float = 0) -> Floats:
    """Return all that speaks for each of (n, 2) joints that are made, less their rivals.

    The share of the mates that are `absent` is known only when growth has ended.
    """
    choices = max(log_prior(board, evidence), evidence.shape.log_choices - _THINNED)
    lost = board.rivals.against(board.mate, choices, absent / (1 - absent))[joints].sum(axis=1)
    return np.asarray(evidence.llr(*joints.T) + board.context[joints[:, 0]] - lost)
