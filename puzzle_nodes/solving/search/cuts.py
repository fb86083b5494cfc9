"""Find the weak cuts of a graph of pieces, by agglomerative clustering.

Groups start as single pieces and pair up along their best seams, the smallest groups first. A weak
seam is then the last to be crossed, and is by that time the whole boundary of some group.
"""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints

_GROWTH = 1.5
"""The size up to which a group may choose a partner grows by this factor in each round."""


@dataclass(frozen=True, eq=False)
class Cuts:
    kept: Flags
    """The edges that are left."""
    by_piece: Floats
    """The LLR of the weakest cut between each piece and the bulk of its cluster."""
    by_edge: Floats
    """That of the weakest cut that runs through each edge."""


def cut_weak_groups(
    cluster: Ints,
    edges: Ints,
    llrs: Floats,
    late: Ints,
    needed: Floats | float,
    caution: Floats | float = 0.0,
) -> Cuts:
    """Cut loose each group whose edges to the rest sum to less than `needed`.

    `cluster` labels the pieces. An edge is a row of the two pieces or more that it bears on.
    Those with a higher `late` are crossed only when no lower is left. A group needs `caution` more
    for each unit of the logarithm of how many pieces would be misplaced if it were wrong.
    Where those two are given for each edge, each edge gives its share of what it asks.
    """
    count, kept = len(cluster), np.ones(len(llrs), bool)
    labels, whole = np.arange(count), np.bincount(cluster)[cluster]
    by_piece, by_edge = np.full(count, np.inf), np.full(len(kept), np.inf)
    needed, caution = np.broadcast_to(needed, len(llrs)), np.broadcast_to(caution, len(llrs))
    small, level = 1.0, None
    while True:
        ends = np.sort(labels[edges], axis=1)
        rim = np.flatnonzero(kept & (ends[:, 0] != ends[:, -1]))
        if not len(rim):
            return Cuts(kept, by_piece, by_edge)
        ends, scores = ends[rim], llrs[rim]
        distinct = np.diff(ends, axis=1, prepend=-1) != 0
        total = np.bincount(ends[distinct], np.repeat(scores, distinct.sum(axis=1)), count)
        sizes = np.bincount(labels, minlength=count)
        at_stake, most = np.log(np.minimum(sizes, whole - sizes).clip(1)), np.full(count, -np.inf)
        asked = needed[rim, None] + caution[rim, None] * at_stake[ends]
        np.maximum.at(most, ends, asked)
        # A group that its joints hold must not fall out when it gains a seam, which asks more.
        worth = np.where(asked < most[ends], most[ends] / asked.clip(1), 1) * scores[:, None]
        spare = np.bincount(ends[distinct], worth[distinct], count) - most
        weakest = spare[ends].min(axis=1)
        if (weakest >= 0).all():
            lesser = 2 * sizes[labels] <= whole
            by_piece[lesser] = np.minimum(by_piece, total[labels])[lesser]
            by_edge[rim] = np.minimum(by_edge[rim], total[ends].min(axis=1))
            two = distinct.sum(axis=1) == 2
            least = late[rim][two].min(initial=late.max())
            small = small * _GROWTH if least == level else 1.0
            level = least
            two &= late[rim] == level
            labels = _pair_up(sizes <= small, ends[two][:, [0, -1]], scores[two])[labels]
            continue
        # A false piece weakens its true neighbours, so only the weakest of any two goes.
        least_near = np.full(count, np.inf)
        np.minimum.at(least_near, ends, weakest[:, None])
        kept[rim[((spare < 0) & (spare <= least_near))[ends].any(axis=1)]] = False


def _pair_up(choosing: Flags, pairs: Ints, scores: Floats) -> Ints:
    """Return new labels, under which each group that is `choosing` has joined its best partner."""
    count, (own, other) = len(choosing), np.vstack([pairs, pairs[:, ::-1]]).T
    scores, usable = np.tile(scores, 2), choosing[own]
    keys, seam = np.unique((own * count + other)[usable], return_inverse=True)
    totals = np.bincount(seam, scores[usable]).astype(float)
    best = keys[best_of_each(keys // count, totals)]
    target, chosen = list(range(count)), set()
    for one, partner in zip(*(part.tolist() for part in np.divmod(best, count)), strict=True):
        # If its partner has just joined another, or another has joined it, it waits a round.
        if target[partner] == partner and one not in chosen:
            target[one] = partner
            chosen.add(partner)
    return np.array(target)
