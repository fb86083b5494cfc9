"""Give verified clusters their rows and columns, and find their holes and what they lack."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.grid.descriptors import describe, is_tabbed
from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.geometry import Flags, Points
from puzzle_nodes.model.layout import Cell, Hole, Layout
from puzzle_nodes.model.location import Bearings
from puzzle_nodes.model.piece import Piece, typical_size
from puzzle_nodes.model.pose import Pose
from puzzle_nodes.solving.arrangement import layout_of, side_by_side
from puzzle_nodes.solving.grid.assembly import Assembly
from puzzle_nodes.solving.grid.board import CORNER_STEPS, STEPS
from puzzle_nodes.solving.picture_frame import quarter_turns, with_single_pieces
from puzzle_nodes.solving.reasons import counted, why_left_out
from puzzle_nodes.solving.verification import Verified

_RECTANGLE = 2 / 3
"""An island that fills this much of its rectangle lacks the rest. Others are just ragged."""

_BORDER_SEEN = 0.7
"""Damage and wrong corners hide less than the rest of a border."""


def grid_layout(
    pieces: Sequence[Piece], found: Assembly, verified: Verified, bearings: Bearings
) -> Layout:
    size, by_id = typical_size(pieces), {piece.id: piece for piece in pieces}
    located = bearings.located
    verified = with_single_pieces(verified, located)
    upright = [_upright(each, bearings) if each.cells else each for each in verified.clusters]
    islands = side_by_side(upright, by_id, size, located)
    layout = layout_of(islands, size, located)
    # One island's empty cell may be where the picture has another's piece.
    places = np.array([pose.position for pose in layout.poses.values()])
    holes = _holes_of(islands, found, size)
    layout = replace(
        layout,
        holes=[h for h in holes if not located or np.abs(places - h.centre).min() > size / 2],
        confidence=verified.confidence,
        joints=verified.joints,
        doubts=found.doubts,
        twins=found.twins,
        refused=found.refused,
    )
    layout = replace(layout, left_out=why_left_out(pieces, layout, verified.rejected, grid=True))
    return replace(layout, shortfall=_shortfall(layout, found))


def _upright(cluster: Cluster, bearings: Bearings) -> Cluster:
    """Return a cluster level, and wider than tall unless its bearings say otherwise."""
    cells = np.array(list(cluster.cells.values()))
    level = _turned(cluster, int(np.ptp(cells.imag) > np.ptp(cells.real)))
    return _turned(level, turns) if (turns := quarter_turns(level, bearings)) else level


def _turned(cluster: Cluster, quarters: int) -> Cluster:
    """Return a cluster level, with cells that are col - i * row from zero."""
    cells = np.array(list(cluster.cells.values())) * STEPS[quarters]
    cells -= complex(cells.real.min(), cells.imag.max())
    cluster = replace(cluster, cells=dict(zip(cluster.cells, cells.tolist(), strict=True)))
    across, up, _ = _lattice(cluster)
    return cluster.moved(Pose(angle=-cmath.phase(across - 1j * up)))


def _holes_of(islands: Sequence[Cluster], found: Assembly, size: float) -> list[Hole]:
    """Return the empty cells of upright islands, and those of the pieces that lie face down."""
    holes = []
    for number, island in enumerate(islands):
        if not island.cells:
            continue
        at, (across, up, origin) = {c: piece for piece, c in island.cells.items()}, _lattice(island)
        empty = _empty_cells(np.array(list(at)), found.grid)
        for cell in [*empty, *(island.cells[piece] for piece in sorted(island.mirrored))]:
            # The outline is the neighbours' sides, and straight where there is no neighbour.
            centre, stretches = origin + cell.real * across + cell.imag * up, []
            for way, step in enumerate(STEPS):
                if (piece := at.get(cell + step)) is not None:
                    sides = island.poses[piece].apply(found.sides[piece])
                    ways = (sides[:, -1] - sides[:, 0]) * 1j * step.conjugate()
                    stretches.append(sides[ways.real.argmax(), ::-1])
                elif cell + STEPS[way - 3] not in at:
                    corner = CORNER_STEPS[way - 3] / 2
                    stretches.append(np.array([centre + corner.real * across + corner.imag * up]))
            place, outline = Cell(number, int(-cell.imag), int(cell.real)), np.hstack(stretches)
            shape = tuple((outline * size).tolist())
            holes.append(Hole(place, centre * size, shape, at.get(cell), number))
    return holes


def _shortfall(layout: Layout, found: Assembly) -> str:
    """Return why a layout is not one whole puzzle, or nothing if it is."""
    grids, holes, left_out = layout.grids(), len(layout.holes), len(layout.left_out)
    tabbed = is_tabbed(describe(np.array(list(found.sides.values()))))
    # No rectangle of this many pieces has a shorter border than a square.
    too_few = (~tabbed).sum() < _BORDER_SEEN * 4 * math.sqrt(len(tabbed))
    alone = len(layout.poses) - len(layout.cells)
    if not grids and not alone:
        verdict = (
            "is incomplete, with too little border" if too_few else "may be incomplete or unclear"
        )
        return f"no pieces fit together surely; the set {verdict}"
    face_down = sum(hole.piece is not None for hole in layout.holes)
    faults = counted(
        (len(grids) if len(grids) > 1 else 0, "separate island"),
        (alone, "single piece"),
        (holes - face_down, "hole"),
        (left_out - face_down, "unplaced piece"),
        (face_down, "face-down piece"),
    )
    lacking = found.grid[0] * found.grid[1] - len(tabbed) if found.grid else 0
    unmated = sum(found.unmated[piece] for piece in layout.poses)
    if lacking > 0:
        faults.append(f"the set is incomplete by {lacking:,}")
    elif too_few or (len(grids) == 1 and (holes > left_out or (unmated > 1 and not left_out))):
        faults.append("the set is incomplete")
    elif len(grids) > 1 or unmated > 4 * holes + 1:
        faults.append("the set may be incomplete, mixed or unclear")
    return ", ".join(faults)


def _lattice(cluster: Cluster) -> list[complex]:
    """Return the step across, the step up and the origin that best take cells to centres."""
    terms = [(cell.real, cell.imag, 1) for cell in cluster.cells.values()]
    centres = [cluster.poses[piece].position for piece in cluster.cells]
    across, up, origin = np.linalg.lstsq(terms, centres, rcond=None)[0].tolist()
    # One row says nothing of the step up.
    return [across, up if any(y for _, y, _ in terms) else 1j * across, origin]


def _empty_cells(cells: Points, grid: tuple[int, int] | None) -> list[complex]:
    rows, cols = (-cells.imag).astype(int), cells.real.astype(int)
    filled: Flags = np.zeros((rows.max() + 1, cols.max() + 1), bool)
    filled[rows, cols] = True
    empty = ~filled
    if filled.mean() < _RECTANGLE and filled.shape != grid:
        around = np.pad(filled, 1).astype(int)
        empty &= around[2:, 1:-1] + around[:-2, 1:-1] + around[1:-1, 2:] + around[1:-1, :-2] >= 3
    return [complex(col, -row) for row, col in np.argwhere(empty).tolist()]
