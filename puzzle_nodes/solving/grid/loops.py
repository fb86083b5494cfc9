"""Find four pieces that close around a point: a 2x2 loop.

One cheap joint may be chance. Four that close a loop seldom are.
"""

import numpy as np

from puzzle_nodes.matching.grid.descriptors import next_side
from puzzle_nodes.model.geometry import Ints


def find_loops(total: int, joints: Ints) -> Ints:
    """Return the (m, 4) steps of each loop that (n, 2) distinct joints among `total` sides close.

    Step k crosses joint k from its first side, and step n + k from its second. Each then turns to
    the next side around the same corner.
    """
    start, end = joints.T.ravel(), next_side(joints.T[::-1].ravel())
    # Two steps reach the opposite piece, and a loop is two such halves that meet. Each loop is
    # found once, from its lowest side.
    one, two = _equal_pairs(end, start)
    out = (start[one] < end[one]) & (start[one] < end[two])
    home = (end[two] < start[one]) & (end[two] < end[one])
    there, back = _equal_pairs(
        start[one[out]] * total + end[two[out]], end[two[home]] * total + start[one[home]]
    )
    steps = np.stack([one[out][there], two[out][there], one[home][back], two[home][back]], axis=1)
    pieces = start[steps] // 4
    return np.asarray(steps[(pieces[:, 0] != pieces[:, 2]) & (pieces[:, 1] != pieces[:, 3])])


def _equal_pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Return all (i, j) for which `left[i] == right[j]`."""
    order = np.argsort(right, kind="stable")
    ordered = right[order]
    # Looking values up in their order is many times quicker, for the cache's sake.
    by_value = np.argsort(left)
    low, counts = np.empty_like(left), np.empty_like(left)
    low[by_value] = np.searchsorted(ordered, left[by_value], "left")
    counts[by_value] = np.searchsorted(ordered, left[by_value], "right")
    counts = counts - low
    i = np.repeat(np.arange(len(left)), counts)
    return i, order[np.arange(len(i)) + np.repeat(low - (np.cumsum(counts) - counts), counts)]
