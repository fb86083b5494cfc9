"""Whether the largest cluster on a board could lie in a grid of a given size."""

import numpy as np

from puzzle_nodes.matching.sides.descriptors import side_numbers
from puzzle_nodes.model.plane.geometry import Flags
from puzzle_nodes.solving.sides.board import Board


def against_grid(board: Board, straight: Flags, rows: int, cols: int) -> str:
    """Return what speaks against that size, or nothing."""
    if board.grid and board.grid != (min(rows, cols), max(rows, cols)):
        return "an earlier hint gives another grid"
    sides = side_numbers(np.flatnonzero(board.in_largest()))
    direction, span, closed = board.facing(sides)[0], [], []
    for axis, places in enumerate((board.cell[sides // 4].real, board.cell[sides // 4].imag)):
        span.append(int(np.ptp(places)) + 1)
        ends = ((axis, places.max()), (axis + 2, places.min()))
        edges = [straight[sides[(direction == d) & (places == p)]] for d, p in ends]
        closed.append(all(edge.all() and len(edge) > 1 for edge in edges))
    if any(
        all(s == n if c else s <= n for s, n, c in zip(span, grid, closed, strict=True))
        for grid in ((rows, cols), (cols, rows))
    ):
        return ""
    border = ", from border to border" if any(closed) else ""
    return f"a cluster surely spans {min(span)} by {max(span)}{border}"
