"""What stands against a joint in a grid. Each figure is a natural logarithm of odds."""

import math

import numpy as np

from puzzle_nodes.matching.grid.evidence.total import Evidence
from puzzle_nodes.model.geometry import Ints
from puzzle_nodes.solving.grid.board import Board
from puzzle_nodes.solving.odds import SURE

_WHOLE_PUZZLE = 5.0
"""About 150 to 1 that no placement at all is an accident."""

AT_HOME = 2.0
"""Where the pieces just fill their rectangle, one with a lower LLR may still be a stranger."""


def open_sides(board: Board, evidence: Evidence) -> Ints:
    """Return the sides that have a shape and no mate yet."""
    return np.flatnonzero((board.mate < 0) & ~evidence.straight[: len(board.mate)])


def sure_odds(board: Board) -> float:
    """Return the odds that a placement needs to stay.

    Each loose piece and each cluster is one more chance for an accident, so many of them ask more.
    """
    return max(SURE, _WHOLE_PUZZLE + math.log(len(board.clusters)))


def log_choices(board: Board, evidence: Evidence) -> float:
    """Return the negative log prior of a joint: it picks one side out of those still open."""
    return math.log(max(4, len(open_sides(board, evidence))))


def log_absence(board: Board, evidence: Evidence) -> float:
    """Return what adds to that because a side may have no mate in the set, as many have none."""
    return math.log1p(len(open_sides(board, evidence)) / max(1, int((board.mate >= 0).sum())))
