"""Made-up puzzles, and a made-up robot to assemble them."""

MADE_UP = "made-up"
"""In place of a picture's file, it asks for a picture that the seed decides."""
