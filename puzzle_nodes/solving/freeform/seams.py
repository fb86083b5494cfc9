"""Weigh each seam between pieces that are laid side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from puzzle_nodes.matching.freeform.evidence import Contacts, NoiseModel, measure
from puzzle_nodes.matching.freeform.outlines import Outlines
from puzzle_nodes.matching.freeform.posed import Posed
from puzzle_nodes.matching.freeform.registration import HELD, Probes, register
from puzzle_nodes.matching.freeform.rings import STEP
from puzzle_nodes.model.geometry import Floats, Ints
from puzzle_nodes.model.match import Match
from puzzle_nodes.model.observation import SIDE_POINTS
from puzzle_nodes.model.pose import Pose

SHORTEST = 0.15
"""Pieces that touch for less than this, in piece sizes, only meet at a corner."""

_DRIFT = 0.015
"""How far a true seam is from closing because of the poses, or the picture's distortion."""

IN_PLACE, _TABBED = 1.5, 1.0
"""The LLR of a seam this long lying where a piece's other seams put it. Every seam gets it, and
the prior takes it back for the first."""

_RIDGE = (0.2, 0.2, 0.1, 10.0, HELD)

_BREAK = 8
"""A seam runs on across this many points that are not in contact."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Seam(Match):
    judge: "Judge"
    points: Ints
    """Those of both pieces that it covers."""
    errors: Floats
    """(2, n) distances and angles."""


@dataclass(frozen=True, eq=False)
class Seams:
    """Pieces, each laid as it best fits one wall, in that wall's frame."""

    judge: "Judge"
    laid: Posed
    walls: Ints
    contacts: Contacts
    llr: Floats

    def seam(self, pair: int) -> Seam:
        contacts, laid, outlines = self.contacts, self.laid, self.judge.outlines
        own = slice(*np.searchsorted(contacts.pair, [pair, pair + 1]))
        points, wall = contacts.point[own], self.walls[pair : pair + 1]
        first, length = _longest_run(points, outlines)
        stretch = outlines.at(first, np.linspace(0, length, SIDE_POINTS))
        places = stretch * laid.rotation[pair] + laid.position[pair]
        distances, _, normals = outlines.distances(wall, places)
        facing = places - normals * np.clip(distances, -2 * STEP, 2 * STEP)
        return Seam(
            *(int(laid.piece[pair]), int(wall[0]), stretch, facing, float(self.llr[pair])),
            judge=self.judge,
            points=np.concatenate([points, contacts.wall_point[own]]),
            errors=np.stack([contacts.distance[own], contacts.angle[own]]),
        )


@dataclass(frozen=True, eq=False)
class Judge:
    """All that bears on whether two pieces join."""

    outlines: Outlines
    noise: NoiseModel
    known: Mapping[tuple[int, int], float] = field(default_factory=dict)
    """An LLR from elsewhere for some pairs of pieces, the lower first. It adds to their shapes'."""
    suggested: Sequence[tuple[int, int, Pose]] = ()
    """Placements to try besides those that the index finds: (piece, wall, `wall_from_piece`)."""

    def seams(self, laid: Posed, walls: Ints, probes: Probes) -> Seams:
        """Each seam is fitted by itself, and pays for how far that moves it from `laid`."""
        outlines, each = self.outlines, np.arange(len(laid))
        snug, gaps = register(outlines, laid, Posed.unmoved(walls), each, probes, (0.02,), _RIDGE)
        contacts = measure(outlines, snug, walls, self.noise, gaps)
        moves = outlines.points[contacts.point] * (snug.rotation - laid.rotation)[contacts.pair]
        moves += (snug.position - laid.position)[contacts.pair]
        squares = np.bincount(contacts.pair, np.abs(moves) ** 2, len(each))
        llr = self.noise.llr(contacts) + IN_PLACE * np.minimum(contacts.length / _TABBED, 1)
        llr -= squares * STEP / np.maximum(contacts.length, STEP) / _DRIFT**2 / 2
        if self.known:
            touching = np.flatnonzero((contacts.length >= SHORTEST) & (llr > IN_PLACE))
            pairs = np.sort([laid.piece[touching], walls[touching]], axis=0).T.tolist()
            llr[touching] += [self.known.get((one, other), 0.0) for one, other in pairs]
        return Seams(self, snug, walls, contacts, llr)


def pair_of(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)


def _longest_run(points: Ints, outlines: Outlines) -> tuple[Ints, int]:
    """Return the first point and the steps of the longest stretch that ascending points cover."""
    rings = outlines.ring_start[points]
    points = points[rings == rings[len(rings) // 2]]
    around = outlines.ring_length[points[0]]
    gaps = np.diff(points, append=points[0] + around)
    ends = np.flatnonzero((gaps >= _BREAK) | (np.arange(len(gaps)) == gaps.argmax()))
    starts = points[(np.roll(ends, 1) + 1) % len(points)]
    lengths = (points[ends] - starts) % around
    return starts[lengths.argmax(), None], int(lengths.max())
