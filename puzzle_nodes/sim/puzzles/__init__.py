"""Generators of jigsaws, frame puzzles and cubes, with their answers."""

GRID = "grid"
CUTS = (GRID, "offset", "random", "round")
"""The styles in which a jigsaw can be cut."""
