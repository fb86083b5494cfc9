"""The order in which pieces are laid. It needs only their outlines, not a grid."""

import heapq
import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.model.geometry import (
    Points,
    centroid,
    edges_of,
    resample_closed,
    signed_area,
    to_xy,
)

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


def laying_order(
    picks: Mapping[int, complex], outlines: Mapping[int, Points], neighbours: Neighbours
) -> list[int]:
    """Return the pieces of `picks` in an order that saves travel. `outlines` are as they will lie.

    Each but the first of a group has a neighbour down, and none has to drop into a closed pocket.
    Of those that may come next, it is the one whose fetching is most eased by where the head is.
    """
    places = {number: centroid(outlines[number]) for number in picks}
    swept = _sweep({number: outlines[number] for number in picks}, neighbours)
    rank = {number: n for n, number in enumerate(swept)}
    later = {n: [m for m in neighbours[n] if rank.get(m, -1) > rank[n]] for n in rank}
    waits = {n: sum(m in rank for m in neighbours[n]) - len(later[n]) for n in rank}
    ready = [number for number in rank if not waits[number]]
    head = middle = sum(places[number] for number in rank) / max(1, len(rank))
    order = []
    while ready:
        spots = np.array([picks[number] for number in ready])
        order.append(ready.pop(int((np.abs(spots - head) - np.abs(spots - middle)).argmin())))
        head = places[order[-1]]
        for other in later[order[-1]]:
            waits[other] -= 1
            ready += [other] * (not waits[other])
    return order


def _sweep(outlines: Mapping[int, Points], neighbours: Neighbours) -> list[int]:
    """Return an order that spreads through each group from its top left corner.

    A piece's turn comes when the sweep has passed all of it. Whatever lies beyond its last point
    comes later, so it is open there. By their middles, large pieces would close in a small one.
    """
    key = {n: float((outline.real - outline.imag).max()) for n, outline in outlines.items()}
    order: list[int] = []
    unreached = set(outlines)
    for first in sorted(key, key=key.__getitem__):
        front = [(key[first], first)] * (first in unreached)
        unreached.discard(first)
        while front:
            order.append(heapq.heappop(front)[1])
            for other in unreached.intersection(neighbours[order[-1]]):
                unreached.remove(other)
                heapq.heappush(front, (key[other], other))
    return order
