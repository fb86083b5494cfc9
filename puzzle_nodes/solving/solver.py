"""From pieces to a layout: grow the clusters, verify them, and lay them out."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.evidence.source import EvidenceSource
from puzzle_nodes.matching.evidence.sources import sources_for
from puzzle_nodes.matching.sides.index import SideIndex
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.hints import Hint
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.location import Bearings
from puzzle_nodes.model.puzzle.methods import METHODS
from puzzle_nodes.model.puzzle.piece import Piece, check_ids
from puzzle_nodes.solving.methods import BY_NAME, Problem, as_rectangle
from puzzle_nodes.solving.result.layout import lay_out
from puzzle_nodes.solving.result.verification import verify
from puzzle_nodes.solving.search.assembly import Assembly, assembly_of
from puzzle_nodes.solving.search.doubts import find_doubts
from puzzle_nodes.solving.search.hints import take_hints
from puzzle_nodes.solving.search.twins import Exchanges, choose_twins
from puzzle_nodes.solving.sides.self_training import Trainer
from puzzle_nodes.solving.sides.turning import settle_turns
from puzzle_nodes.solving.sides.twins.exchanges import SideExchanges
from puzzle_nodes.solving.stages import ALL_STAGES, Stage
from puzzle_nodes.solving.survey import beyond_sides
from puzzle_nodes.solving.windows.proposer import WindowProposer


def solve(
    pieces: Sequence[Piece],
    progress: Progress = no_progress,
    *,
    hints: Sequence[Hint] = (),
    method: str = METHODS[0],
    index: SideIndex | None = None,
    stages: Stage = ALL_STAGES,
    bearings: Bearings | None = None,
) -> Layout:
    """Return where each piece belongs. A piece whose place is not sure is left out.

    `index` is one that already holds these same pieces, in this order.
    """
    if not pieces:
        raise BadInput("there are no pieces to solve")
    check_ids(pieces)
    if method not in METHODS:
        raise BadInput(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    bearings = bearings or Bearings()
    sources = sources_for(pieces, bearings.located)
    problem = Problem(pieces, Trainer.of(pieces, index, sources), progress, stages)
    found = search(problem, method, sources, hints)
    return lay_out(pieces, found, verify(pieces, found.clusters, found.priors), bearings)


def search(
    problem: Problem, method: str, sources: Sequence[EvidenceSource], hints: Sequence[Hint]
) -> Assembly:
    """Return the clusters that all the proposers and the hints give, before verification."""
    sides, pieces = BY_NAME[method](problem), problem.pieces
    unserved = np.zeros(len(pieces), bool)
    if Stage.WINDOWS in problem.stages:
        unserved |= beyond_sides(sides.reconstruction, pieces)
    by_windows = unserved.any()
    if not by_windows and method == METHODS[0] and Stage.RECTANGLE in problem.stages:
        sides = as_rectangle(problem, sides)
    growth, reconstruction = problem.growth(sides), sides.reconstruction
    twins: Exchanges = SideExchanges(reconstruction, sides.twins)
    if by_windows:
        problem.progress("Measuring the cut", 0, 1)
        windows = WindowProposer(reconstruction, pieces, sources, unserved)
        growth.proposers.append(windows)
        problem.progress("Measuring the cut", 1, 1)
        growth.grow(windows, 0.0)
        growth.settle([0.0])
        growth.show("Growth by windows")
        twins = windows.exchanges() if len(reconstruction.seams) else twins
    told_apart, refused = choose_twins(twins), take_hints(growth, twins, hints)
    turned = settle_turns(growth)
    if by_windows:
        windows.allow_for_look_alikes()
    growth.show("Twins, hints and turns")
    problem.progress("Joining pieces", len(pieces), len(pieces))
    places = twins.places(told_apart)
    ways, groups = (places * (1 + turned)).tolist(), twins.groups(places)
    return assembly_of(reconstruction, pieces, ways, groups, find_doubts(growth), refused)
