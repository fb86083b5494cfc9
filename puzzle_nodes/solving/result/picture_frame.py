"""Put clusters, and pieces that join none, where the box's picture has them."""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.location import Bearings, Location
from puzzle_nodes.solving.result.verification import Verified

_AGREEING = 1.5
"""Most of a cluster's located pieces must be this near their places, in piece sizes."""

_TAKEN = 0.6
"""No two pieces lie nearer each other than this."""


def puzzle_from(cluster: Cluster, located: Mapping[int, Location]) -> Pose | None:
    """Return the move that takes a cluster to its place in the picture, if that is known."""
    pairs = [
        (pose, located[piece].pose)
        for piece, pose in cluster.poses.items()
        if piece in located and piece not in cluster.mirrored
    ]
    if not pairs:
        return None
    turns = np.array([cmath.rect(1, there.angle - own.angle) for own, there in pairs])
    turn = Pose(0j, cmath.phase(_median(turns)))
    shifts = np.array([there.position - turn.apply(own.position) for own, there in pairs])
    agreeing = np.abs(shifts - _median(shifts)) < _AGREEING
    return Pose(_median(shifts), turn.angle) if agreeing.mean() > 0.5 else None


def quarter_turns(cluster: Cluster, bearings: Bearings) -> int:
    """Return how many make a cluster stand as in the picture, or else as it did before."""
    move, turns = puzzle_from(cluster, bearings.located), bearings.turns
    votes = (cmath.rect(1, turns[n] - p.angle) for n, p in cluster.poses.items() if n in turns)
    return round((move.angle if move else cmath.phase(sum(votes))) / (math.pi / 2)) % 4


def with_single_pieces(verified: Verified, located: Mapping[int, Location]) -> Verified:
    """Return it with a cluster for each other piece whose place in the picture is free."""
    used = {piece for cluster in verified.clusters for piece in cluster.poses}
    single = sorted(located.keys() - used - verified.rejected.keys())
    places = np.array([located[piece].pose.position for piece in single])
    taken = np.append(places, _places(verified.clusters, located))
    free = [n for n, at in zip(single, places, strict=True) if (abs(taken - at) < _TAKEN).sum() < 2]
    return replace(
        verified,
        clusters=verified.clusters + [Cluster({piece: Pose()}, []) for piece in free],
        confidence=verified.confidence | {piece: located[piece].chance for piece in free},
    )


def _places(clusters: Sequence[Cluster], located: Mapping[int, Location]) -> list[complex]:
    moves = ((cluster, puzzle_from(cluster, located)) for cluster in clusters)
    return [move.apply(p.position) for each, move in moves if move for p in each.poses.values()]


def _median(points: Points) -> complex:
    return complex(np.median(points.real), np.median(points.imag))
