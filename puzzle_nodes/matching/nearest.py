"""Exact k-nearest-neighbour search, as blocked matrix products."""

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Ints

BLOCK_COSTS = 2_000_000
"""Costs held at once. It keeps memory linear in the number of points."""

_GROUP = 16


def as_queries(points: Floats) -> Floats:
    """Return rows whose products with `as_keys` rows are squared distances."""
    squares = (points**2).sum(axis=1, keepdims=True)
    return np.hstack([-2 * points, squares, np.ones_like(squares)])


def as_keys(points: Floats) -> Floats:
    squares = (points**2).sum(axis=1, keepdims=True)
    return np.hstack([points, np.ones_like(squares), squares])


def block_for(queries: int, keys: int) -> Floats:
    """Return room for the costs of some of the queries, padded to suit `smallest`."""
    rows = max(1, min(queries, 256, max(32, BLOCK_COSTS // keys)))
    return np.full((rows, -(-keys // _GROUP) * _GROUP), np.inf, np.float32)


def nearest(queries: Floats, keys: Floats, count: int) -> tuple[Ints, Floats]:
    """Return the places of each query's nearest keys, in no order, and their squared distances.

    If there are fewer keys than `count`, all of them are returned.
    """
    count = min(count, len(keys))
    rows, columns = as_queries(queries).astype(np.float32), as_keys(keys).astype(np.float32).T
    block = block_for(len(queries), len(keys))
    places, squares = np.empty((len(rows), count), int), np.empty((len(rows), count), np.float32)
    for start in range(0, len(rows), len(block)):
        some = slice(start, start + len(block))
        costs = block[: len(rows[some])]
        np.matmul(rows[some], columns, out=costs[:, : len(keys)])
        places[some] = smallest(costs, count)
        squares[some] = np.take_along_axis(costs, places[some], axis=1)
    return places, np.maximum(squares, 0)


def smallest(costs: Floats, count: int) -> Ints:
    """Return the columns of each row's `count` smallest costs, in no order."""
    rows, columns = costs.shape
    groups = columns // _GROUP
    if columns % _GROUP or groups <= 2 * count:
        return np.argpartition(costs, min(count, columns) - 1, axis=1)[:, :count]
    # The k smallest lie in the k groups with the smallest minima, and a minimum is far
    # quicker to take than a partition.
    minima = costs.reshape(rows, _GROUP, groups).min(axis=1)
    best = np.argpartition(minima, count - 1, axis=1)[:, :count]
    within = (best[:, :, None] + groups * np.arange(_GROUP)).reshape(rows, -1)
    chosen = np.argpartition(np.take_along_axis(costs, within, axis=1), count - 1, axis=1)
    return np.take_along_axis(within, chosen[:, :count], axis=1)
