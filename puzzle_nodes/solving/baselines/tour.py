"""The asymmetric travelling-salesman problem, by branch and bound on assignments."""

import heapq
from collections.abc import Callable
from itertools import count

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Ints

_MOST_ASSIGNMENTS = 5_000
_NEVER = 1e9


def cheapest_tour(costs: Floats, suits: Callable[[Ints], bool]) -> Ints:
    """Return each stop's successor on the cheapest single tour that `suits`, which is given them.

    If the search runs out, the cheapest set of separate cycles is returned instead.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    stops, serial = np.arange(len(costs)), count()

    def assign(matrix: Floats) -> tuple[float, int, Ints]:
        after = linear_sum_assignment(matrix)[1]
        return float(matrix[stops, after].sum()), next(serial), after

    def restricted(kept: list[tuple[int, int]], barred: list[tuple[int, int]]) -> Floats:
        matrix = np.where(np.eye(len(costs), dtype=bool), _NEVER, costs)
        for start, end in kept:
            matrix[start] = np.where(stops == end, matrix[start], _NEVER)
        for arc in barred:
            matrix[arc] = _NEVER
        return matrix

    root = assign(restricted([], []))
    heap: list[tuple[float, int, Ints, list[tuple[int, int]], list[tuple[int, int]]]]
    heap = [(*root, [], [])]
    while heap and next(serial) < _MOST_ASSIGNMENTS:
        _, _, after, kept, barred = heapq.heappop(heap)
        cycle = min(cycles(after), key=len)
        if len(cycle) == len(costs) and suits(after):
            return after
        # Some arc of this cycle has to go. Each branch is for one of them being the first.
        arcs = [arc for stop in cycle if (arc := (stop, int(after[stop]))) not in kept]
        for place, arc in enumerate(arcs):
            branch = kept + arcs[:place], [*barred, arc]
            if (found := assign(restricted(*branch)))[0] < _NEVER:
                heapq.heappush(heap, (*found, *branch))
    return root[2]


def cycles(after: Ints) -> list[list[int]]:
    """Return the cycles of a permutation."""
    found, seen = [], set()
    for stop in range(len(after)):
        cycle = []
        while stop not in seen:
            seen.add(stop)
            cycle.append(stop)
            stop = int(after[stop])
        if cycle:
            found.append(cycle)
    return found
