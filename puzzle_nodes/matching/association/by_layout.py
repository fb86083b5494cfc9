"""Link the blank pieces that were moved and then photographed again.

Nothing tells them from twins until the puzzle is solved. If it is whole without them, they are not.
"""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.association.grouping import merged
from puzzle_nodes.matching.sides.descriptors import describe, is_tabbed, sides_of
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece, Track

_BORDER_SEEN = 0.95


def by_layout(pieces: Sequence[Piece], layout: Layout) -> list[Track]:
    """Return the pieces' tracks, with each twin that a whole puzzle has no room for merged in."""
    main = {number for number, cell in layout.cells.items() if not cell.island}
    place, links = {piece.id: number for number, piece in enumerate(pieces)}, []
    if main and layout.twins and len(main) < len(pieces):
        rows, cols = layout.grids()[0]
        flats = np.sum(~is_tabbed(describe(sides_of([pieces[place[n]] for n in main]))))
        whole = len(main) == rows * cols and flats >= _BORDER_SEEN * 2 * (rows + cols)
        for group in layout.twins * int(whole):
            for spare in (place[n] for n in group if n not in main):
                seen, laid = pieces[spare].seen, (place[n] for n in group if n in main)
                # On a robot's table, two places are two pieces.
                others = [n for n in laid if pieces[n].seen.image != seen.image]
                links += [(spare, n) for n in others[: seen.position_mm is None]]
    ranks = np.array([piece.id not in main for piece in pieces], int)
    return merged([p.observations for p in pieces], np.array(links, int).reshape(-1, 2), ranks)
