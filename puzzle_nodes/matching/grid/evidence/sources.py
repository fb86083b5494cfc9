"""Ask the sources that serve every cut about pairs of sides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.matching.evidence.source import EvidenceSource, MatchTable
from puzzle_nodes.matching.grid.descriptors import overwritten
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.model.geometry import Flags, Floats, Ints, Points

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
    known: Flags
    """The sides that are still as they were first cut."""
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
        return SideSources(sources, sides[:, ::_EVERY], np.abs(sides[:, 0]) > 0, mates)

    def llr(self, sides: Ints, mates: Ints) -> Floats:
        llrs = np.zeros(sides.shape)
        if self.sources:
            known = self.known[sides] & self.known[mates]
            own, other = sides[known], mates[known]
            matches = MatchTable(
                own // 4, other // 4, self.stretches[own], self.stretches[other, ::-1]
            )
            llrs[known] = sum(source.llr(matches) for source in self.sources)
        return llrs

    def without(self, sides: Ints) -> "SideSources":
        """Return those that know nothing of these sides, which were cut anew."""
        if not self.sources:
            return self
        known, mates = overwritten(self.known, sides, False), overwritten(self.mates, sides, -1)
        return replace(self, known=known, mates=mates)
