"""Find each side's cheapest mates."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from puzzle_nodes.matching.hashing import HASH_ABOVE, hashed_nearest
from puzzle_nodes.matching.nearest import as_keys, as_queries, block_for, smallest
from puzzle_nodes.matching.sides.descriptors import describe
from puzzle_nodes.matching.sides.mahalanobis import Embedding, Mahalanobis
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points

_EITHER = 0.03
"""A side that bulges less than this, in piece sizes, is hashed as a tab and as a blank."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """For each side asked about, its k cheapest mates, cheapest first."""

    sides: Ints
    """(n,)"""
    mates: Ints
    """(n, k) side numbers, -1 where there are fewer than k."""
    costs: Floats
    """(n, k), infinite where there is no mate."""

    def joints(self) -> Ints:
        """Return each listed joint once, as (m, 2) side numbers."""
        row, column = np.nonzero(self.mates >= 0)
        one, other = self.sides[row], self.mates[row, column]
        keys = np.unique(np.minimum(one, other) << 32 | np.maximum(one, other))
        return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)


def ranks_of(joints: Ints, scores: Floats) -> Ints:
    """Return how many of (n, 2) joints score higher than each, at either of its two sides."""
    best = np.argsort(-scores)
    ends = joints[best].ravel()
    order = np.argsort(ends * len(ends) + np.arange(len(ends)))  # quicker than a stable sort
    counts, places, ranks = np.bincount(ends), np.empty_like(ends), np.empty_like(joints)
    places[order] = np.arange(len(ends)) - np.repeat(np.cumsum(counts) - counts, counts)
    ranks[best] = places.reshape(-1, 2)
    return ranks


class SideIndex(Protocol):
    """All that the solver asks of an index, be it local or another node."""

    def candidates(self, cost: Mahalanobis, sides: Ints, count: int) -> Candidates:
        """Return the `count` cheapest mates of each of `sides`, among those same sides."""


class Index:
    """Compares every pair of sides while they are few, and hashes them when they are many."""

    def __init__(self, sides: Points, hash_above: float = HASH_ABOVE) -> None:
        """`sides` are as `sides_of` gives them. Zero always hashes, and infinity never does."""
        self._descriptors, self._hash_above = describe(sides), hash_above

    def candidates(self, cost: Mahalanobis, sides: Ints, count: int) -> Candidates:
        embedding = cost.embed(self._descriptors[sides])
        nearest = nearest_mates(embedding, sides, count, self._hash_above)
        # Differences keep the digits that a matrix product loses.
        rows = np.arange(len(sides)).repeat(nearest.shape[1])
        costs = embedding.costs_of(np.stack([rows, nearest.ravel()], 1)).reshape(nearest.shape)
        costs[nearest < 0] = np.inf
        best = np.argsort(costs, axis=1)[:, :count]
        mates = np.where(nearest < 0, -1, sides[nearest])
        return Candidates(
            sides, np.take_along_axis(mates, best, 1), np.take_along_axis(costs, best, 1)
        )


def nearest_mates(
    embedding: Embedding, sides: Ints, count: int, hash_above: float = HASH_ABOVE
) -> Ints:
    """Return the places in `sides` of at least each one's `count` cheapest mates, in no order.

    The rows are padded with -1.
    """
    # A piece's own four sides may be among the nearest.
    order, nearest = (
        np.argsort(embedding.bulge, kind="stable"),
        np.full((len(sides), count + 4), -1),
    )
    if len(sides):
        search = _hashed_mates if len(sides) > hash_above else _exact_mates
        found = order[search(embedding[order], count + 4)]
        nearest[order, : found.shape[1]] = found
    return np.where(sides[nearest] // 4 == sides[:, None] // 4, -1, nearest)


def _hashed_mates(sides: Embedding, count: int) -> Ints:
    """As `_exact_mates`, but for a few misses. A side that has too few is given its own place."""
    total = len(sides.bulge)
    mates = np.tile(np.arange(total)[:, None, None], (1, 2, count))
    costs = np.full(mates.shape, np.inf, np.float32)
    kinds = np.flatnonzero(sides.bulge > -_EITHER), np.flatnonzero(sides.bulge < _EITHER)
    points = sides.as_tab[kinds[0]], sides.as_blank[kinds[1]]
    for own, other in ((0, 1), (1, 0)) if all(map(len, kinds)) else ():
        places, costs[kinds[own], own] = hashed_nearest(points[own], points[other], count)
        mates[kinds[own], own] = np.where(places < 0, kinds[own][:, None], kinds[other][places])
    either = np.intersect1d(*kinds)
    again = (mates[either, 1, :, None] == mates[either, 0, None]).any(axis=2)
    costs[either, 1] = np.where(again, np.inf, costs[either, 1])
    mates[either, 1] = np.where(again, either[:, None], mates[either, 1])
    return np.take_along_axis(
        mates.reshape(total, -1), smallest(costs.reshape(total, -1), count), 1
    )


def _exact_mates(sides: Embedding, count: int) -> Ints:
    """Return the places of each side's cheapest mates, in no order. Sides are sorted by bulge.

    The sorting makes a block of sides the tab to all before it, and the blank to all after it.
    """
    total = len(sides.bulge)
    if total <= count:
        return np.tile(np.arange(total), (total, 1))
    blanks, tabs = as_keys(sides.as_blank), as_keys(sides.as_tab)
    block = block_for(total, total)
    rows = len(block)
    nearest = np.empty((total, count), int)
    for start in range(0, total, rows):
        stop = min(start + rows, total)
        own, costs = sides[start:stop], block[: stop - start]
        np.matmul(as_queries(own.as_tab), blanks[:start].T, out=costs[:, :start])
        costs[:, start:stop] = own.crossed(own)
        np.matmul(as_queries(own.as_blank), tabs[stop:].T, out=costs[:, stop:total])
        nearest[start:stop] = smallest(costs, count)
    return nearest
