"""The order of the solver's stages."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.colour_cost import colours_of
from puzzle_nodes.matching.colour_evidence import ColourEvidence
from puzzle_nodes.matching.descriptors import sides_of
from puzzle_nodes.matching.index import Index, SideIndex
from puzzle_nodes.matching.twins import Twins, find_twins
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.geometry import Flags, Points
from puzzle_nodes.model.hints import Hint
from puzzle_nodes.model.layout import Layout
from puzzle_nodes.model.methods import METHODS
from puzzle_nodes.model.piece import Piece
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.solving.arranging import Findings, arrange
from puzzle_nodes.solving.assignment import share_out
from puzzle_nodes.solving.blocks import merge_loops
from puzzle_nodes.solving.board import Board
from puzzle_nodes.solving.border_first import border_first
from puzzle_nodes.solving.colour_bins import colour_bins
from puzzle_nodes.solving.doubts import find_doubts
from puzzle_nodes.solving.elimination import eliminate
from puzzle_nodes.solving.face_down import turn_over
from puzzle_nodes.solving.folding import evidence_for_copies, unfold
from puzzle_nodes.solving.growth import Growth
from puzzle_nodes.solving.hinting import take_hints
from puzzle_nodes.solving.odds import SURE
from puzzle_nodes.solving.rectangle import whole_rectangle
from puzzle_nodes.solving.refit import Refitter
from puzzle_nodes.solving.seams import chain_copies
from puzzle_nodes.solving.stages import ALL_STAGES, Stage
from puzzle_nodes.solving.teaching import FEWEST_LESSONS, taught_by, teach, untaught
from puzzle_nodes.solving.twin_choice import choose_twins

_DIE_SOLVED = 0.3
"""If shape joins less of a printed puzzle's die than this share, colour is the better start."""


def solve(
    pieces: Sequence[Piece],
    progress: Progress = no_progress,
    *,
    hints: Sequence[Hint] = (),
    method: str = METHODS[0],
) -> Layout:
    """Return where each piece belongs. A piece whose place is not sure is left out."""
    return solve_with(pieces, progress, hints=hints, method=method)


def solve_with(
    pieces: Sequence[Piece],
    progress: Progress = no_progress,
    *,
    hints: Sequence[Hint] = (),
    method: str = METHODS[0],
    index: SideIndex | None = None,
    stages: Stage = ALL_STAGES,
) -> Layout:
    """As `solve`, with some stages only, or with a given index of these same pieces."""
    if not pieces:
        raise BadInput("there are no pieces to solve")
    if method not in METHODS:
        raise BadInput(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    sides = sides_of(pieces)
    index = index or Index(sides)
    twins = find_twins(sides) if Stage.TWINS in stages else Twins.none(len(pieces))
    colours = colours_of(pieces) if Stage.COLOUR in stages else None
    growth, colour = None, colours and ColourEvidence(*colours)
    if method == "colour-bins":
        twins = Twins.none(len(pieces))
        growth = _from_bins(pieces, sides, index, colour, progress)
    elif twins.repeated and method == "loops":
        growth = _from_twins(sides, index, twins, colour, progress, stages)
        if colour and not growth:
            twins = Twins.none(len(pieces))  # the tabs are alike, and no die was repeated
    growth = growth or _from_loops(sides, index, twins, colour, progress, stages)
    growth.refitter = Refitter(pieces, sides, growth.evidence)
    face_down: Flags = np.zeros(len(pieces), bool)
    if method == "border-first":
        growth.board = border_first(pieces, sides, progress)
    if method != "loops":
        growth.review()
        if method == "colour-bins" and share_out(growth):
            growth.review()
    else:
        growth.settle()
        if Stage.POCKETS in stages:
            face_down = turn_over(growth)
        if Stage.ELIMINATION in stages:
            eliminate(growth, pieces)
        if Stage.RECTANGLE in stages and len(growth.board.islands) > 1 and not face_down.any():
            growth = whole_rectangle(growth, pieces)
    told: Flags = np.zeros(len(pieces), bool)
    if growth.evidence.colour and twins.twinned.any():
        told = choose_twins(growth.board, twins, pieces, growth.sides, growth.evidence.colour)
        growth.review()
    refused = take_hints(growth, pieces, hints)
    progress("Joining pieces", len(pieces), len(pieces))
    findings = Findings(growth.verdict, twins, told, face_down, find_doubts(growth), refused)
    return arrange(pieces, growth.board, sides, findings)


def _from_loops(
    sides: Points,
    index: SideIndex,
    twins: Twins,
    colour: ColourEvidence | None,
    progress: Progress,
    stages: Stage,
) -> Growth:
    """Return a start in which the sure loops are joined."""
    evidence, candidates = untaught(sides, index, colour)
    if Stage.TEACHING in stages:
        evidence, candidates = teach(sides, index, evidence, candidates, progress)
    board = Board(len(sides) // 4)
    merge_loops(board, evidence, evidence.widened(candidates).joints(), SURE)
    return Growth(board, sides, evidence, index, twins, progress, stages)


def _from_bins(
    pieces: Sequence[Piece],
    sides: Points,
    index: SideIndex,
    colour: ColourEvidence | None,
    progress: Progress,
) -> Growth:
    board = colour_bins(pieces, sides, progress)
    joints, twins = board.joints(), Twins.none(len(pieces))
    taught = len(joints) >= FEWEST_LESSONS
    evidence = (
        taught_by(joints, sides, index, colour) if taught else untaught(sides, index, colour)[0]
    )
    return Growth(board, sides, evidence, index, twins, progress, ALL_STAGES)


def _from_twins(
    sides: Points,
    index: SideIndex,
    twins: Twins,
    colour: ColourEvidence | None,
    progress: Progress,
    stages: Stage,
) -> Growth | None:
    """Return a start in which every copy of the die is laid, if the die can be solved."""
    shapes = twins.averaged(sides)
    die = _from_loops(shapes, Index(shapes), Twins.none(len(shapes) // 4), None, progress, stages)
    die.settle()
    board = unfold(die.board, twins, colour)
    if not len(board.joints()) or (colour and die.board.in_largest().mean() < _DIE_SOLVED):
        return None
    evidence = evidence_for_copies(board, sides, twins, index, colour)
    growth = Growth(board, sides, evidence, index, twins, progress, stages)
    if twins.usual_copies > 2:
        chain_copies(growth)
    return growth
