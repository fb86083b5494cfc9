"""How sure a search must be. Each figure is a natural logarithm of odds."""

import math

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


def sure_among(parts: int) -> float:
    """Return the odds that a placement needs to stay.

    Each loose piece and each cluster is one more chance for an accident, so many of them ask more.
    """
    return max(SURE, _WHOLE_PUZZLE + math.log(parts))
