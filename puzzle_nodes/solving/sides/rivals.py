"""What counts against a joint because another side would fit one of its sides too."""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.sides.twins import Twins
from puzzle_nodes.model.plane.geometry import Floats, Ints


@dataclass(frozen=True, eq=False)
class Rivals:
    joints: Ints
    """(n, 2) the likelier joints among all sides."""
    llrs: Floats
    twins: Twins

    def against(self, mate: Ints, choices: float, absent: float) -> Floats:
        """Return the log odds that each side's joint loses. A twin of its mate is no rival.

        A look-alike that has a mate is none either, but it shows that the die repeats this shape.
        It stands for the `absent` sides, of which there are so many to each that is here.
        """
        sides, others = self.joints.T.ravel(), self.joints.T[::-1].ravel()
        rival = np.flatnonzero(self.twins.original[others] != self.twins.original[mate[sides]])
        odds = np.exp(self.llrs[rival % len(self.llrs)] - choices)
        odds *= np.where(mate[others[rival]] < 0, 1, absent)
        return np.log1p(np.bincount(sides[rival], odds, len(mate)))
