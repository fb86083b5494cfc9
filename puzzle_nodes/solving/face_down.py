"""Notice the pieces that lie face down: their mirror images fit where nothing else does."""

import numpy as np

from puzzle_nodes.model.geometry import Flags, mirrored
from puzzle_nodes.solving.growth import Growth
from puzzle_nodes.solving.odds import choice, sure_odds
from puzzle_nodes.solving.pockets import bid, find_pockets, place, winners

_SCRAP = 0.1
"""An island this small beside the largest may be a few face-down pieces that fit each other."""


def turn_over(growth: Growth) -> Flags:
    """Place the pieces that surely fit when mirrored, and return which they are."""
    turned = np.zeros(len(growth.board.island), bool)
    if not _turn_some(growth, turned):
        return turned
    # Each one walls new pockets, for pieces of either face.
    while True:
        growth.grow(sure_odds(growth.board))
        if not _turn_some(growth, turned):
            break
    growth.settle()
    return turned


def _turn_some(growth: Growth, turned: Flags) -> int:
    board = growth.board
    _, island, sizes = np.unique(board.island, return_inverse=True, return_counts=True)
    loose = (sizes[island] <= max(1, _SCRAP * sizes.max())) & ~turned
    walls = find_pockets(board, growth.evidence.straight)
    walls, pieces = walls[~loose[walls.max(axis=1) // 4]], np.flatnonzero(loose)
    if not len(walls) or not len(pieces):
        return 0
    flipped = mirrored(growth.sides.reshape(len(loose), 4, -1))[:, ::-1]
    trial = growth.evidence.copy()
    trial.reshape(pieces, flipped[pieces])
    bids = bid(board, trial, walls, pieces)
    sure = winners(board, bids, bids.scores[:, 0] > choice(board, trial) + sure_odds(board))
    chosen = bids.turned[sure, 0] // 4
    board.loosen(np.flatnonzero(np.isin(board.island, board.island[chosen])))
    count = 0
    for pocket, piece in zip(sure, chosen.tolist(), strict=True):
        if place(board, walls[pocket], int(bids.turned[pocket, 0])):
            growth.sides[4 * piece : 4 * piece + 4] = flipped[piece]
            growth.evidence.reshape(np.array([piece]), flipped[piece])
            turned[piece], count = True, count + 1
    return count
