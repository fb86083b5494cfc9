"""Approximate k-nearest-neighbour search, by locality-sensitive hashing.

Only the points that random hyperplanes fail to part are compared. Near ones are seldom parted.
"""

import math

import numpy as np

from puzzle_nodes.matching.nearest import as_keys, as_queries
from puzzle_nodes.model.plane.geometry import Floats, Ints

HASH_ABOVE = 40_000
"""Among more points than this, hashing is the quicker, and worth its few misses."""

_TABLES = 12
_BUCKET = 600
"""Keys in a bucket, on average. The number of hyperplanes follows from it."""

_AT_ONCE = 256
"""Queries whose costs are held together. More would spill out of the processor's cache."""


def hashed_nearest(
    queries: Floats, keys: Floats, count: int, tables: int = _TABLES
) -> tuple[Ints, Floats]:
    """As `nearest`, among the keys that share a bucket with each query, but nearest first.

    Where there are too few, the places are -1 and the distances are infinite. Each of the
    `tables` is one more chance for a near key to be seen.
    """
    middle, rng = np.median(keys[:: 1 + len(keys) // 5_000], axis=0), np.random.default_rng(0)
    queries, keys = queries - middle, keys - middle
    rows, columns = as_queries(queries), as_keys(keys)
    bits = max(1, round(math.log2(len(keys) / _BUCKET)))
    places = np.full((len(queries), count), -1)
    squares = np.full(places.shape, np.inf, np.float32)
    for _ in range(tables):
        planes = np.linalg.qr(rng.standard_normal((len(middle), bits)))[0].astype(np.float32)
        for asking, held in zip(_buckets(queries, planes), _buckets(keys, planes), strict=True):
            bucket = columns[held].T
            for start in range(0, len(asking) if len(held) else 0, _AT_ONCE):
                some = asking[start : start + _AT_ONCE]
                places[some], squares[some] = _improved(
                    places[some], squares[some], held, rows[some] @ bucket
                )
    return places, np.maximum(squares, 0)


def _buckets(points: Floats, planes: Floats) -> list[Ints]:
    codes = (points @ planes > 0) @ (1 << np.arange(planes.shape[1]))
    order = np.argsort(codes, kind="stable")
    return list(np.split(order, np.searchsorted(codes[order], np.arange(1, 2 ** planes.shape[1]))))


def _improved(places: Ints, squares: Floats, keys: Ints, costs: Floats) -> tuple[Ints, Floats]:
    """Return each row's nearest so far, once it has seen these keys at these costs."""
    count, limit = places.shape[1], squares[:, -1].copy()
    if len(keys) > count and (short := np.isinf(limit)).any():
        limit[short] = np.partition(costs[short], count, axis=1)[:, count]
    # Few keys beat a row's worst, and a comparison is far quicker than a selection.
    row, column = np.divmod(np.flatnonzero(costs <= limit[:, None]), len(keys))
    new = (places[row] != keys[column, None]).all(axis=1)
    row, column = row[new], column[new]
    slot = count + np.arange(len(row)) - np.searchsorted(row, row)
    shape = len(places), slot.max(initial=count) + 1
    more, prices = np.full(shape, -1), np.full(shape, np.inf, np.float32)
    more[:, :count], prices[:, :count] = places, squares
    more[row, slot], prices[row, slot] = keys[column], costs[row, column]
    best = np.argsort(prices, axis=1)[:, :count] + shape[1] * np.arange(shape[0])[:, None]
    return more.ravel()[best], prices.ravel()[best]
