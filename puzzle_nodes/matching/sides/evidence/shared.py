"""Ask the sources that serve every cut about pairs of sides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.evidence.source import EvidenceSource, MatchTable
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.sides.descriptors import overwritten
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points

SideLlr = Callable[[Ints, Ints], Floats]
"""The evidence that each side joins the mate at the same place."""

_EVERY = 9
"""A source is shown every so many points of a side, from one corner to the other."""

_MEET = 0.5
"""A suggestion names two sides if it lays their corners this near each other, in piece sizes."""


@dataclass(frozen=True, eq=False)
class SideSources:
    sources: Sequence[EvidenceSource]
    stretches: Points
    piece: Ints
    """Whose each side is, or -1 if it is a mirror image's, or of a piece with no corners."""
    mates: Ints
    """For each side, the one that is suggested for it, or -1."""

    @staticmethod
    def of(sources: Sequence[EvidenceSource], sides: Points) -> "SideSources":
        ends, mates = sides[:, [0, -1]].reshape(-1, 4, 2), np.full(len(sides), -1)
        for each in (source.suggestions() for source in sources):
            laid = each.laid
            own = ends[laid.piece] * laid.rotation[:, None, None] + laid.position[:, None, None]
            gaps = np.linalg.norm(own[:, :, None] - ends[each.beside][:, None, :, ::-1], axis=-1)
            row, side, mate = np.nonzero(gaps < _MEET)
            numbers = 4 * laid.piece[row] + side
            best = best_of_each(numbers, -gaps[row, side, mate])
            mates[numbers[best]] = (4 * each.beside[row] + mate)[best]
        piece = np.where(sides[:, 0] == 0, -1, np.arange(len(sides)) // 4)
        return SideSources(sources, sides[:, ::_EVERY], piece, mates)

    def llr(self, sides: Ints, mates: Ints) -> Floats:
        llrs = np.zeros(sides.shape)
        if self.sources:
            known = (self.piece[sides] >= 0) & (self.piece[mates] >= 0)
            own, other = sides[known], mates[known]
            matches = MatchTable(
                self.piece[own], self.piece[other], self.stretches[own], self.stretches[other, ::-1]
            )
            llrs[known] = sum(source.llr(matches) for source in self.sources)
        return llrs

    def recut(self, sides: Ints, shapes: Points, originals: Ints) -> "SideSources":
        if not self.sources:
            return self
        return SideSources(
            self.sources,
            overwritten(self.stretches, sides, shapes[:, ::_EVERY]),
            overwritten(self.piece, sides, originals.repeat(4)),
            overwritten(self.mates, sides, -1),
        )
