"""Give verified clusters their rows and columns, and find their holes."""

import cmath
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.sides.descriptors import describe, is_tabbed
from puzzle_nodes.model.plane.geometry import Flags, Points, to_xy
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.layout import Cell, Hole
from puzzle_nodes.model.puzzle.location import Bearings
from puzzle_nodes.solving.result.picture_frame import quarter_turns
from puzzle_nodes.solving.search.assembly import Assembly
from puzzle_nodes.solving.sides.board import CORNER_STEPS, STEPS

_RECTANGLE = 2 / 3
"""An island that fills this much of its rectangle lacks the rest. Others are just ragged."""

_BORDER_SEEN = 0.7
"""Damage and wrong corners hide less than the rest of a border."""

_MOST, _ASKEW = 0.9, 0.25
"""This share of the steps between neighbours in a grid is within this many pitches of a cell's."""


def with_cells(cluster: Cluster) -> Cluster:
    """Return a cluster with cells if its pieces lie in rows and columns, each beside the next."""
    ends = [(match.piece, match.other) for match in cluster.matches if match.is_seam]
    if cluster.cells or len(ends) < len(cluster.poses):
        return cluster
    steps = np.array([cluster.poses[b].position - cluster.poses[a].position for a, b in ends])
    steps *= np.exp(-1j * np.angle((steps**4).sum()) / 4)
    across = np.abs(steps.real) > np.abs(steps.imag)
    whole = np.where(across, np.sign(steps.real), 1j * np.sign(steps.imag))
    pitch = np.bincount(across, np.abs(steps), 2) / np.bincount(across, minlength=2).clip(1)
    if np.quantile(np.abs(steps / pitch[across.astype(int)] - whole), _MOST) > _ASKEW:
        return cluster
    onward = defaultdict(list)
    for (a, b), step in zip(ends, whole.tolist(), strict=True):
        onward[a].append((b, step))
        onward[b].append((a, -step))
    cells, reached = {ends[0][0]: 0j}, [ends[0][0]]
    for piece in reached:
        for other, step in onward[piece]:
            reached += [other] * (other not in cells)
            if cells.setdefault(other, cells[piece] + step) != cells[piece] + step:
                return cluster
    return replace(cluster, cells=cells) if len(set(cells.values())) == len(cells) else cluster


def cell_at(island: Cluster, number: int, place: complex) -> Cell:
    """Return the cell of an upright island in which a place lies."""
    across, up, origin = _lattice(island)
    col, height = np.linalg.solve(to_xy(np.array([across, up])).T, to_xy(np.array(place - origin)))
    return Cell(number, round(-height), round(col))


def squared(cluster: Cluster, bearings: Bearings) -> Cluster:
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


def holes_in_grid(island: Cluster, number: int, found: Assembly, size: float) -> list[Hole]:
    """Return an upright island's empty cells, and those of the pieces that lie face down."""
    at, (across, up, origin) = {c: piece for piece, c in island.cells.items()}, _lattice(island)
    empty, holes = _empty_cells(np.array(list(at)), found.grid), []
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


def lacks_border(found: Assembly) -> bool:
    """Return whether pieces with four sides have too few straight ones to be a whole puzzle."""
    if not found.four_sided:
        return False
    tabbed = is_tabbed(describe(np.array(list(found.sides.values()))))
    # No rectangle of this many pieces has a shorter border than a square.
    return bool((~tabbed).sum() < _BORDER_SEEN * 4 * math.sqrt(len(tabbed)))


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
