"""What a source of evidence is asked, and what it answers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points


@dataclass(frozen=True, eq=False)
class MatchTable:
    """Candidate matches, one to a row. Pieces are numbered by their place in the list."""

    piece: Ints
    other: Ints
    stretch: Points
    other_stretch: Points
    """(n, points) that would lie against each other, each in its own frame, in piece sizes."""


@dataclass(frozen=True, eq=False)
class Suggestions:
    """Pieces, each in the frame of the one that it may join. Both ways round are listed."""

    laid: Posed
    beside: Ints

    @staticmethod
    def none() -> "Suggestions":
        return Suggestions(Posed.unmoved(np.zeros(0, int)), np.zeros(0, int))


class EvidenceSource(Protocol):
    def llr(self, matches: MatchTable) -> Floats:
        """Return how much likelier what it knows is if each match is true, as a logarithm.

        That is zero where it knows nothing.
        """

    def suggestions(self) -> Suggestions:
        """Return the matches that it would have tried, besides those that the indexes find."""
