"""Let colour say which twin goes where."""

import heapq
from collections import defaultdict
from itertools import combinations, count

import numpy as np

from puzzle_nodes.matching.colour_evidence import ColourEvidence
from puzzle_nodes.matching.descriptors import next_side
from puzzle_nodes.matching.twins import Twins
from puzzle_nodes.model.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.board import Board
from puzzle_nodes.solving.odds import LEAD

_ROUNDS = 10


def sort_copies(copies: Ints, joints: Ints, colour: ColourEvidence) -> Ints:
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
    worths = colour.of(sides, mates) * (sides >= 0) * (mates >= 0)
    seams: dict[int, dict[int, Floats]] = defaultdict(dict)
    members, copies = {shape: [shape] for shape in range(len(copies))}, copies.copy()
    queue: list[tuple[float, int, int, int, Floats]] = []
    turns = count()

    def add(one: int, other: int, worth: Floats) -> None:
        worth = worth + seams[one].get(other, 0)
        seams[one][other], seams[other][one] = worth, worth.T
        best = np.sort(worth, axis=1)
        heapq.heappush(
            queue, (float((best[:, -2] - best[:, -1]).sum()), next(turns), one, other, worth)
        )

    for (one, other), worth in zip((joints // 4).tolist(), worths, strict=True):
        if one != other:
            add(one, other, worth)
    while queue:
        _, _, one, other, worth = heapq.heappop(queue)
        if seams[one].get(other) is not worth:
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


def choose_twins(board: Board, twins: Twins, colour: ColourEvidence) -> Flags:
    """Swap placed twins while that suits their neighbours. Return the pieces that are then sure."""
    groups = defaultdict(list)
    for piece in np.flatnonzero(twins.twinned).tolist():
        groups[twins.group[piece]].append(piece)
    pairs = np.array([pair for group in groups.values() for pair in combinations(group, 2)], int)
    pairs = pairs.reshape(-1, 2)
    turns = twins.original[4 * pairs[:, 0]] - twins.original[4 * pairs[:, 1]]
    firsts = np.stack([4 * pairs[:, 0], next_side(4 * pairs[:, 1], turns)], axis=1)
    sides = next_side(firsts[..., None], np.arange(4))
    for _ in range(_ROUNDS):
        walls = board.mate[sides]
        now, then = (
            (colour.of(own, walls) * (walls >= 0)).sum(axis=(1, 2))
            for own in (sides, sides[:, ::-1])
        )
        touched: set[int] = set()
        for pair in np.argsort(now - then)[: int((then > now + 1e-6).sum())]:
            if not touched & set(pairs[pair].tolist()):
                board.swap(*firsts[pair].tolist())
                touched |= {*pairs[pair].tolist(), *(walls[pair].ravel() // 4).tolist()}
        if not touched:
            break
    # A piece with no known twin is in the right copy if its print runs on.
    everyone = np.arange(len(board.mate))
    worth = (colour.of(everyone, board.mate) * (board.mate >= 0)).reshape(-1, 4).sum(axis=1)
    sure = twins.twinned | (worth > LEAD)
    sure[pairs[now - then < LEAD]] = False
    return np.asarray(sure)
