"""The likelier joints among the open sides. The index is asked again as those get fewer."""

import numpy as np

from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.matching.sides.index import SideIndex
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.sides.self_training import CANDIDATES, Trained

_SHRUNK = 0.8
"""A list serves until only this share of the sides that were searched is still open."""


class Shortlists:
    def __init__(self, index: SideIndex, trained: Trained) -> None:
        self._index, self._evidence = index, trained.evidence
        self._lists = [(self._flags(trained.nearest.sides), *trained.shortlist)]

    def among(self, sides: Ints, evidence: Evidence) -> tuple[Ints, Floats]:
        """Return (n, 2) joints among these sides, and their LLRs."""
        if evidence is not self._evidence:
            self._evidence, self._lists = evidence, []
        wanted = self._flags(sides)
        while self._lists and not self._lists[-1][0][sides].all():
            self._lists.pop()
        if not self._lists or len(sides) < _SHRUNK * self._lists[-1][0].sum():
            nearest = self._index.candidates(evidence.shape.metric, sides, CANDIDATES)
            self._lists.append((wanted, *evidence.shortlist(nearest)))
        _, joints, llrs = self._lists[-1]
        still = wanted[joints].all(axis=1)
        return joints[still], llrs[still]

    def _flags(self, sides: Ints) -> Flags:
        return np.bincount(sides, minlength=len(self._evidence.sides)) > 0
