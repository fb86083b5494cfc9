"""Decide from the outlines alone whether a piece drops in among its neighbours."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, permutations

import numpy as np
import shapely
from scipy.optimize import linprog
from scipy.spatial import KDTree

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Ints,
    Points,
    centroid,
    outward_normals,
    to_xy,
    unit,
)
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.sim.settings import SimSettings

_ATTEMPTS = 3
_MATING_ROUNDS = 6
_OUTLINE_STEP_MM = 0.5
_SLIVER_MM = 0.008
"""The gap that is aimed for, since outlines are polygons and contacts are linearised."""

_OPPOSED = 0.1
"""The least cosine between the normals of two edges that face each other."""

_DIRECTIONS = np.exp(2j * np.pi * np.arange(16) / 16)


@dataclass(frozen=True)
class Leeway:
    shift_mm: float
    turn: float
    overlap_mm: float = math.inf
    """The bevel guides a piece in only if no edge of it has landed beyond that, on the flat."""
    pushes: bool = True

    @staticmethod
    def of(settings: SimSettings, wiggled: bool) -> "Leeway":
        return Leeway(
            settings.wiggle_in_mm if wiggled else settings.drop_in_mm,
            math.radians(settings.drop_in_deg),
            settings.wiggle_overlap_mm if wiggled else settings.overlap_in_mm,
            settings.pushes,
        )


def drop_in(
    piece: Points, neighbours: Sequence[Points], beyond: Sequence[Points], leeway: Leeway
) -> list[Pose] | None:
    """Return how the piece and then each neighbour moves as it drops in, or None if it lies on top.

    The piece may shift and turn within its leeway. If it pushes, it may move each neighbour as far,
    but never into another or into the pieces `beyond`, which stay put. Outlines are on the table.
    """
    movable, beyond = ([piece, *neighbours], beyond) if leeway.pushes else ([piece], neighbours)
    touched = shapely.intersects(shape_of(piece), [shape_of(other) for other in neighbours])
    if not touched.any():
        return [Pose()] * len(movable)
    pairs = (
        pair for other in compress(neighbours, touched) for pair in permutations((piece, other))
    )
    if any(_depth_mm(*pair) > leeway.overlap_mm for pair in pairs):
        return None
    shift_mm, turn = leeway.shift_mm, leeway.turn
    # Contacts are linearised. That holds near where the piece is, and near where it would mate.
    start: Floats = np.zeros((len(movable), 3))
    if moves := _free(movable, beyond, start, shift_mm, turn):
        return moves
    start[0] = _mated(piece, neighbours, 2 * shift_mm)
    return _free(movable, beyond, start, shift_mm, turn)


def _depth_mm(outline: Points, other: Points) -> float:
    """Return how far an outline reaches into another."""
    shape = shape_of(other)
    within = outline[shapely.contains_xy(shape, outline.real, outline.imag)]
    return float(shapely.distance(shapely.points(to_xy(within)), shape.exterior).max(initial=0))


def _free(
    movable: Sequence[Points], beyond: Sequence[Points], state: Floats, shift_mm: float, turn: float
) -> list[Pose] | None:
    """Return moves that free all, sought from this (x, y, angle) of each about its centroid."""
    centres = [centroid(outline) for outline in movable]
    lever = max(float(np.abs(o - c).max()) for o, c in zip(movable, centres, strict=True))
    for attempt in range(_ATTEMPTS + 1):
        moves = [_move(centre, *own) for centre, own in zip(centres, state.tolist(), strict=True)]
        outlines = [*(m.apply(o) for m, o in zip(moves, movable, strict=True)), *beyond]
        shapes = [shape_of(outline) for outline in outlines]
        overlaps = (shapely.intersects(shapes[n], shapes[n + 1 :]).any() for n in range(len(moves)))
        if attempt and not any(overlaps):
            return moves
        if attempt == _ATTEMPTS:
            break
        pivots = [move.apply(centre) for move, centre in zip(moves, centres, strict=True)]
        slopes, gaps = _contacts(outlines, pivots, 2 * (shift_mm + turn * lever))
        found = _least_moves(slopes, gaps - slopes @ state.ravel(), shift_mm, turn, lever)
        if found is None:
            break
        state = found
    return None


def _move(centre: complex, x: float, y: float, angle: float) -> Pose:
    return Pose(centre + complex(x, y) - centre * cmath.rect(1, angle), angle)


def _mated(piece: Points, neighbours: Sequence[Points], shift_mm: float) -> Floats:
    """Return the (x, y, angle) after which the piece runs along its neighbours with an even gap."""
    others = np.concatenate(neighbours)
    away = np.concatenate([outward_normals(other) for other in neighbours])
    tree, centre, normals = KDTree(to_xy(others)), centroid(piece), outward_normals(piece)
    state = np.zeros(3)
    for _ in range(_MATING_ROUNDS):
        points = _move(centre, *state).apply(piece)
        distance, nearest = tree.query(to_xy(points))
        near = (distance < shift_mm + _OUTLINE_STEP_MM) & (
            (normals * away[nearest].conj()).real < -0.5
        )
        points, normal = points[near], away[nearest[near]]
        gaps = ((points - others[nearest[near]]) * normal.conj()).real
        lever = (1j * (points - centre) * normal.conj()).real
        slopes = np.stack([normal.real, normal.imag, lever, -np.ones(len(gaps))], axis=1)
        state -= np.linalg.solve(slopes.T @ slopes + 0.1 * np.eye(4), slopes.T @ gaps)[:3]
    return state


def _contacts(outlines: list[Points], pivots: list[complex], reach: float) -> tuple[Floats, Floats]:
    """Return how the gap at each near point grows with each body's (x, y, angle), and the gaps."""
    trees = [KDTree(to_xy(outline)) for outline in outlines]
    normals = [outward_normals(outline) for outline in outlines]
    slopes, gaps = [], []
    for one, other in permutations(range(len(outlines)), 2):
        if min(one, other) >= len(pivots):
            continue
        distance, nearest = trees[other].query(trees[one].data, distance_upper_bound=reach)
        near = np.flatnonzero(np.isfinite(distance))
        # Edges that look the same way, as two borders in line do, cannot push each other.
        near = near[(normals[one][near] * normals[other][nearest[near]].conj()).real < -_OPPOSED]
        points = outlines[one][near]
        foot, away = _nearest_edge(points, outlines[other], nearest[near])
        gaps.append(((points - foot) * away.conj()).real)
        block = np.zeros((len(points), len(pivots), 3))
        for body, sign in ((one, 1), (other, -1)):
            if body < len(pivots):
                lever = (1j * (points - pivots[body]) * away.conj()).real
                block[:, body] = sign * np.stack([away.real, away.imag, lever], axis=1)
        slopes.append(block.reshape(len(points), 3 * len(pivots)))
    return np.concatenate(slopes), np.concatenate(gaps)


