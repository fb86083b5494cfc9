"""Fill pockets: empty cells with neighbours on two sides or more."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.descriptors import next_side, side_numbers
from puzzle_nodes.matching.evidence import Evidence
from puzzle_nodes.matching.index import Candidates
from puzzle_nodes.matching.nearest import smallest
from puzzle_nodes.matching.twins import Twins
from puzzle_nodes.model.geometry import Flags, Floats, Ints
from puzzle_nodes.solving.board import Board, place_keys
from puzzle_nodes.solving.odds import LEAD, SURE, choice

_SHORTLIST = 4
_NO_BID = -1e3
_BLOCK_COSTS = 250_000

_MOST_TRIALS = 1_000_000
"""With more pairs of pocket and piece than this, only the index's candidates are tried."""


@dataclass(frozen=True, eq=False)
class Bids:
    """The shortlisted pieces for each pocket, best first."""

    walls: Ints
    """(n, 4) the side that faces the pocket from each direction, or -1."""
    turned: Ints
    """(n, k) the bidding piece's side that would face direction 0."""
    scores: Floats
    """(n, k) logarithms, so that a difference is a ratio of best to second best."""

    @staticmethod
    def ranked(walls: Ints, turned: Ints, scores: Floats) -> "Bids":
        order = np.argsort(-scores, axis=1)
        return Bids(
            walls, np.take_along_axis(turned, order, 1), np.take_along_axis(scores, order, 1)
        )


