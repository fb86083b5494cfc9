"""Fit pieces to the walls that they are laid beside, and find which want the same place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.pairs import COARSE_TO_FINE
from puzzle_nodes.matching.windows.registration import Probes, probes_of, register
from puzzle_nodes.model.plane.geometry import Ints
from puzzle_nodes.solving.windows.plane import Plane
from puzzle_nodes.solving.windows.seams import SHORTEST, Judge, Seam, Seams

_DEEP, _MOST_DEEP = 0.08, 4
"""A placement is not tried if more than this many probes start so far inside its walls.
A piece that reaches farther than one size may start deeper, since its walls drift."""

_ONE_WAY = 0.93

_SAME_SPOT = 24
"""In points along a wall."""

_BATCH = 1000


@dataclass(frozen=True, eq=False, slots=True)
class Placement:
    piece: int
    rotation: complex
    position: complex
    llr: float
    """The sum over all its walls."""
    best_seam: float
    points: Ints
    wall_points: Ints
    """Those of its own and of its walls that it would cover."""
    middle: int
    """One in the middle of its best seam."""
    _seams: Seams
    _pairs: Ints

    @property
    def beside(self) -> tuple[Posed, Ints]:
        """The piece in the frame of each wall that it meets, and those walls."""
        return self._seams.laid[self._pairs], self._seams.walls[self._pairs]

    @property
    def spot(self) -> tuple[int, int]:
        """The same for the placements of one piece at about one place."""
        return self.piece, self.middle // _SAME_SPOT

    def seams(self) -> list[Seam]:
        return [self._seams.seam(pair) for pair in self._pairs]


def poses_of(placements: Sequence[Placement]) -> Posed:
    return Posed(
        np.array([each.piece for each in placements], int),
        np.array([each.rotation for each in placements], complex),
        np.array([each.position for each in placements], complex),
    )


def try_placements(plane: Plane, laid: Posed, least: float) -> list[Placement]:
    """Fit each piece to all the walls near it. Return those that reach this LLR."""
    batches = (laid[start : start + _BATCH] for start in range(0, len(laid), _BATCH))
    return [placement for batch in batches for placement in _tried(plane, batch, least)]


def fit_to_walls(judge: Judge, laid: Posed, owner: Ints, walls: Posed) -> tuple[Posed, Ints, Seams]:
    """Return pieces fitted to their walls, which of the walls they are near, and those seams.

    `owner` is the piece of each wall. One that starts deep inside them is near none.
    """
    probes = probes_of(judge.outlines, laid[owner].seen_from(walls), walls.piece, 2)
    allowed = _DEEP * np.maximum(1, judge.outlines.radii[laid.piece])[owner[probes.pair]]
    deep = np.bincount(owner[probes.pair[probes.depth > allowed]], minlength=len(laid))
    probes = probes[deep[owner[probes.pair]] <= _MOST_DEEP]
    used, pair = np.unique(probes.pair, return_inverse=True)
    owner, walls, probes = owner[used], walls[used], Probes(probes.point, pair, probes.depth)
    laid, _ = register(judge.outlines, laid, walls, owner, probes, COARSE_TO_FINE)
    return laid, used, judge.between(laid[owner], walls)


def _tried(plane: Plane, laid: Posed, least: float) -> list[Placement]:
    outlines, (owner, walls) = plane.judge.outlines, plane.walls_near(laid)
    laid, used, seams = fit_to_walls(plane.judge, laid, owner, walls)
    owner = owner[used]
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
                    contacts.point[points[pairs[n]] : points[pairs[n + 1]]],
                    contacts.wall_point[points[pairs[n]] : points[pairs[n + 1]]],
                    along[np.abs(outlines.bends[along]).argmax()],
                    seams,
                    own,
                )
            )
    return found


def holes_of(placements: Sequence[Placement]) -> Ints:
    """Return a label that placements share if one covers the middle of another's best seam."""
    each = np.arange(len(placements))
    # The points of a wall and of a piece are evenly spaced, but not in step.
    middles, spot = np.unique([p.middle // 2 for p in placements], return_inverse=True)
    points = np.concatenate([p.wall_points for p in placements]) // 2
    by, covers = np.repeat(each, [len(p.wall_points) for p in placements]), np.isin(points, middles)
    spots = len(each) + np.append(spot, np.searchsorted(middles, points[covers]))
    links = np.stack([np.append(each, by[covers]), spots], axis=1)
    return components(len(each) + len(middles), links)[: len(each)]