def _nearest_edge(points: Points, outline: Points, vertices: Ints) -> tuple[Points, Points]:
    """Return each point's nearest vertex, and the normal of the edge there that it lies over."""
    foot = outline[vertices]
    ahead = unit(outline[(vertices + 1) % len(outline)] - foot)
    behind = unit(foot - outline[vertices - 1])
    past = ((points - foot) * (ahead + behind).conj()).real > 0
    return foot, -1j * np.where(past, ahead, behind)


def _least_moves(
    slopes: Floats, gaps: Floats, shift_mm: float, turn: float, lever: float
) -> Floats | None:
    """Return the smallest (x, y, angle) of each body that opens every gap, if there are any."""
    bodies = slopes.shape[1] // 3
    # A polygon inside the circle of allowed shifts keeps the problem linear.
    limits = np.kron(np.eye(bodies), np.hstack([to_xy(_DIRECTIONS), np.zeros((16, 1))]))
    radius = shift_mm * math.cos(math.pi / len(_DIRECTIONS))
    rows = np.vstack([-slopes, limits])
    # The falling piece gives way before a neighbour does.
    effort = np.outer([1] + [3] * (bodies - 1), [1, 1, lever]).ravel()
    result = linprog(
        np.tile(effort, 2),
        np.hstack([rows, -rows]),
        np.concatenate([gaps - _SLIVER_MM, np.full(len(limits), radius)]),
        bounds=[(0, shift_mm), (0, shift_mm), (0, turn)] * (2 * bodies),
    )
    if not result.success:
        return None
    forward, backward = np.asarray(result.x).reshape(2, bodies, 3)
    return np.asarray(forward - backward)
