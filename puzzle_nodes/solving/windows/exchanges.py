"""Exchange placed pieces whose outlines are congruent."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.congruence import SAME_OUTLINE, Congruent, congruent_pairs
from puzzle_nodes.matching.evidence.pairs import PairEvidence
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.solving.search.reconstruction import Laying
from puzzle_nodes.solving.search.twins import Exchanges, Losses
from puzzle_nodes.solving.windows.plane import Plane

_REPEATED = 0.5
"""If this share of the placed pieces has a twin, the rest are taken to have one too."""


def congruent_pieces(pieces: Sequence[Piece]) -> list[Congruent]:
    single, size = [n for n, piece in enumerate(pieces) if not piece.is_group], typical_size(pieces)
    if len(single) < 2:
        return []
    outlines = [pieces[n].outline / size for n in single]
    return [
        each._replace(later=single[each.later], earlier=single[each.earlier])
        for each in congruent_pairs(outlines, np.array(single), SAME_OUTLINE)
    ]


def pairs_of(twins: Sequence[Congruent]) -> Ints:
    return np.array([(each.later, each.earlier) for each in twins], int).reshape(-1, 2)


class OutlineExchanges(Exchanges):
    def __init__(self, plane: Plane, twins: Sequence[Congruent]) -> None:
        """Only those of the `twins` count that lie face up in clusters."""
        self._plane, reconstruction = plane, plane.reconstruction
        placed = ~reconstruction.loose & ~reconstruction.mirrored
        twins = [each for each in twins if placed[each.later] and placed[each.earlier]]
        pairs = pairs_of(twins)
        turns = np.array([each.rotation for each in twins], complex)
        shifts = np.array([each.shift for each in twins], complex)
        self._onto = np.stack([1 / turns, turns], 1), np.stack([-shifts / turns, shifts], 1)
        """The rotation and position of each twin's other, in the frame of the one it replaces."""
        super().__init__(reconstruction, pairs, len(np.unique(pairs)) > _REPEATED * placed.sum())

    def beyond_shape(self) -> Floats:
        self._plane.update()
        return self._beyond_shape(self._plane.poses[self.reconstruction.links().ravel()])

    def losses(self) -> Losses:
        links, now = self.reconstruction.links(), self.beyond_shape()
        about = [np.flatnonzero(np.isin(links, pair).any(axis=1)) for pair in self.pairs]
        pair, link = np.arange(len(about)).repeat(list(map(len, about))), np.concatenate(about)
        then = self._beyond_shape(self._exchanged(pair.repeat(2), links[link].ravel()))
        return Losses(pair, link, now[link] - then, np.arange(len(link)))

    def exchange(self, pair: int) -> None:
        self._plane.update()
        links, twins = self.reconstruction.links(), self.pairs[pair]
        ends = links[np.isin(links, twins).any(axis=1)].ravel()
        both = self._exchanged(np.full(len(ends), pair), ends)
        seams = self._plane.judge.between(both[::2], both[1::2]).touching()
        laid = self._exchanged(np.full(2, pair), twins)
        self.reconstruction.apply([Laying(laid, np.zeros(2, bool), seams)])

    def _exchanged(self, pairs: Ints, pieces: Ints) -> Posed:
        """Return what would lie in each piece's place, if each of these pairs were exchanged."""
        laid, (rows, twin) = (
            self._plane.poses[pieces],
            np.nonzero(self.pairs[pairs] == pieces[:, None]),
        )
        onto = (each[pairs[rows], twin] for each in self._onto)
        other = Posed(self.pairs[pairs[rows], 1 - twin], *onto).carried_by(laid[rows])
        laid.piece[rows], laid.rotation[rows] = other.piece, other.rotation
        laid.position[rows] = other.position
        return laid

    def _beyond_shape(self, ends: Posed) -> Floats:
        """`ends` has each link's piece and then its wall."""
        judge = self._plane.judge
        sources = [each for each in judge.sources if not isinstance(each, PairEvidence)]
        judge = replace(judge, sources=sources)
        by_shape = replace(judge, colour=None, sources=())
        return (
            judge.between(ends[::2], ends[1::2]).llr - by_shape.between(ends[::2], ends[1::2]).llr
        )
