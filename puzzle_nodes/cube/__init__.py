"""Read a 2x2x2 cube from photos of its faces, and solve it."""

FACES = "ULFRBD"
"""A cube is its 24 stickers in this order, each face left to right and top to bottom.

It unfolds with L F R B in a row, U above F and D below F.
"""

SHOWN = "LFRBUD"
"""The order of the photos. The last two may be left out."""

COLOURS = "WOGRBY"
"""White, orange, green, red, blue and yellow."""

STANDARD = "WOGRBY"
"""A scheme is the colours of a solved cube, in the order of `FACES`."""
