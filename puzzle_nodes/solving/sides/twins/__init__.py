"""Puzzles that one die cut several times."""
