"""Let colour say which twin goes where."""

import heapq
from collections import defaultdict
from itertools import count

import numpy as np

from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.matching.sides.evidence.shared import SideLlr
from puzzle_nodes.model.plane.geometry import Floats, Ints


def sort_copies(copies: Ints, joints: Ints, by_print: SideLlr) -> Ints:
    """Return the copies of each shape in such an order that each column shows one picture.

    `copies` has a row for each shape, of the sides that are its first, padded with -1. `joints`
    are between shapes. Groups of shapes merge, the clearest seam first, so that a plain stretch
    is decided last, by its whole rim.
    """
    from scipy.optimize import linear_sum_assignment  # it takes a while to load

    ends = [
        np.where(copies[s // 4] < 0, -1, next_side(copies[s // 4], s[:, None])) for s in joints.T
    ]
    sides, mates = np.broadcast_arrays(ends[0][:, :, None], ends[1][:, None, :])
    llrs = by_print(sides, mates) * (sides >= 0) * (mates >= 0)
    seams: dict[int, dict[int, Floats]] = defaultdict(dict)
    members, copies = {shape: [shape] for shape in range(len(copies))}, copies.copy()
    queue: list[tuple[float, int, int, int, Floats]] = []
    turns = count()

    def add(one: int, other: int, llr: Floats) -> None:
        llr = llr + seams[one].get(other, 0)
        seams[one][other], seams[other][one] = llr, llr.T
        best = np.sort(llr, axis=1)
        heapq.heappush(
            queue, (float((best[:, -2] - best[:, -1]).sum()), next(turns), one, other, llr)
        )

    for (one, other), llr in zip((joints // 4).tolist(), llrs, strict=True):
        if one != other:
            add(one, other, llr)
    while queue:
        _, _, one, other, llr = heapq.heappop(queue)
        if seams[one].get(other) is not llr:
            continue
        if len(members[one]) < len(members[other]):
            one, other = other, one
        order = linear_sum_assignment(seams[one].pop(other), maximize=True)[1]
        copies[members[other]] = copies[members[other]][:, order]
        members[one] += members.pop(other)
        for third, seam in seams.pop(other).items():
            if third != one:
                del seams[third][other]
                add(one, third, seam[order])
    return copies
