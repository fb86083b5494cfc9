"""The order of each method's stages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.matching.evidence.colour import ColourEvidence
from puzzle_nodes.matching.sides.evidence.shared import SideSources
from puzzle_nodes.matching.sides.index import Index
from puzzle_nodes.matching.sides.twins import Twins, find_twins
from puzzle_nodes.matching.statistics import FEWEST_SAMPLES
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.methods import METHODS
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.baselines.border_first import border_first
from puzzle_nodes.solving.baselines.colour_bins import colour_bins
from puzzle_nodes.solving.search.growth import Growth
from puzzle_nodes.solving.search.odds import SURE
from puzzle_nodes.solving.search.proposer import Proposer
from puzzle_nodes.solving.search.pruning import prune
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.board import Board
from puzzle_nodes.solving.sides.holes.filling import HoleProposer
from puzzle_nodes.solving.sides.merging import loop_merges
from puzzle_nodes.solving.sides.proposer import SideProposer
from puzzle_nodes.solving.sides.rectangle.whole import whole_rectangle
from puzzle_nodes.solving.sides.rivals import Rivals
from puzzle_nodes.solving.sides.self_training import Trained, Trainer
from puzzle_nodes.solving.sides.shortlists import Shortlists
from puzzle_nodes.solving.sides.twins.copies import chain_copies, lay_copies
from puzzle_nodes.solving.stages import Stage

_DIE_SOLVED = 0.3
"""If shape joins less of a printed puzzle's die than this share, colour is the better start."""


@dataclass(frozen=True, eq=False)
class Problem:
    pieces: Sequence[Piece]
    trainer: Trainer
    progress: Progress
    stages: Stage

    def start(self, board: Board, trained: Trained, twins: Twins | None) -> SideProposer:
        twins = twins or Twins.none(len(board.cluster))
        board.rivals = Rivals(*trained.shortlist, twins)
        lists = Shortlists(self.trainer.index, trained)
        return SideProposer(Reconstruction(board, trained.evidence), lists, twins, self.stages)

    def growth(self, sides: SideProposer) -> Growth:
        proposers: list[Proposer] = [sides]
        if Stage.HOLE_FILLING in self.stages:
            proposers.append(HoleProposer(sides.reconstruction, self.pieces, sides.twins))
        prunes = Stage.PRUNING in self.stages
        return Growth(self.pieces, sides.reconstruction, proposers, self.progress, prunes)


def by_loops(problem: Problem) -> SideProposer:
    twins = find_twins(problem.trainer.shapes) if Stage.TWINS in problem.stages else None
    sides = None
    if twins and twins.repeated:
        sides = _from_twins(problem, twins)
        if problem.trainer.colour and not sides:
            twins = None  # the tabs are alike, and no die was repeated
    sides = sides or _from_loops(problem, twins)
    growth = problem.growth(sides)
    growth.show("Training and loops")
    growth.run()
    growth.show("Growth by sides and holes")
    return sides


def as_rectangle(problem: Problem, sides: SideProposer) -> SideProposer:
    """Return a start from one whole rectangle instead, if that leads to more joints."""
    if whole := whole_rectangle(sides.reconstruction, problem.trainer, sides.twins):
        other = replace(sides, reconstruction=whole)
        problem.growth(other).run()
        return max(sides, other, key=lambda each: len(each.reconstruction.links()))
    return sides


def by_border(problem: Problem) -> SideProposer:
    """The loops only train the evidence by which its result is pruned."""
    sides = _from_loops(problem, find_twins(problem.trainer.shapes))
    board = border_first(problem.pieces, problem.trainer.shapes, problem.progress)
    board.rivals = sides.reconstruction.board.rivals
    sides.reconstruction = Reconstruction(board, sides.reconstruction.evidence)
    prune(sides.reconstruction)
    return sides


def by_bins(problem: Problem) -> SideProposer:
    board = colour_bins(problem.pieces, problem.trainer.shapes, problem.progress)
    trainer, joints = problem.trainer, board.joints()
    trained = trainer.trained_on(joints) if len(joints) >= FEWEST_SAMPLES else trainer.untrained()
    sides = problem.start(board, trained, None)
    growth = problem.growth(sides)
    holes = HoleProposer(sides.reconstruction, problem.pieces, sides.twins)
    growth.grow(holes, 0.0)  # fewer loose pieces make every joint surer, so pruning takes less
    prune(sides.reconstruction)
    if growth.grow(holes, 0.0):
        prune(sides.reconstruction)
    return sides


BY_NAME = dict(zip(METHODS, (by_loops, by_border, by_bins), strict=True))


def _from_loops(problem: Problem, twins: Twins | None) -> SideProposer:
    """Return a start in which the sure loops are joined."""
    trainer, board = problem.trainer, Board(len(problem.trainer.shapes) // 4)
    training = Stage.SELF_TRAINING in problem.stages
    trained = trainer.self_trained(problem.progress) if training else trainer.untrained()
    sides = problem.start(board, trained, twins)
    sides.reconstruction.apply(loop_merges(board, trained.evidence, trained.beliefs, SURE))
    return sides


def _from_twins(problem: Problem, twins: Twins) -> SideProposer | None:
    """Return a start in which every copy of the die is laid, if the die can be solved."""
    shapes, colour = twins.averaged(problem.trainer.shapes), problem.trainer.colour
    averaged = Trainer(
        shapes, Index(shapes), None, np.zeros(len(shapes)), SideSources.of((), shapes)
    )
    by_shape = _from_loops(replace(problem, trainer=averaged), None)
    problem.growth(by_shape).settle()
    die = by_shape.reconstruction.board

    def laid_by(colour: ColourEvidence | None) -> Board:
        def llr(sides: Ints, mates: Ints) -> Floats:
            return problem.trainer.sources.llr(sides, mates) + (
                colour.llr(sides, mates) if colour else 0
            )

        return lay_copies(die, twins, llr if colour else None)

    board = laid_by(colour)
    if not len(board.joints()) or (colour and die.in_largest().mean() < _DIE_SOLVED):
        return None
    if colour:
        # Most of those joints are right, and show how the print runs on in this puzzle.
        board = laid_by(colour.trained_on(board.joints()))
    # Each copy must prove itself on its own sides.
    sides = problem.start(board, problem.trainer.trained_on(board.joints(), twins), twins)
    if twins.usual_copies > 2:
        chain_copies(sides)
    return sides
