"""The order of each method's stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from puzzle_nodes.matching.evidence.colour import ColourEvidence
from puzzle_nodes.matching.grid.evidence.shared import SideSources
from puzzle_nodes.matching.grid.index import Index
from puzzle_nodes.matching.grid.twins import Twins, find_twins
from puzzle_nodes.matching.statistics import FEWEST_SAMPLES
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.methods import METHODS
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.grid.baselines.border_first import border_first
from puzzle_nodes.solving.grid.baselines.colour_bins import colour_bins
from puzzle_nodes.solving.grid.board import Board
from puzzle_nodes.solving.grid.growth import Growth, Stage
from puzzle_nodes.solving.grid.merging import merge_loops
from puzzle_nodes.solving.grid.pruning import prune
from puzzle_nodes.solving.grid.rectangle import whole_rectangle
from puzzle_nodes.solving.grid.rivals import Rivals
from puzzle_nodes.solving.grid.self_training import Trained, Trainer
from puzzle_nodes.solving.grid.shortlists import Shortlists
from puzzle_nodes.solving.grid.twins.copies import chain_copies, lay_copies
from puzzle_nodes.solving.odds import SURE

_DIE_SOLVED = 0.3
"""If shape joins less of a printed puzzle's die than this share, colour is the better start."""

_PLAINLY_GRID = 0.3
"""If the first loops join this share of the pieces, the search is worth its time."""


@dataclass(frozen=True, eq=False)
class Problem:
    pieces: Sequence[Piece]
    trainer: Trainer
    progress: Progress
    stages: Stage
    give_up: Callable[[set[int]], bool] | None

    def growth(self, board: Board, trained: Trained, twins: Twins | None) -> Growth:
        twins = twins or Twins.none(len(board.cluster))
        board.rivals = Rivals(*trained.shortlist, twins)
        evidence, lists = trained.evidence, Shortlists(self.trainer.index, trained)
        return Growth(
            self.pieces, board, evidence, self.trainer, lists, twins, self.progress, self.stages
        )


def by_loops(problem: Problem) -> Growth:
    twins = find_twins(problem.trainer.shapes) if Stage.TWINS in problem.stages else None
    growth = None
    if twins and twins.repeated:
        growth = _from_twins(problem, twins)
        if problem.trainer.colour and not growth:
            twins = None  # the tabs are alike, and no die was repeated
    growth = growth or _from_loops(problem, twins)
    growth.show("training and loops")
    if problem.give_up and (~growth.board.free()).mean() < _PLAINLY_GRID:
        joined = {piece.id for piece in compress(problem.pieces, ~growth.board.free())}
        if problem.give_up(joined):
            return replace(growth, stages=Stage(0))
    growth.run()
    growth.show("growth, pruning and holes")
    return whole_rectangle(growth) if Stage.RECTANGLE in problem.stages else growth


def by_border(problem: Problem) -> Growth:
    """The loops only train the evidence by which its result is pruned."""
    growth = _from_loops(problem, find_twins(problem.trainer.shapes))
    board = border_first(problem.pieces, problem.trainer.shapes, problem.progress)
    board.rivals, growth.board = growth.board.rivals, board
    prune(growth.board, growth.evidence)
    return growth


def by_bins(problem: Problem) -> Growth:
    board = colour_bins(problem.pieces, problem.trainer.shapes, problem.progress)
    trainer, joints = problem.trainer, board.joints()
    trained = trainer.trained_on(joints) if len(joints) >= FEWEST_SAMPLES else trainer.untrained()
    growth = problem.growth(board, trained, None)
    growth.fill()  # fewer loose pieces make every joint surer, so pruning takes back less
    prune(board, growth.evidence)
    if growth.fill():
        prune(board, growth.evidence)
    return growth


BY_NAME = dict(zip(METHODS, (by_loops, by_border, by_bins), strict=True))


def _from_loops(problem: Problem, twins: Twins | None) -> Growth:
    """Return a start in which the sure loops are joined."""
    trainer, board = problem.trainer, Board(len(problem.trainer.shapes) // 4)
    training = Stage.SELF_TRAINING in problem.stages
    trained = trainer.self_trained(problem.progress) if training else trainer.untrained()
    merge_loops(board, trained.evidence, trained.beliefs, SURE)
    return problem.growth(board, trained, twins)


def _from_twins(problem: Problem, twins: Twins) -> Growth | None:
    """Return a start in which every copy of the die is laid, if the die can be solved."""
    shapes, colour = twins.averaged(problem.trainer.shapes), problem.trainer.colour
    averaged = Trainer(
        shapes, Index(shapes), None, np.zeros(len(shapes)), SideSources.of((), shapes)
    )
    die = _from_loops(replace(problem, trainer=averaged), None)
    die.settle()

    def laid_by(colour: ColourEvidence | None) -> Board:
        def llr(sides: Ints, mates: Ints) -> Floats:
            return problem.trainer.sources.llr(sides, mates) + (
                colour.llr(sides, mates) if colour else 0
            )

        return lay_copies(die.board, twins, llr if colour else None)

    board = laid_by(colour)
    if not len(board.joints()) or (colour and die.board.in_largest().mean() < _DIE_SOLVED):
        return None
    if colour:
        # Most of those joints are right, and show how the print runs on in this puzzle.
        board = laid_by(colour.trained_on(board.joints()))
    # Each copy must prove itself on its own sides.
    growth = problem.growth(board, problem.trainer.trained_on(board.joints(), twins), twins)
    if twins.usual_copies > 2:
        chain_copies(growth)
    return growth
