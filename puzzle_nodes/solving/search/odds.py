"""How sure a search must be. Each figure is a natural logarithm of odds."""

import math
from dataclasses import dataclass

from puzzle_nodes.model.plane.geometry import Ints

SURE = 7.0
"""About 1,000 to 1 that a placement is no accident."""

KEPT = 3.0
"""A piece stays in its cluster at 20 to 1, and its confidence says so."""

_WHOLE_PUZZLE = 5.0
"""About 150 to 1 that no placement at all is an accident."""

LEAD = 3.0
"""A placement must be 20 times likelier than its best rival."""

LEAST_DOUBT, MOST_DOUBT = 0.2, 0.99
"""These two are chances. A joint that was not made is reported as a doubt within them."""

BEYOND_DOUBT = 20.0
"""A joint with these odds outweighs a person's word: an id was more likely mistyped."""

CONFIRMED = 3 * BEYOND_DOUBT
"""The LLR of a person's having tried a seam. One such holds a whole group."""

NECK = 2.3
"""A group needs this many times what one piece does, as its seams are not independent."""


@dataclass(frozen=True, eq=False)
class SeamOdds:
    """What stands against a seam between two stretches of outline. It falls as fewer are open."""

    choices: float
    """The negative log prior of a placement."""
    needed: float
    """The LLR that a cut through seams needs."""
    alone: float
    """That which lets one seam be the whole cut."""
    open: Ints
    """The pieces that have an open tab or blank."""
    built: Ints
    """The joined groups."""


def sure_among(parts: int) -> float:
    """Return the odds that a placement needs to stay.

    Each loose piece and each cluster is one more chance for an accident, so many of them ask more.
    """
    return max(SURE, _WHOLE_PUZZLE + math.log(parts))
