"""Lay a whole cluster against a built part, on the evidence of all the seams that they then have.

A built part's edge is photographed less well than a loose piece's, so one seam with it says little.
Neither is quite true to scale, so the cluster bends to it, as in non-rigid ICP.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.registration import probes_of
from puzzle_nodes.model.plane.geometry import Flags, Ints, unit
from puzzle_nodes.solving.windows.placements import Placement, poses_of, try_placements
from puzzle_nodes.solving.windows.plane import Plane

_TRIED = 12
"""So many of the best placements of a cluster's pieces are tried for it, in one round."""

_REACH = 2.6
"""In piece sizes. Each step fits the pieces within this of those that are fitted already."""

_STRAYED = 0.15
"""A piece that fits only so many of its sizes from where its cluster puts it has another mate."""

_MOST_COVERED = 0.03
"""The share of a cluster's pieces that may lie on a wall, which may have been traced wrongly."""


@dataclass(frozen=True, eq=False)
class Docking:
    laid: Posed
    """The pieces of a cluster, less any that would overlap a wall."""
    placements: Sequence[Placement]
    """Of those that meet a wall."""


def dockings(
    plane: Plane, seeds: Sequence[Placement], built: Ints, tried: set[tuple[int, int]]
) -> Iterator[Docking]:
    """Yield those that the `seeds`, best first, lead to. The largest cluster comes first.

    Each seed is noted in `tried`, and is not tried again.
    """
    laid, by_cluster = poses_of(seeds), defaultdict(list)
    pieces, hosts = (
        plane.judge.original[laid.piece],
        plane.reconstruction.pieces_near(laid.position),
    )
    wanted = (
        np.isin(plane.cluster[hosts], plane.cluster[built]) & ~plane.reconstruction.loose[pieces]
    )
    for row in np.flatnonzero(wanted)[np.argsort(-plane.sizes[pieces[wanted]], kind="stable")]:
        if seeds[row].spot not in tried:
            by_cluster[plane.cluster[pieces[row]]].append(seeds[row])
    for cluster, own in by_cluster.items():
        for seed in own[:_TRIED]:
            tried.add(seed.spot)
            if found := _docked(plane, plane.poses[plane.cluster == cluster], seed):
                yield found


def _docked(plane: Plane, cluster: Posed, seed: Placement) -> Docking | None:
    fitted, untried = [seed], cluster.piece != seed.piece
    laid = _bent(plane, cluster, fitted)
    if _covered(plane, laid).sum() > _MOST_COVERED * len(laid) + 0.5:
        return None
    while True:
        apart = np.abs(laid.position - poses_of(fitted).position[:, None]).min(axis=0)
        if not (near := untried & (apart < _REACH)).any():
            break
        untried &= ~near
        expected = dict(zip(laid.piece.tolist(), laid.position.tolist(), strict=True))
        found = try_placements(plane, laid[near], 0)
        fitted += [each for each in found if abs(each.position - expected[each.piece]) < _STRAYED]
        laid = _bent(plane, cluster, fitted)
    sure = sum(each.llr for each in fitted) > plane.reconstruction.seam_odds.alone
    if not sure or len(fitted) < 2:
        return None
    clear = np.isin(laid.piece, poses_of(fitted).piece) | ~_overlapping(plane, laid)
    return Docking(laid[clear], fitted)


def _bent(plane: Plane, cluster: Posed, fitted: Sequence[Placement]) -> Posed:
    """Return a cluster moved so that each piece follows the fitted ones that are nearest to it."""
    new = poses_of(fitted)
    old = plane.pose_of(new.piece)
    weights = 1 / (1 + np.abs(cluster.position[:, None] - old.position) ** 2) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    before, after = (each.position - each.position[0] for each in (old, new))
    # The turn is told better by how the fitted pieces lie to each other than by any one of them.
    arms = (after - after.mean()) * (before - before.mean()).conj()
    turn = unit(np.array(arms.sum() + (new.rotation / old.rotation).sum() / 4))
    shifts = weights @ (after - turn * before)
    position = new.position[0] + turn * (cluster.position - old.position[0]) + shifts
    return Posed(cluster.piece, turn * cluster.rotation, position)


def _overlapping(plane: Plane, laid: Posed) -> Flags:
    """Return which reach farther into a wall than they could have strayed."""
    owner, walls = plane.walls_near(laid)
    probes = probes_of(plane.judge.outlines, laid[owner].seen_from(walls), walls.piece, 2)
    return np.bincount(owner[probes.pair[probes.depth > _STRAYED]], minlength=len(laid)) > 0


def _covered(plane: Plane, laid: Posed) -> Flags:
    """Return which have their middles on a wall."""
    owner, walls = plane.walls_near(laid)
    middles = laid[owner].seen_from(walls).position
    inside = plane.judge.outlines.rough_distances(walls.piece, middles) < -_STRAYED
    return np.bincount(owner[inside], minlength=len(laid)) > 0
