"""Share out the last printed pieces among the last holes, all at once.

In a plain stretch of a picture, no piece may be sure of any hole. But if the pieces just fill the
rectangle, one is in its place once every other way of sharing them out is far worse.
"""

import numpy as np

from puzzle_nodes.matching.descriptors import next_side, side_numbers
from puzzle_nodes.solving.growth import Growth
from puzzle_nodes.solving.odds import SURE
from puzzle_nodes.solving.pockets import find_pockets, place, weigh

_MOST_LOOSE = 200
_MARGIN = 4.5
"""The logarithm of the odds against the next best way."""

AT_HOME = 2.0
"""With less evidence than this, a piece may be a stranger in the place of a lost one."""


def share_out(growth: Growth) -> int:
    """Return how many pieces were placed."""
    board, evidence = growth.board, growth.evidence
    main = board.in_largest()
    cells, loose = board.cell[main], np.flatnonzero(~main)
    whole = (np.ptp(cells.real) + 1) * (np.ptp(cells.imag) + 1) == len(main)
    if not evidence.colour or not whole or not 0 < len(loose) <= min(_MOST_LOOSE, len(main) / 3):
        return 0
    from scipy.optimize import linear_sum_assignment  # it takes a while to load

    walls = find_pockets(board, evidence.straight)
    walls = walls[main[walls.max(axis=1) // 4]][: len(loose)]
    turned = np.tile(side_numbers(loose), (len(walls), 1))
    ways = weigh(board, evidence, walls, turned).reshape(len(walls), len(loose), 4)
    worths = ways.max(axis=2)
    holes, pieces = linear_sum_assignment(worths, maximize=True)
    best, filled = worths[holes, pieces].sum(), 0
    for hole, piece in zip(holes, pieces, strict=True):
        # The same piece, turned another way, is a rival too.
        rivals = worths.copy()
        rivals[hole, piece] = np.sort(ways[hole, piece])[-2]
        margin = best - rivals[linear_sum_assignment(rivals, maximize=True)].sum()
        own = next_side(np.array(4 * loose[piece] + ways[hole, piece].argmax()), np.arange(4))
        if margin > _MARGIN and worths[hole, piece] > AT_HOME:
            board.loosen(loose[[piece]])
            if place(board, walls[hole], int(own[0])):
                own, facing = own[walls[hole] >= 0], walls[hole][walls[hole] >= 0]
                evidence.grant(own, facing, np.maximum(evidence.of(own, facing), SURE))
                filled += 1
    return filled
