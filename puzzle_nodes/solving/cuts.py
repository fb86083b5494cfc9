"""Find the weak cuts of a graph of pieces, by agglomerative clustering.

Groups start as single pieces and pair up along their best seams. A weak seam is then the last to
be crossed, and is by that time the whole boundary of some group.
"""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.model.geometry import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Cuts:
    kept: Flags
    """The edges that are left."""
    by_piece: Floats
    """The LLR of the weakest cut between each piece and the bulk of its cluster."""
    by_edge: Floats
    """That of the weakest cut that runs through each edge."""


def cut_weak_groups(
    cluster: Ints, edges: Ints, llrs: Floats, late: Ints, needed: float, caution: float = 0.0
) -> Cuts:
    """Cut loose each group whose edges to the rest sum to less than `needed`.

    `cluster` labels the pieces. An edge is a row of the two pieces or more that it bears on.
    Those with a higher `late` are crossed only when no lower is left. A group needs `caution` more
    for each unit of the logarithm of how many pieces would be misplaced if it were wrong.
    """
    count, kept = len(cluster), np.ones(len(llrs), bool)
    labels, whole = np.arange(count), np.bincount(cluster)[cluster]
    by_piece, by_edge = np.full(count, np.inf), np.full(len(kept), np.inf)
    while True:
        ends = np.sort(labels[edges], axis=1)
        rim = np.flatnonzero(kept & (ends[:, 0] != ends[:, -1]))
        if not len(rim):
            return Cuts(kept, by_piece, by_edge)
        ends, scores = ends[rim], llrs[rim]
        distinct = np.diff(ends, axis=1, prepend=-1) != 0
        total = np.bincount(ends[distinct], np.repeat(scores, distinct.sum(axis=1)), count)
        sizes = np.bincount(labels, minlength=count)
        spare = total - needed - caution * np.log(np.minimum(sizes, whole - sizes).clip(1))
        weakest = spare[ends].min(axis=1)
        if (weakest >= 0).all():
            lesser = 2 * sizes[labels] <= whole
            by_piece[lesser] = np.minimum(by_piece, total[labels])[lesser]
            by_edge[rim] = np.minimum(by_edge[rim], total[ends].min(axis=1))
            two = distinct.sum(axis=1) == 2
            two &= late[rim] <= late[rim][two].min(initial=late.max())
            labels = _pair_up(count, ends[two][:, [0, -1]], scores[two])[labels]
            continue
        # A false piece weakens its true neighbours, so only the weakest of any two goes.
        least_near = np.full(count, np.inf)
        np.minimum.at(least_near, ends, weakest[:, None])
        kept[rim[((spare < 0) & (spare <= least_near))[ends].any(axis=1)]] = False


def _pair_up(count: int, pairs: Ints, scores: Floats) -> Ints:
    """Return new labels, under which each group has joined the one that it fits best."""
    keys, seam = np.unique(pairs[:, 0] * count + pairs[:, 1], return_inverse=True)
    keys = keys[np.argsort(-np.bincount(seam, scores), kind="stable")]
    target = np.arange(count)
    seen: set[int] = set()
    for key in keys.tolist():
        one, other = divmod(key, count)
        if one not in seen and other not in seen:
            target[other] = one
        elif one not in seen or other not in seen:
            # Its best partner is taken. If that one is itself a newcomer, it waits a round.
            late, taken = (one, other) if other in seen else (other, one)
            if target[taken] == taken:
                target[late] = taken
        seen.update((one, other))
    return target
