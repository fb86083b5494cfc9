"""Try pieces against an island, and choose among the placements that compete."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.freeform.pairs import COARSE_TO_FINE
from puzzle_nodes.matching.freeform.registration import Probes, probes_of, register
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.solving.freeform.island import Island
from puzzle_nodes.solving.freeform.seams import SHORTEST, Seam, Seams

_DEEP, _MOST_DEEP = 0.08, 4
"""A placement is not tried if more than this many probes start so far inside its walls."""

_ONE_WAY = 0.93

_BATCH = 1000


@dataclass(frozen=True, eq=False, slots=True)
class Placement:
    piece: int
    rotation: complex
    position: complex
    llr: float
    """The sum over all its walls."""
    best_seam: float
    wall_points: Ints
    """Those that it would cover."""
    middle: int
    """One in the middle of its best seam."""
    _seams: Seams
    _pairs: Ints

    def seams(self) -> list[Seam]:
        return [self._seams.seam(pair) for pair in self._pairs]


def poses_of(placements: Sequence[Placement]) -> Posed:
    return Posed(
        np.array([each.piece for each in placements], int),
        np.array([each.rotation for each in placements], complex),
        np.array([each.position for each in placements], complex),
    )


def try_placements(island: Island, laid: Posed, least: float) -> list[Placement]:
    """Fit each piece to all the walls near it. Return those that reach this LLR."""
    batches = (laid[start : start + _BATCH] for start in range(0, len(laid), _BATCH))
    return [placement for batch in batches for placement in _tried(island, batch, least)]


def _tried(island: Island, laid: Posed, least: float) -> list[Placement]:
    outlines, (owner, walls) = island.judge.outlines, island.walls_near(laid)
    probes = probes_of(outlines, laid[owner].seen_from(walls), walls.piece, 2)
    deep = np.bincount(owner[probes.pair[probes.depth > _DEEP]], minlength=len(laid))
    probes = probes[deep[owner[probes.pair]] <= _MOST_DEEP]
    used, pair = np.unique(probes.pair, return_inverse=True)
    owner, walls, probes = owner[used], walls[used], Probes(probes.point, pair, probes.depth)
    laid, _ = register(outlines, laid, walls, owner, probes, COARSE_TO_FINE)
    seams = island.judge.seams(laid[owner].seen_from(walls), walls.piece, probes)
    contacts, totals = seams.contacts, np.bincount(owner, seams.llr, len(laid))
    # A piece whose seams all face one way could lie anywhere along them.
    whose, normals = owner[contacts.pair], outlines.normals[contacts.point]
    sums = [np.bincount(whose, each, len(laid)) for each in (normals.real, normals.imag, None)]
    held = np.hypot(sums[0], sums[1]) < _ONE_WAY * sums[2]
    pairs = np.searchsorted(owner, np.arange(len(laid) + 1))
    points, found = np.searchsorted(contacts.pair, np.arange(len(owner) + 1)), []
    for n in np.flatnonzero(held & (totals >= least)).tolist():
        own = pairs[n] + np.flatnonzero(contacts.length[pairs[n] : pairs[n + 1]] >= SHORTEST)
        if len(own):
            best = own[seams.llr[own].argmax()]
            along = contacts.wall_point[points[best] : points[best + 1]]
            found.append(
                Placement(
                    int(laid.piece[n]),
                    laid.rotation[n],
                    laid.position[n],
                    totals[n],
                    seams.llr[best],
                    contacts.wall_point[points[pairs[n]] : points[pairs[n + 1]]],
                    along[np.abs(outlines.bends[along]).argmax()],
                    seams,
                    own,
                )
            )
    return found


def leads_of(placements: Sequence[Placement]) -> Floats:
    """Return by how much each beats its best rival for the same piece or the same place."""
    llrs, each = np.array([p.llr for p in placements]), np.arange(len(placements))
    pieces, middles = np.array([(-1 - p.piece, p.middle) for p in placements]).T
    points = np.concatenate([p.wall_points for p in placements])
    by = np.repeat(each, [len(p.wall_points) for p in placements])
    # The points of a wall and of a piece are evenly spaced, but not in step.
    claims = np.concatenate([pieces, points // 2])
    by, wanted = np.append(each, by), np.stack([pieces, middles // 2])
    asked = np.isin(claims, wanted)
    claims, by = np.unique([claims[asked], by[asked]], axis=1)
    order = np.lexsort((-llrs[by], claims))
    claims, by = np.append(claims[order], claims.max() + 1), np.append(by[order], 0)
    rival = np.searchsorted(claims, wanted)
    rival += by[rival] == each
    return llrs - np.where(claims[rival] == wanted, llrs[by[rival]], 0).max(axis=0)
