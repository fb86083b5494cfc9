"""Two pieces that lie against each other."""

from dataclasses import dataclass

from puzzle_nodes.model.plane.geometry import Points


@dataclass(frozen=True, eq=False, slots=True)
class Match:
    """A stretch of one piece's outline against a stretch of another's.

    The points of the two stretches pair up, and so give the relative pose. Each stretch is in its
    own piece's frame, in piece sizes.
    """

    piece: int
    other: int
    stretch: Points
    """Counter-clockwise along `piece`. It is one point where the two touch only at a corner."""
    other_stretch: Points
    llr: float
    """The log-likelihood ratio of true neighbours to strangers, summed over all the evidence."""
    confirmed: bool = False
    """Whether a person has tried it."""
    from_corners: float = 0.0
    """The part of the LLR that comes from the corners at which it meets other matches."""
    length: float = 1.0
    """About how far the two touch, in piece sizes. It may be in several stretches."""

    @property
    def is_seam(self) -> bool:
        return len(self.stretch) > 1
