"""Weigh each seam between pieces that are laid side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from puzzle_nodes.matching.evidence.source import EvidenceSource, MatchTable, Suggestions
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.alignment import DRIFT, USUAL
from puzzle_nodes.matching.windows.evidence import Contacts, NoiseModel, measure
from puzzle_nodes.matching.windows.outlines import Outlines
from puzzle_nodes.matching.windows.print_along import PrintAlong
from puzzle_nodes.matching.windows.registration import probes_of, register
from puzzle_nodes.matching.windows.rings import STEP
from puzzle_nodes.matching.windows.stretches import SIDE, Stretches
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.model.plane.icp import HELD
from puzzle_nodes.model.puzzle.colours import COLOUR_POINTS
from puzzle_nodes.model.puzzle.match import Match
from puzzle_nodes.model.puzzle.observation import SIDE_POINTS

SHORTEST = 0.15
"""Pieces that touch for less than this, in piece sizes, only meet at a corner."""

_TABBED = 1.0
"""A seam this long counts in full for its alignment and its print."""

_WORTH_ASKING = 0.0
"""Colour and the other sources are asked only about seams whose shape has a higher LLR."""

_RIDGE = (0.2, 0.2, 0.1, 10.0, HELD)

_ASTRAY = -3.0
"""One of a scrap's many walls may have drifted out of reach, so none counts for less than this."""

_STEPS = (0.04, 0.02)
"""The scales of the loss in each step of a seam's own fit."""

_BREAK = 8
"""A seam runs on across this many points that are not in contact."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Seam(Match):
    points: Ints
    """Those of both pieces that it covers."""
    errors: Floats
    """(2, n) distances and angles."""

    @property
    def strips(self) -> Ints:
        """Its points on either piece, along one side at most, as `PrintAlong` takes them."""
        count = min(len(self.points) // 2, round(SIDE / STEP))
        own, facing = self.points.reshape(2, -1)[:, _evenly(np.array(count))]
        return np.stack([own, facing[::-1]])


@dataclass(frozen=True, eq=False)
class Seams:
    """Pieces, each laid as it best fits one wall, in that wall's frame."""

    judge: "Judge"
    laid: Posed
    walls: Ints
    contacts: Contacts
    llr: Floats

    def touching(self) -> list[Seam]:
        """Return the seams of those that meet at more than a corner."""
        return [self.seam(pair) for pair in np.flatnonzero(self.contacts.length >= SHORTEST)]

    def seam(self, pair: int) -> Seam:
        contacts, laid, outlines = self.contacts, self.laid, self.judge.outlines
        own = slice(*np.searchsorted(contacts.pair, [pair, pair + 1]))
        points, wall = contacts.point[own], self.walls[pair : pair + 1]
        first, length = _longest_run(points, outlines)
        stretch = outlines.at(first, np.linspace(0, length, SIDE_POINTS))
        places = stretch * laid.rotation[pair] + laid.position[pair]
        distances, _, normals = outlines.distances(wall, places)
        facing = places - normals * np.clip(distances, -2 * STEP, 2 * STEP)
        piece, other = self.judge.original[[laid.piece[pair], wall[0]]].tolist()
        return Seam(
            *(piece, other, stretch, facing, float(self.llr[pair])),
            length=float(contacts.length[pair]),
            points=np.concatenate([points, contacts.wall_point[own]]),
            errors=np.stack([contacts.distance[own], contacts.angle[own]]),
        )


