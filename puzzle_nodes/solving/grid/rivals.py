"""What counts against a joint because an open side would fit one of its sides too."""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.grid.twins import Twins
from puzzle_nodes.model.geometry import Floats, Ints


@dataclass(frozen=True, eq=False)
class Rivals:
    joints: Ints
    """(n, 2) the likelier joints among all sides."""
    llrs: Floats
    twins: Twins

    def against(self, mate: Ints, choices: float) -> Floats:
        """Return the log odds that each side's joint loses. A twin of its mate is no rival."""
        sides, others = self.joints.T.ravel(), self.joints.T[::-1].ravel()
        rival = np.flatnonzero(mate[others] < 0)
        rival = rival[self.twins.original[others[rival]] != self.twins.original[mate[sides[rival]]]]
        odds = np.exp(self.llrs[rival % len(self.llrs)] - choices)
        return np.log1p(np.bincount(sides[rival], odds, len(mate)))
