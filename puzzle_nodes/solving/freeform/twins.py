"""Let placed pieces of one shape change places where print says so, and mark those that could.

Growth gives a place to the first piece that fits, before its twin's place is there to compare.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.matching.congruence import SAME_OUTLINE, congruent_pairs
from puzzle_nodes.matching.freeform.registration import probes_of
from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Floats
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.solving.freeform.island import Island
from puzzle_nodes.solving.freeform.seams import Judge
from puzzle_nodes.solving.odds import LEAD

_Exchange = dict[int, tuple[int, Pose]]
"""For each of two pieces: the other, and its pose in the frame of the one that it replaces."""


@dataclass(frozen=True)
class Settled:
    clusters: list[Cluster]
    places: dict[int, float]
    """As in `Priors`."""
    twins: list[tuple[int, ...]]


def settle_twins(pieces: Sequence[Piece], clusters: list[Cluster], judge: Judge) -> Settled:
    """Make the best exchange while one gains. Pieces are numbered by their place in the list."""
    exchanges = _exchanges(pieces, sorted(n for cluster in clusters for n in cluster.poses))
    gains = _gains(exchanges, clusters, judge)
    for _ in exchanges:
        if gains.max() < LEAD:
            break
        clusters = [_exchanged(each, exchanges[gains.argmax()], judge) for each in clusters]
        gains = _gains(exchanges, clusters, judge)
    places: dict[int, float] = {}
    for exchange, gain in zip(exchanges, gains.tolist(), strict=True):
        places |= {piece: places.get(piece, 1) + math.exp(min(gain, 0)) for piece in exchange}
    pairs = np.array([list(each) for each in exchanges], int).reshape(-1, 2)[gains > -LEAD]
    labels = components(len(pieces), pairs)
    twins = [tuple(np.flatnonzero(labels == n).tolist()) for n in np.unique(labels[pairs])]
    return Settled(clusters, places, twins)


def _exchanges(pieces: Sequence[Piece], placed: list[int]) -> list[_Exchange]:
    single, size = [n for n in placed if not pieces[n].is_group], typical_size(pieces)
    if len(single) < 2:
        return []
    outlines, exchanges = [pieces[n].outline / size for n in single], []
    for each in congruent_pairs(outlines, np.array(single), SAME_OUTLINE):
        one, other = single[each.later], single[each.earlier]
        onto = Pose(complex(each.shift), float(np.angle(each.rotation)))
        exchanges.append({other: (one, onto), one: (other, onto.inverse())})
    return exchanges


def _gains(exchanges: Sequence[_Exchange], clusters: Sequence[Cluster], judge: Judge) -> Floats:
    """Return the LLR of each exchange against leaving the two where they are."""
    poses = {piece: pose for cluster in clusters for piece, pose in cluster.poses.items()}
    seams: dict[int, set[tuple[int, int]]] = {piece: set() for piece in poses}
    for match in (match for cluster in clusters for match in cluster.matches):
        for piece in (match.piece, match.other):
            seams[piece].add((match.piece, match.other))
    owner, before, after = [], [], []
    for number, exchange in enumerate(exchanges):
        moved = {n: (twin, poses[n] @ onto) for n, (twin, onto) in exchange.items()}
        for ends in sorted(set.union(*(seams[piece] for piece in exchange))):
            owner.append(number)
            before += [(n, poses[n]) for n in ends]
            after += [moved.get(n, (n, poses[n])) for n in ends]
    if not owner:
        return np.zeros(len(exchanges))
    gained = _beyond_shape(after, judge) - _beyond_shape(before, judge)
    return np.bincount(owner, gained, len(exchanges)).astype(float)


def _beyond_shape(ends: Sequence[tuple[int, Pose]], judge: Judge) -> Floats:
    """Return each seam's LLR but for its shape, in which twins differ only by noise.

    `ends` has each seam's piece and then its wall.
    """
    both = Posed.of((piece for piece, _ in ends), [pose for _, pose in ends])
    laid, walls = both[::2].seen_from(both[1::2]), both.piece[1::2]
    probes = probes_of(judge.outlines, laid, walls, 2)
    by_shape = replace(judge, colour=None, sources=()).seams(laid, walls, probes)
    return judge.seams(laid, walls, probes).llr - by_shape.llr


def _exchanged(cluster: Cluster, exchange: _Exchange, judge: Judge) -> Cluster:
    if cluster.poses.keys().isdisjoint(exchange):
        return cluster
    poses = {n: pose for n, pose in cluster.poses.items() if n not in exchange}
    poses |= {
        twin: cluster.poses[n] @ onto for n, (twin, onto) in exchange.items() if n in cluster.poses
    }
    return Island(judge, Cluster(poses, [])).cluster()
