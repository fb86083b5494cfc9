"""Which pieces have to be laid before which. It needs only their outlines, not a grid."""

import heapq
import math
from collections.abc import Mapping, Sequence, Set

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.model.plane.geometry import (
    Points,
    edges_of,
    resample_closed,
    signed_area,
    to_xy,
)
from puzzle_nodes.model.plane.pose import Box

_SAMPLES = 96
"""Around a typical piece. Others have theirs as far apart."""

_TOUCH = 0.08
"""Outlines this close, in piece sizes, touch."""

_LEAST_CONTACT = 10
"""Pairs of touching samples along a shared edge. Pieces that meet at a corner have fewer."""

Neighbours = Mapping[int, Sequence[int]]


def neighbours_of(outlines: Mapping[int, Points]) -> dict[int, list[int]]:
    numbers, size = list(outlines), math.sqrt(np.median(list(map(signed_area, outlines.values()))))
    lengths = np.array([np.abs(edges_of(outline)).sum() for outline in outlines.values()])
    counts = np.ceil(_SAMPLES * lengths / np.median(lengths)).astype(int)
    points = np.concatenate(list(map(resample_closed, outlines.values(), counts)))
    pairs = KDTree(to_xy(points)).query_pairs(_TOUCH * size, output_type="ndarray")
    pairs = np.repeat(np.arange(len(outlines)), counts)[pairs]
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    keys, contact = np.unique(pairs[:, 0] * len(outlines) + pairs[:, 1], return_counts=True)
    neighbours: dict[int, list[int]] = {number: [] for number in numbers}
    for key in keys[contact >= _LEAST_CONTACT].tolist():
        one, other = (numbers[place] for place in divmod(key, len(outlines)))
        neighbours[one].append(other)
        neighbours[other].append(one)
    return neighbours


def precedence(
    outlines: Mapping[int, Points], neighbours: Neighbours, down: Set[int], places: Points
) -> dict[int, list[int]]:
    """Return the neighbours that are to be laid before each piece. `outlines` are as they will lie.

    Each but the first of a group has a neighbour down, and none has to drop into a closed pocket.
    The puzzle, all of whose pieces have these `places`, grows outwards from its middle. That keeps
    the most pieces ready to come next, and the rows short along which play can add up.
    """
    rank = {n: at for at, n in enumerate(_sweep(outlines, neighbours, down, Box.around(places)))}
    return {n: [m for m in neighbours[n] if rank.get(m, rank[n]) < rank[n]] for n in rank}


def _sweep(
    outlines: Mapping[int, Points], neighbours: Neighbours, down: Set[int], whole: Box
) -> list[int]:
    """Return an order that spreads through each group, and from the pieces that are down.

    A piece's turn comes when a growing diamond has passed all of it. Whatever lies beyond its last
    point comes later, so it is open there. By their middles, large pieces would hem others in.
    """
    ways = {number: outline - whole.centre for number, outline in outlines.items()}
    key = {n: float((np.abs(way.real) + np.abs(way.imag)).max()) for n, way in ways.items()}
    order: list[int] = []
    unreached = set(outlines)
    beside = [number for number in outlines if not down.isdisjoint(neighbours[number])]
    for starts in (beside, *([first] for first in sorted(key, key=key.__getitem__))):
        front = sorted((key[number], number) for number in unreached.intersection(starts))
        unreached.difference_update(starts)
        while front:
            order.append(heapq.heappop(front)[1])
            for other in unreached.intersection(neighbours[order[-1]]):
                unreached.remove(other)
                heapq.heappush(front, (key[other], other))
    return order
