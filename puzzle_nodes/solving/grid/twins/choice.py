"""Let colour say which twin goes where."""

import heapq
from collections import defaultdict
from itertools import combinations, count

import numpy as np

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.grid.descriptors import next_side
from puzzle_nodes.matching.grid.evidence.shared import SideLlr
from puzzle_nodes.matching.grid.twins import Twins
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.cuts import cut_weak_groups
from puzzle_nodes.solving.grid.board import Board
from puzzle_nodes.solving.grid.growth import Growth
from puzzle_nodes.solving.grid.pruning import prune
from puzzle_nodes.solving.odds import BEYOND_DOUBT, LEAD

_ROUNDS = 10

_CAUTION = 0.5
"""A patch needs this much more for each unit of the logarithm of its size, as more is at stake."""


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


def places_of(board: Board, twins: Twins) -> Ints:
    """Return how many places each piece would fit: one for each of its copies.

    A piece whose twin is lost, or too worn to be known, has neighbours that have theirs.
    """
    copies, mates = twins.copies, board.mate.reshape(-1, 4)
    around = np.where(mates >= 0, copies[mates // 4], 0)
    surrounded = (around > 1).sum(axis=1) > (around == 1).sum(axis=1)
    return np.where((copies == 1) & surrounded & twins.repeated, 2, copies)


def choose_twins(growth: Growth) -> Flags:
    """Swap twins while that suits their neighbours' print. Return the sure pieces."""
    board, twins, by_print = growth.board, growth.twins, growth.evidence.beyond_shape
    if not growth.evidence.colour or not twins.twinned.any():
        return np.zeros(len(board.cluster), bool)
    groups = defaultdict(list)
    for piece in np.flatnonzero(twins.twinned).tolist():
        groups[twins.group[piece]].append(4 * piece + -twins.original[4 * piece] % 4)
    firsts = np.array([pair for group in groups.values() for pair in combinations(group, 2)])
    pairs, turned = firsts // 4, next_side(firsts[..., None], np.arange(4))
    for _ in range(_ROUNDS):
        walls = board.mate[turned]
        now, then = (
            (by_print(own, walls) * (walls >= 0)).sum(axis=(1, 2))
            for own in (turned, turned[:, ::-1])
        )
        touched: set[int] = set()
        for pair in np.argsort(now - then)[: int((then > now + 1e-6).sum())]:
            if not touched & set(pairs[pair].tolist()):
                board.swap(*firsts[pair].tolist())
                touched |= {*pairs[pair].tolist(), *(walls[pair].ravel() // 4).tolist()}
        if not touched:
            break
    prune(board, growth.evidence)
    # A piece with no known twin is in the right copy if its print runs on.
    llrs = by_print(np.arange(len(board.mate)), board.mate) * (board.mate >= 0)
    sure = twins.twinned | (llrs.reshape(-1, 4).sum(axis=1) > LEAD)
    return np.asarray(sure & _held_by_print(board, by_print, turned))


def _held_by_print(board: Board, by_print: SideLlr, twin_sides: Ints) -> Flags:
    """Return the pieces that are in no patch that could change places with its twin.

    `twin_sides` has the (n, 2, 4) like sides of each pair of twins. Such a change costs only what
    the joints on the patch's rim lose, so the patches are the weak cuts of those losses.
    """
    walls, losses = board.mate[twin_sides], np.full(len(board.mate), np.inf)
    now, then = (
        (by_print(own, walls) * (walls >= 0)).sum(axis=1)
        for own in (twin_sides, twin_sides[:, ::-1])
    )
    np.minimum.at(losses, twin_sides, (now - then)[:, None])
    joints = board.joints()
    losses, pieces = losses[joints].min(axis=1).clip(max=BEYOND_DOUBT), joints // 4
    late = np.zeros(len(joints), int)
    kept = cut_weak_groups(board.cluster, pieces, losses, late, LEAD, _CAUTION).kept
    labels = components(len(board.cluster), pieces[kept])
    return np.asarray(2 * np.bincount(labels)[labels] > np.bincount(board.cluster)[board.cluster])
