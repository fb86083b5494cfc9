"""Group pieces into trips that pick what lies together and lay it close together.

It is a greedy heuristic for vehicle routing with precedence. Of the pieces that may come next, it
takes the set whose trip is shortest, against what those pieces would cost on any trip.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from puzzle_nodes.job.state.trips import Load, Trip
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points
from puzzle_nodes.model.plane.pose import Box

_RAMP_MM = 125.0
"""A move loses about so much way to speeding up and slowing down."""

_PARTNERS, _MOST_SEEDS, _SHORTLIST = 8, 64, 4
"""Each of so many pieces is tried with its nearest few, and the best sets are given nozzles."""

_LOOKING = 1.6
"""The way between the places counts this much, since the camera has to go over it too."""

_GAP_MM = 2.0
"""Between the pieces on two nozzles, besides their radii."""


@dataclass(frozen=True)
class Head:
    offsets_mm: Sequence[complex]
    reaches: Sequence[Box]
    """Both are for each nozzle."""
    via_mm: complex | None
    """The upward camera, if pieces go by way of one."""


@dataclass(frozen=True)
class Errand:
    """Where a nozzle takes a piece and lets it go, and how far the piece reaches from there."""

    pick_mm: complex
    put_mm: complex
    radius_mm: float


def plan_trips(
    errands: Mapping[int, Errand], after: Mapping[int, Sequence[int]], head: Head
) -> list[Trip]:
    """Return trips for all the errands. Each is on a later trip than those it is `after`."""
    waits = {number: len(after[number]) for number in errands}
    frees: dict[int, list[int]] = {number: [] for number in errands}
    for number in errands:
        for earlier in after[number]:
            frees[earlier].append(number)
    ready, trips = [number for number in errands if not waits[number]], []
    at = middle = sum(errand.put_mm for errand in errands.values()) / max(1, len(errands))
    while ready:
        trips.append(trip := _next_trip({n: errands[n] for n in ready}, head, at, middle))
        at = errands[trip.puts[-1].piece].put_mm - head.offsets_mm[trip.puts[-1].nozzle]
        for number in trip.pieces:
            ready.remove(number)
            for later in frees[number]:
                waits[later] -= 1
                ready += [later] * (not waits[later])
    return trips


def _next_trip(ready: Mapping[int, Errand], head: Head, at: complex, middle: complex) -> Trip:
    numbers = list(ready)
    picks, puts = np.array([(each.pick_mm, each.put_mm) for each in ready.values()]).T
    via = middle if head.via_mm is None else head.via_mm
    # A far piece has to be fetched some time, so its distance is not held against it.
    owed = np.abs(picks - via) + np.abs(picks - middle) + np.abs(puts - via)
    for size in range(min(len(head.offsets_mm), len(ready)), 0, -1):
        sets = _sets(picks, puts, size, at)
        looking = (_LOOKING - 1) * _tours(puts[sets], None, None)[0]
        costs = _tours(picks[sets], at, via)[0] + _tours(puts[sets], via, None)[0] + looking
        options = []
        for best in np.argsort(costs - owed[sets].mean(axis=1))[:_SHORTLIST]:
            chosen = sets[best]
            if found := _loaded({numbers[n]: ready[numbers[n]] for n in chosen}, head, at, via):
                options.append((found[0] + looking[best] - owed[chosen].mean(), found[1]))
        if options:
            return min(options, key=lambda option: option[0])[1]
    return Trip.of_one(numbers[0])


def _sets(picks: Points, puts: Points, size: int, at: complex) -> Ints:
    """Return sets of pieces that are near each other, both as they lie and in the puzzle."""
    if size == 1:
        return np.arange(len(picks))[:, None]
    seeds = np.argsort(np.abs(puts - at))[:_MOST_SEEDS]
    apart = _cost(picks[seeds, None] - picks) + _cost(puts[seeds, None] - puts)
    apart[np.arange(len(seeds)), seeds] = -1
    near = np.argsort(apart, axis=1)[:, : 1 + _PARTNERS]
    choices = [(0, *others) for others in combinations(range(1, near.shape[1]), size - 1)]
    return np.unique(np.sort(near[:, choices].reshape(-1, size), axis=1), axis=0)


def _loaded(
    errands: Mapping[int, Errand], head: Head, at: complex, via: complex
) -> tuple[float, Trip] | None:
    """Return the best way to share these pieces among the nozzles, if any, and its cost."""
    own, offsets = list(errands.values()), np.array(head.offsets_mm)
    fits = np.array(
        [[box.contains(e.pick_mm) and box.contains(e.put_mm) for box in head.reaches] for e in own]
    )
    fits[:, 0] = True
    ways = np.array(list(permutations(range(len(offsets)), len(own))))
    radii, mounted = np.array([each.radius_mm for each in own]), offsets[ways]
    room = np.abs(mounted[:, :, None] - mounted[:, None]) - radii - radii[:, None] - _GAP_MM
    clear = ((room > 0) | np.eye(len(own), dtype=bool)).all(axis=(1, 2))
    ways = ways[clear & fits[np.arange(len(own)), ways].all(axis=1)]
    if not len(ways):
        return None
    picks, puts = np.array([(each.pick_mm, each.put_mm) for each in own]).T
    # The nozzles pass over the upward camera in a row, in the direction that the head is going.
    rightwards = puts.real.mean() > picks.real.mean()
    rows = np.argsort(-ways if rightwards else ways, axis=1)
    first, last = (via - offsets[ways[np.arange(len(ways)), rows[:, end]]] for end in (0, -1))
    fetching, fetched = _tours(picks - offsets[ways], at, first[:, None])
    # The camera looks at the places on the way back, so the head lays them on the way out.
    laying, laid = _tours(puts - offsets[ways], last[:, None], None)
    laying += np.abs(puts[laid[:, 0]] - picks.mean())
    best = int((costs := fetching + np.abs(last - first) + laying).argmin())
    loads = list(map(Load, errands, ways[best].tolist()))
    orders = (tuple(loads[n] for n in order[best]) for order in (fetched, rows, laid))
    return float(costs[best] - abs(picks.mean() - puts.mean())), Trip(*orders)


def _tours(
    stops: Points, start: Points | complex | None, end: Points | complex | None
) -> tuple[Floats, Ints]:
    """Return the cost and the order of the best way through each row of stops."""
    orders = np.array(list(permutations(range(stops.shape[1]))))
    hops = _cost(stops[:, :, None] - stops[:, None])
    costs = hops[:, orders[:, :-1], orders[:, 1:]].sum(axis=2)
    for fixed, place in ((start, 0), (end, -1)):
        if fixed is not None:
            costs += _cost(stops - fixed)[:, orders[:, place]]
    return costs.min(axis=1), orders[costs.argmin(axis=1)]


def _cost(ways: Points) -> Floats:
    """Return the times of moves, as the distance that the head could go in them at full speed."""
    lengths = np.abs(ways)
    return np.where(lengths > _RAMP_MM, lengths + _RAMP_MM, 2 * np.sqrt(_RAMP_MM * lengths))
