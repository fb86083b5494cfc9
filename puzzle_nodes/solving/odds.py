"""How sure a search must be. Each figure is a natural logarithm of odds."""

SURE = 7.0
"""About 1,000 to 1 that a placement is no accident."""

LEAD = 3.0
"""A placement must be 20 times likelier than its best rival."""

LEAST_DOUBT, MOST_DOUBT = 0.2, 0.99
"""These two are chances. A joint that was not made is reported as a doubt within them."""

BEYOND_DOUBT = 20.0
"""A joint with these odds outweighs a person's word: an id was more likely mistyped."""