def find_pockets(board: Board, straight: Flags) -> Ints:
    """Return the (n, 4) sides that face each pocket from each direction, -1 where it is open."""
    sides = np.flatnonzero((board.mate < 0) & np.repeat(~board.free(), 4))
    direction, cell = board.facing(sides)
    distinct, pocket = np.unique(place_keys(board.island[sides // 4], cell), return_inverse=True)
    walls = np.full((len(distinct), 4), -1)
    walls[pocket, (direction + 2) % 4] = sides
    shaped = (walls >= 0) & ~straight[walls]
    return walls[((walls >= 0).sum(axis=1) > 1) & shaped.any(axis=1)]


def weigh(board: Board, evidence: Evidence, walls: Ints, turned: Ints) -> Floats:
    """Return the evidence for (n, k) pieces in n pockets, by the side that faces direction 0."""
    facing, own = np.broadcast_arrays(walls[:, None], next_side(turned[..., None], np.arange(4)))
    worth = np.zeros(facing.shape)
    worth[facing >= 0] = evidence.of(facing[facing >= 0], own[facing >= 0])
    # The piece closes a corner where two walls follow each other and a third piece joins them.
    after = np.roll(facing, -1, axis=-1)
    diagonal = board.mate[next_side(after)]
    before = board.mate[next_side(diagonal)]
    closed = (after >= 0) & (diagonal >= 0) & (before >= 0) & (next_side(before) == facing)
    worth[closed] += evidence.of_corners(np.stack([own, after, diagonal, before], axis=-1)[closed])
    return np.asarray(worth.sum(axis=-1))


def bid(board: Board, evidence: Evidence, walls: Ints, pieces: Ints) -> Bids:
    """Try every piece in every pocket, all four ways round."""
    sides = side_numbers(pieces)
    blocks = log_costs(evidence, walls, pieces)
    turned = np.concatenate([sides[smallest(totals, _SHORTLIST)] for totals in blocks])
    return Bids.ranked(walls, turned, weigh(board, evidence, walls, turned))


def log_costs(evidence: Evidence, walls: Ints, pieces: Ints) -> Iterator[Floats]:
    """Yield, for some pockets at a time, the summed log cost of each turn of each piece."""
    sides = side_numbers(pieces)
    rows = max(1, _BLOCK_COSTS // len(sides))
    for start in range(0, len(walls), rows):
        block = walls[start : start + rows]
        totals = np.zeros((len(block), len(sides)), np.float32)
        for direction in range(4):
            walled = np.flatnonzero(block[:, direction] >= 0)
            # Logarithms, so that one ruined side does not hide a piece whose others fit.
            logs = evidence.log_costs(block[walled, direction], sides)
            logs = np.roll(logs.reshape(len(walled), len(pieces), 4), -direction, axis=2)
            totals[walled] += logs.reshape(len(walled), len(sides))
        yield totals


def bid_on_offers(board: Board, evidence: Evidence, walls: Ints, offers: Candidates) -> Bids:
    """Try in each pocket the free pieces that its walls have as candidates."""
    row = np.full(len(board.mate) + 1, -1)
    row[offers.sides] = np.arange(len(offers.sides))
    mates = np.where(row[walls, None] >= 0, offers.mates[row[walls]], -1)
    turned = next_side(mates, -np.arange(4)[:, None])
    turned = np.sort(
        np.where((mates >= 0) & board.free()[mates // 4], turned, -1).reshape(len(walls), -1)
    )
    pocket, column = np.nonzero((turned >= 0) & (np.diff(turned, prepend=-1) != 0))
    scores = np.full(turned.shape, _NO_BID)
    scores[pocket, column] = weigh(board, evidence, walls[pocket], turned[pocket, column, None])[
        :, 0
    ]
    return Bids.ranked(walls, turned, scores)


def fill_pockets(
    board: Board, evidence: Evidence, offers: Candidates, twins: Twins, odds: float
) -> int:
    """Fill the pockets whose best piece is far ahead of the second. Return how many."""
    walls, pieces = find_pockets(board, evidence.straight), np.flatnonzero(board.free())
    if not len(walls) or not len(pieces):
        return 0
    if len(walls) * len(pieces) <= _MOST_TRIALS:
        bids = bid(board, evidence, walls, pieces)
    else:
        bids = bid_on_offers(board, evidence, walls, offers)
    price = choice(board, evidence)
    # A twin is no rival. Nor, where the walls have twins, is any piece that surely fits.
    copied = np.asarray((twins.twinned[walls // 4] | (walls < 0)).all(axis=1) & twins.repeated)
    either = np.diff(twins.group[bids.turned[:, :2] // 4])[:, 0] == 0
    either &= bids.turned[:, 0] // 4 != bids.turned[:, 1] // 4
    either |= copied & (bids.scores[:, 1] > price + SURE)
    chosen = winners(board, bids, bids.scores[:, 0] > price + odds, either, copied)
    return sum(place(board, walls[pocket], int(bids.turned[pocket, 0])) for pocket in chosen)


def winners(
    board: Board,
    bids: Bids,
    good: Flags,
    any_piece: Flags | bool = False,
    any_pocket: Flags | bool = False,
    lead: float = LEAD,
) -> Ints:
    """Return the `good` pockets in which a piece has this lead, the clearest first.

    It must lead the other pieces there, unless `any_piece` will do. The pocket must lead the
    others that want it, unless `any_pocket` will do.
    """
    best, ahead = bids.scores[:, 0], bids.scores[:, 0] - bids.scores[:, 1]
    island = board.island[bids.walls.max(axis=1) // 4]
    contested = _contested(bids.turned[:, 0] // 4, island, best, lead)
    sure = np.flatnonzero(good & ((ahead > lead) | any_piece) & (~contested | any_pocket))
    return sure[np.argsort(-ahead[sure], kind="stable")]


def place(board: Board, walls: Ints, turned: int) -> bool:
    """Put a piece in a pocket, unless either has changed since they were weighed."""
    if len(board.islands[int(board.island[turned // 4])]) > 1:
        return False
    direction = int(walls.argmax())
    merge = board.plan(int(walls[direction]), int(next_side(np.array(turned), direction)))
    if merge is None or len(merge.seam) != (walls >= 0).sum():
        return False
    board.apply(merge)
    return True


def _contested(piece: Ints, island: Ints, scores: Floats, lead: float) -> Flags:
    """Return which pockets lack a clear lead over another that wants the same piece.

    Pockets of two islands are no rivals, for they may be one cell seen from both sides.
    """
    order = np.lexsort((-scores, island, piece))
    same = (np.diff(piece[order]) == 0) & (np.diff(island[order]) == 0)
    contested = np.zeros(len(piece), bool)
    contested[order[1:][same]] = True
    contested[order[:-1][same & (np.diff(scores[order]) > -lead)]] = True
    return contested
