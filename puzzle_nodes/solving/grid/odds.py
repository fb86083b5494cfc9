"""What stands against a joint in a grid. Each figure is a natural logarithm of odds."""

import math

import numpy as np

from puzzle_nodes.matching.grid.evidence.total import Evidence
from puzzle_nodes.model.geometry import Ints
from puzzle_nodes.solving.grid.board import Board
from puzzle_nodes.solving.odds import sure_among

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


def log_absence(board: Board, evidence: Evidence) -> float:
    """Return what adds to that because a side may have no mate in the set, as many have none."""
    return math.log1p(len(open_sides(board, evidence)) / max(1, int((board.mate >= 0).sum())))
