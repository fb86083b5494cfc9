"""What is known of some pairs of pieces from elsewhere, such as a person's word."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.evidence.source import MatchTable, Suggestions
from puzzle_nodes.model.plane.geometry import Floats


@dataclass(frozen=True, eq=False)
class PairEvidence:
    llrs: Mapping[tuple[int, int], float]
    """By `pair_of` their pieces. Each holds however the two would meet."""

    def llr(self, matches: MatchTable) -> Floats:
        pairs = map(pair_of, matches.piece.tolist(), matches.other.tolist())
        return np.array([self.llrs.get(pair, 0.0) for pair in pairs])

    def suggestions(self) -> Suggestions:
        return Suggestions.none()


def pair_of(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)
