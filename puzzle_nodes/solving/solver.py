"""From pieces to a layout: assemble clusters, optimise their poses, verify them, lay them out."""

from collections.abc import Sequence

from puzzle_nodes.matching.evidence.sources import sources_for
from puzzle_nodes.matching.grid.index import SideIndex
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.hints import Hint
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.location import Bearings
from puzzle_nodes.model.puzzle.methods import METHODS
from puzzle_nodes.model.puzzle.piece import Piece, check_ids
from puzzle_nodes.solving.freeform.assembly import assemble_freeform
from puzzle_nodes.solving.freeform.detection import CutDetector
from puzzle_nodes.solving.grid.assembly import assemble
from puzzle_nodes.solving.grid.growth import ALL_STAGES, Stage
from puzzle_nodes.solving.layout import lay_out
from puzzle_nodes.solving.verification import verify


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
    if any(piece.is_group for piece in pieces):
        free = assemble_freeform(pieces, [], progress, hints, sources)
        return lay_out(pieces, free, verify(pieces, free.clusters, free.priors), bearings)

    any_cut, detector = method == METHODS[0] and stages == ALL_STAGES, CutDetector(pieces)
    give_up = detector.has_other_cut if any_cut else None
    grid = assemble(pieces, progress, hints, method, index, stages, give_up, sources)
    by_sides = verify(pieces, grid.clusters, grid.priors)
    clusters = sorted(by_sides.clusters, key=lambda cluster: -len(cluster.poses))
    largest = set(clusters[0].poses if clusters else ())
    unfinished = [each for each in clusters if any(grid.unmated[n] for n in each.poses)]
    if any_cut and detector.has_other_cut(largest, unfinished):
        free = assemble_freeform(pieces, by_sides.clusters, progress, hints, sources)
        by_outline = verify(pieces, free.clusters, free.priors).no_worse_than(by_sides)
        # Rows, columns, twins and face-down pieces are worth keeping if nothing is gained.
        if not largest or _joined(by_outline.clusters) > _joined(by_sides.clusters):
            return lay_out(pieces, free, by_outline, bearings)
    return lay_out(pieces, grid, by_sides, bearings)


def _joined(clusters: Sequence[Cluster]) -> int:
    return sum(len(cluster.poses) - 1 for cluster in clusters)
