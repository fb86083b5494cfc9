"""From pieces to a layout: assemble clusters, optimise their poses, verify them, lay them out."""

from collections.abc import Sequence

from puzzle_nodes.matching.grid.index import SideIndex
from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.hints import Hint
from puzzle_nodes.model.layout import Layout
from puzzle_nodes.model.methods import METHODS
from puzzle_nodes.model.piece import Piece
from puzzle_nodes.model.progress import Progress, no_progress
from puzzle_nodes.solving.freeform.assembly import assemble_freeform
from puzzle_nodes.solving.freeform.detection import CutDetector
from puzzle_nodes.solving.freeform.layout import freeform_layout
from puzzle_nodes.solving.grid.assembly import assemble
from puzzle_nodes.solving.grid.growth import ALL_STAGES, Stage
from puzzle_nodes.solving.grid.labelling import grid_layout
from puzzle_nodes.solving.verification import verify


def solve(
    pieces: Sequence[Piece],
    progress: Progress = no_progress,
    *,
    hints: Sequence[Hint] = (),
    method: str = METHODS[0],
    index: SideIndex | None = None,
    stages: Stage = ALL_STAGES,
) -> Layout:
    """Return where each piece belongs. A piece whose place is not sure is left out.

    `index` is one that already holds these same pieces, in this order.
    """
    if not pieces:
        raise BadInput("there are no pieces to solve")
    if method not in METHODS:
        raise BadInput(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    loose = [piece for piece in pieces if not piece.is_group]
    built, grids, detector = len(loose) < len(pieces), [], CutDetector(loose)
    if loose:
        only_grids = method != METHODS[0] or stages != ALL_STAGES
        give_up = None if only_grids else detector.has_other_cut
        found = assemble(loose, progress, hints, method, None if built else index, stages, give_up)
        verified = verify(loose, found.clusters, found.priors)
        grids = verified.clusters
        largest = max((set(cluster.poses) for cluster in grids), key=len, default=set[int]())
        if not built and (only_grids or not detector.has_other_cut(largest)):
            return grid_layout(pieces, found, verified)
    free = assemble_freeform(pieces, grids, progress, hints)
    proven = verify(pieces, free.clusters, free.priors)
    # Rows, columns, twins and face-down pieces are worth keeping if nothing is gained.
    if not built and _joined(proven.clusters) <= _joined(grids):
        return grid_layout(pieces, found, verified)
    return freeform_layout(pieces, free, proven)


def _joined(clusters: Sequence[Cluster]) -> int:
    return sum(len(cluster.poses) - 1 for cluster in clusters)
