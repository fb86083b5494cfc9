"""Solve observations that are known to be of different pieces, as a known answer lists them."""

from collections.abc import Sequence
from typing import Any

from puzzle_nodes import api
from puzzle_nodes.model.puzzle.piece import as_pieces


def solve(observations: Sequence[api.Observation], *more: Any, **options: Any) -> api.Layout:
    """Each one's id is its place in the list."""
    return api.solve(as_pieces(observations), *more, **options)