@dataclass(frozen=True, eq=False)
class Judge:
    """All that bears on whether two pieces join."""

    count: int
    """How many pieces there are."""
    outlines: Outlines
    noise: NoiseModel
    aligned: float
    """The LLR of a seam's lying just where a piece's other seams put it. Every seam gets it, and
    the prior takes it back for the first."""
    colour: PrintAlong | None = None
    sources: Sequence[EvidenceSource] = ()
    groups: Sequence[int] = ()
    """The pieces that are joined groups."""
    turned: Ints = field(default_factory=lambda: np.zeros(0, int))
    """The pieces whose mirror images come next among the outlines."""
    discount: float = 0.0
    """What a whole seam's LLR loses because of this puzzle's look-alikes."""

    @cached_property
    def original(self) -> Ints:
        """The piece that each outline is of."""
        return np.append(np.arange(self.count), self.turned)

    @cached_property
    def suggestions(self) -> list[Suggestions]:
        return [source.suggestions() for source in self.sources]

    def seams(self, laid: Posed, walls: Ints) -> Seams:
        """Each stretch is fitted by itself, and pays for how far that moves it from `laid`."""
        outlines, grouped = self.outlines, np.isin(self.original, self.groups)
        divided = grouped[laid.piece] | grouped[walls]
        stretches = Stretches.of(outlines, probes_of(outlines, laid, walls, 1), divided)
        own, each = laid[stretches.pair], np.arange(len(stretches.pair))
        beside, probes = Posed.unmoved(walls[stretches.pair]), stretches.probes
        snug, gaps = register(outlines, own, beside, each, probes[::2], _STEPS, _RIDGE)
        contacts = measure(outlines, snug, beside.piece, self.noise, gaps, probes)
        moves = outlines.points[contacts.point] * (snug.rotation - own.rotation)[contacts.pair]
        moves += (snug.position - own.position)[contacts.pair]
        squares = np.bincount(contacts.pair, np.abs(moves) ** 2, len(each))
        # A stretch that does not fit has no pose of its own, and so stays wherever it is put.
        aligned = np.where(self.noise.llr(contacts) > 0, self.aligned, min(self.aligned, USUAL))
        placing = aligned * np.minimum(contacts.length / _TABBED, 1)
        placing -= squares * STEP / np.maximum(contacts.length, STEP) / DRIFT**2 / 2
        llrs = self.weighed(snug, beside.piece, contacts, placing)
        llrs[outlines.large[own.piece] & grouped[own.piece] & (llrs < _ASTRAY)] = _ASTRAY
        llrs -= self.discount * np.minimum(contacts.length / _TABBED, 1)
        if len(each) > len(laid):
            snug, contacts = stretches.mean_poses(outlines, snug), stretches.merged(contacts)
        return Seams(self, snug, walls, contacts, stretches.summed(llrs))

    def between(self, laid: Posed, walls: Posed) -> Seams:
        """Return the seams of pieces that lie beside these walls, in one frame with them."""
        return self.seams(laid.seen_from(walls), walls.piece)

    def weighed(
        self, laid: Posed, walls: Ints, contacts: Contacts, placing: Floats | float = 0
    ) -> Floats:
        """Return the sum of all the evidence for contacts, of which `placing` is known already."""
        llr = self.noise.llr(contacts) + placing
        if self.colour or self.sources:
            likely = np.flatnonzero((contacts.length >= SHORTEST) & (llr > _WORTH_ASKING))
            first, last = np.searchsorted(contacts.pair, [likely, likely + 1])
            along = first[:, None] + _evenly(last - first)
            own, facing = contacts.point[along], contacts.wall_point[along]
            if self.colour:
                share = np.minimum(contacts.length[likely] / _TABBED, 1)
                llr[likely] += share * self.colour.llr(own, facing[:, ::-1])
            points, pairs = self.outlines.points, np.stack([laid.piece[likely], walls[likely]])
            up = (self.original[pairs] == pairs).all(axis=0)
            one, other = pairs[:, up]
            matches = MatchTable(one, other, points[own[up]], points[facing[up]])
            llr[likely[up]] += sum(source.llr(matches) for source in self.sources)
        return llr


def _evenly(counts: Ints) -> Ints:
    """Return `COLOUR_POINTS` places among each of so many."""
    return (2 * np.arange(COLOUR_POINTS) + 1) * counts[..., None] // (2 * COLOUR_POINTS)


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
