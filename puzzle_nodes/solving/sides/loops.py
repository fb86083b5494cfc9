"""Find four pieces that close around a point: a 2x2 loop.

One cheap joint may be chance. Four that close a loop seldom are.
"""

import numpy as np

from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.model.plane.geometry import Ints

_AT_ONCE = 20_000
"""Steps that are followed together. More would spill out of the processor's cache."""


def find_loops(total: int, joints: Ints) -> Ints:
    """Return the (m, 4) steps of each loop that (n, 2) distinct joints among `total` sides close.

    Step k crosses joint k from its first side, and step n + k from its second. Each then turns to
    the next side around the same corner.
    """
    start, end = joints.T.ravel(), next_side(joints.T[::-1].ravel())
    leaving, arriving = _Steps(start, total), _Steps(end, total)
    # Two steps reach the opposite piece, and a loop is two such halves that meet. Each loop is
    # found once, from its lowest side.
    found = []
    for lowest in np.array_split(np.arange(total), 1 + len(start) // _AT_ONCE):
        _, one = leaving.at(lowest)
        one = one[start[one] < end[one]]
        which, two = leaving.at(end[one])
        out = np.stack([one[which], two])[:, start[one[which]] < end[two]]
        _, four = arriving.at(lowest)
        four = four[end[four] < start[four]]
        which, three = arriving.at(start[four])
        home = np.stack([three, four[which]])[:, end[four[which]] < start[three]]
        there, back = _equal_pairs(
            start[out[0]] * total + end[out[1]], end[home[1]] * total + start[home[0]]
        )
        found.append(np.vstack([out[:, there], home[:, back]]).T)
    steps = np.concatenate(found)
    pieces = start[steps] // 4
    return np.asarray(steps[(pieces[:, 0] != pieces[:, 2]) & (pieces[:, 1] != pieces[:, 3])])


class _Steps:
    """The steps, listed by the side at one of their ends."""

    def __init__(self, sides: Ints, total: int) -> None:
        self._order, self._counts = np.argsort(sides), np.bincount(sides, minlength=total)
        self._first = np.cumsum(self._counts) - self._counts

    def at(self, sides: Ints) -> tuple[Ints, Ints]:
        """Return the place in `sides` of each step that they have, and the step."""
        which, places = _ranges(self._first[sides], self._counts[sides])
        return which, self._order[places]


def _equal_pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Return all (i, j) for which `left[i] == right[j]`."""
    # Looking values up in their order is many times quicker, for the cache's sake.
    by_left, by_right = np.argsort(left), np.argsort(right)
    left, right = left[by_left], right[by_right]
    low = np.searchsorted(right, left)
    met = np.flatnonzero(np.append(right, -1)[low] == left)
    i, j = _ranges(low[met], np.searchsorted(right, left[met], "right") - low[met])
    return by_left[met[i]], by_right[j]


def _ranges(first: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return which range each member of all these ranges is in, and the member."""
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + np.repeat(first - np.cumsum(counts) + counts, counts)
