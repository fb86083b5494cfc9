"""The score of a match is the sum of what each source of evidence says of it.

Each source gives a log-likelihood ratio (LLR): the logarithm of how much likelier its measurement
is between true neighbours than between strangers. A source that knows nothing gives zero.
"""

from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.matching.evidence.colour import ColourEvidence
from puzzle_nodes.matching.sides.descriptors import overwritten, side_numbers
from puzzle_nodes.matching.sides.evidence.corners import CornerEvidence
from puzzle_nodes.matching.sides.evidence.shape import ShapeEvidence
from puzzle_nodes.matching.sides.evidence.shared import SideSources
from puzzle_nodes.matching.sides.index import Candidates, nearest_mates, ranks_of
from puzzle_nodes.matching.sides.mahalanobis import Embedding
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points

_KEPT = 8
"""A joint is shortlisted if it is among so many of the best at either of its sides."""

_CONFIRMED = 40.0
"""The LLR of a person's having tried the joint."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """It is never changed. Other cuts of a piece, or another hint, make a new one."""

    sides: Points
    """(4n, 64) in piece sizes, as they were cut when the sources measured them."""
    shape: ShapeEvidence
    corners: CornerEvidence
    colour: ColourEvidence | None
    """None if no piece has a print."""
    sources: SideSources
    confirmed: Ints
    """For each side, the mate that a person gave it, or -1."""

    @property
    def straight(self) -> Flags:
        return self.corners.straight

    def llr(self, sides: Ints, mates: Ints) -> Floats:
        """Return the evidence that each side joins the mate at the same place."""
        total = _CONFIRMED * (self.confirmed[sides] == mates)
        total += self.shape.llr(sides, mates) + self.corners.llr(sides, mates)
        total += self.beyond_shape(sides, mates)
        # Two straight sides may be any two stretches of the border.
        return np.where(self.straight[sides] & self.straight[mates], 0, total)

    def beyond_shape(self, sides: Ints, mates: Ints) -> Floats:
        """Return the part of it that can tell twins apart."""
        return self.sources.llr(sides, mates) + (
            self.colour.llr(sides, mates) if self.colour else 0
        )

    def embedding(self, sides: Ints) -> Embedding:
        """Return sides as points whose squared distance is, roughly, the same sum negated.

        It serves only to search, for all pairs are then one matrix product.
        """
        shape = self.shape.embedding[sides]
        if self.colour is None:
            return shape
        own, facing = self.colour.embedding(sides, self.shape.usual_cost)
        return Embedding(
            np.hstack([shape.as_tab, own]), np.hstack([shape.as_blank, facing]), shape.bulge
        )

    def shortlist(self, candidates: Candidates) -> tuple[Ints, Floats]:
        """Return the likelier (n, 2) joints that any source proposes, and their LLRs."""
        sides, count = candidates.sides, candidates.mates.shape[1]
        mates = [candidates.mates]
        if self.colour and len(sides):
            nearest = nearest_mates(self.embedding(sides), sides, count)
            mates.append(np.where(nearest < 0, -1, sides[nearest]))
        if self.sources.sources:
            named = self.sources.mates[sides, None]
            mates.append(np.where(np.isin(named, sides), named, -1))
        joints = replace(candidates, mates=np.hstack(mates)).joints()
        llrs = self.llr(*joints.T)
        joints, llrs = joints[llrs > 0], llrs[llrs > 0]
        kept = ranks_of(joints, llrs).min(axis=1) < _KEPT
        return joints[kept], llrs[kept]

    def recut(self, pieces: Ints, shapes: Points, like: Ints, originals: Ints) -> "Evidence":
        """Return the evidence if these pieces had these (n, 4, 64) sides.

        Numbers beyond the last piece add new ones, on which cuts can be tried. `like` names,
        for each new side, an old one that is about as unusual in shape. `originals` are the
        pieces that were cut, or -1 for a mirror image.
        """
        sides, shapes = side_numbers(pieces), shapes.reshape(-1, self.sides.shape[1])
        return Evidence(
            overwritten(self.sides, sides, shapes),
            self.shape.recut(sides, shapes, like.ravel()),
            self.corners.recut(sides, shapes),
            self.colour and self.colour.without(sides),
            self.sources.recut(sides, shapes, originals),
            overwritten(self.confirmed, sides, -1),
        )

    def confirming(self, side: int, mate: int) -> "Evidence":
        joint = np.array([side, mate])
        return replace(self, confirmed=overwritten(self.confirmed, joint, joint[::-1]))
