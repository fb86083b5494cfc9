"""Give verified clusters their rows and columns, and find their holes."""

import cmath
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, combinations, product

import cv2
import numpy as np

from puzzle_nodes.matching.sides.descriptors import describe, is_tabbed
from puzzle_nodes.model.plane.geometry import Flags, Points, from_xy, to_xy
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

_Pair = tuple[int, int]


def with_cells(cluster: Cluster, several: Mapping[int, Points]) -> Cluster:
    """Return a cluster with cells if its pieces lie in rows and columns, each beside the next.

    `several` has the outlines, in piece sizes, of those that may cover more cells than one.
    """
    if cluster.cells or len(cluster.matches) < len(cluster.poses):
        return cluster
    ends = [(match.piece, match.other) for match in cluster.matches if match.is_seam]
    beside = [pair for pair in ends if several.keys().isdisjoint(pair)]
    around = ([a + b - n for a, b in ends if n in (a, b)] for n in several.keys() & cluster.poses)
    across = [p for own in around for p in combinations(own, 2) if several.keys().isdisjoint(p)]
    if len(beside) < 2 or (steps := _steps(cluster, beside, across)) is None:
        return cluster
    cells = _walked(beside + across, steps)
    if cells.keys() != cluster.poses.keys() - several.keys():
        return cluster
    found = replace(cluster, cells=cells)
    spans = {n: _covered(found, several[n], n) for n in several.keys() & cluster.poses}
    every = [*cells.values(), *chain(*spans.values())]
    distinct = len(set(every)) == len(every) and all(spans.values())
    return replace(found, spans=spans) if distinct else cluster


def _steps(cluster: Cluster, beside: list[_Pair], across: list[_Pair]) -> list[complex] | None:
    """Return how many cells apart each pair is, if those `beside` each other are one apart."""
    poses, near = cluster.poses, slice(len(beside))
    steps = np.array([poses[b].position - poses[a].position for a, b in beside + across])
    steps *= np.exp(-1j * np.angle((steps[near] ** 4).sum()) / 4)
    level, lengths = np.abs(steps[near].real) > np.abs(steps[near].imag), np.abs(steps[near])
    wide, high = (lengths[way].mean() if way.any() else lengths.mean() for way in (level, ~level))
    steps = steps.real / wide + 1j * steps.imag / high
    whole = steps.round()
    square = np.quantile(np.abs(steps - whole), _MOST) < _ASKEW and (np.abs(whole[near]) == 1).all()
    return whole.tolist() if square else None


def _walked(pairs: list[_Pair], steps: list[complex]) -> dict[int, complex]:
    """Return the cells that these steps reach from the first piece, or none if they disagree."""
    onward = defaultdict(list)
    for (one, other), step in zip(pairs, steps, strict=True):
        onward[one].append((other, step))
        onward[other].append((one, -step))
    cells, reached = {pairs[0][0]: 0j}, [pairs[0][0]]
    for piece in reached:
        for other, step in onward[piece]:
            reached += [other] * (other not in cells)
            if cells.setdefault(other, cells[piece] + step) != cells[piece] + step:
                return {}
    return cells


def _covered(cluster: Cluster, outline: Points, piece: int) -> tuple[complex, ...]:
    """Return the cells whose middles lie within a piece."""
    laid = _in_cells(cluster, cluster.poses[piece].apply(outline))
    x, y = (np.arange(math.floor(axis.min()), axis.max()) for axis in (laid.real, laid.imag))
    polygon, cells = to_xy(laid).astype(np.float32), product(x.tolist(), y.tolist())
    return tuple(complex(*at) for at in cells if cv2.pointPolygonTest(polygon, at, False) > 0)


def _in_cells(cluster: Cluster, places: Points) -> Points:
    across, up, origin = _lattice(cluster)
    return from_xy(to_xy(places - origin) @ np.linalg.inv(to_xy(np.array([across, up]))))


def cell_at(island: Cluster, number: int, place: complex) -> Cell:
    """Return the cell of an upright island in which a place lies."""
    (cell,) = _in_cells(island, np.array([place])).round()
    return Cell.of(number, cell)


def squared(cluster: Cluster, bearings: Bearings) -> Cluster:
    """Return a cluster level, and wider than tall unless its bearings say otherwise."""
    cells = _all_cells(cluster)
    level = _turned(cluster, int(np.ptp(cells.imag) > np.ptp(cells.real)))
    return _turned(level, turns) if (turns := quarter_turns(level, bearings)) else level


def _turned(cluster: Cluster, quarters: int) -> Cluster:
    """Return a cluster level, with cells that are col - i * row from zero."""
    turn, every = STEPS[quarters], _all_cells(cluster) * STEPS[quarters]
    first = complex(every.real.min(), every.imag.max())
    cluster = replace(
        cluster,
        cells={piece: cell * turn - first for piece, cell in cluster.cells.items()},
        spans={n: tuple(cell * turn - first for cell in own) for n, own in cluster.spans.items()},
    )
    across, up, _ = _lattice(cluster)
    return cluster.moved(Pose(angle=-cmath.phase(across - 1j * up)))


def _all_cells(cluster: Cluster) -> Points:
    return np.array([*cluster.cells.values(), *chain(*cluster.spans.values())])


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
        place, outline = Cell.of(number, cell), np.hstack(stretches)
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
