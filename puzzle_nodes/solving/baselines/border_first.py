"""The method of Goldberg, Malon and Bern (2002): the border as a tour, then the surest pocket.

Pieces are fitted by their fiducial points, and scored by how far apart their edges then lie.
"""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.sides.descriptors import describe, is_straight, next_side, side_numbers
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points, fit_rigid, unit
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.observation import SIDE_POINTS
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.solving.baselines.fiducials import NEITHER, find_fiducials
from puzzle_nodes.solving.baselines.tour import cheapest_tour, cycles
from puzzle_nodes.solving.sides.board import Board
from puzzle_nodes.solving.sides.holes.placements import filling, find_holes

_SAMPLED = np.arange(2, SIDE_POINTS - 1, 3)
_SHORTLIST = 400
_MISFIT = 1.0
"""The squared distance that stands for a tab against a tab, in piece sizes."""

_AT_ONCE = 8
"""One pocket in this many is filled between two optimisations of the poses."""


def border_first(pieces: Sequence[Piece], sides: Points, progress: Progress) -> Board:
    """Return the board that this method makes. Nothing on it has been pruned."""
    size, board = typical_size(pieces), Board(len(pieces))
    kinds, points = np.full(len(sides), NEITHER), np.zeros(len(sides), complex)
    for number, piece in enumerate(pieces):
        own = slice(4 * number, 4 * number + 4)
        if piece.sides is not None:
            kinds[own], points[own] = find_fiducials(piece.outline / size, sides[own])
    straight = is_straight(describe(sides))
    _lay_border(board, sides, straight, kinds, points)
    while True:
        progress("Joining pieces", int((~board.free()).sum()), len(pieces))
        walls, free = find_holes(board, straight), np.flatnonzero(board.free())
        if not len(walls) or not len(free):
            return board
        rotation, position = (np.repeat(each, 4) for each in board.poses(sides, steps=2))
        laid = sides * rotation[:, None] + position[:, None], points * rotation + position
        turned = side_numbers(free)
        bids = [_best(pocket, turned, laid, (sides, points), kinds) for pocket in walls]
        first, misfit, ratio = map(np.array, zip(*bids, strict=True))
        # A piece is for the pocket that it fits best, and the clearest pockets go first.
        order = np.argsort(misfit)[: (misfit < _MISFIT / 10).sum()]
        order = order[np.unique(first[order] // 4, return_index=True)[1]]
        chosen = order[np.argsort(-ratio[order])][: 1 + len(walls) // _AT_ONCE]
        before = len(board.clusters)
        for n in chosen:
            if merge := filling(board, walls[n], *divmod(int(first[n]), 4)):
                board.apply(merge)
        if len(board.clusters) == before:
            return board


def _lay_border(board: Board, sides: Points, straight: Flags, kinds: Ints, points: Points) -> None:
    numbers = np.arange(len(sides))
    first, last = (straight & ~straight[next_side(numbers, turn)] for turn in (-1, 1))
    once = np.repeat(first.reshape(-1, 4).sum(axis=1) == 1, 4)
    first, last = numbers[first & once], numbers[last & once]
    if len(first) < 4:
        return
    leaving, arriving = next_side(last), next_side(first, -1)

    def levelled(own: Ints, edges: Ints) -> tuple[Points, Floats]:
        """Return sides and their fiducials' heights, with the border on the x axis."""
        turn = unit(sides[edges] @ np.linspace(-1, 1, SIDE_POINTS)).conj()
        point = (points[own] - sides[edges].mean(axis=1)) * turn
        curve = (sides[own] - sides[edges].mean(axis=1)[:, None]) * turn[:, None]
        return curve - point.real[:, None], point.imag

    (out, out_height), (back, back_height) = levelled(leaving, last), levelled(arriving, first)
    costs = np.array([_apart(curve[None, None], back[:, None, ::-1]) for curve in out])
    costs += (out_height[:, None] - back_height) ** 2
    costs += _MISFIT * (kinds[leaving, None] != -kinds[arriving])

    def closes(after: Ints) -> bool:
        """A rectangle has four corners, and opposite sides of one length."""
        corners = np.flatnonzero((first != last)[cycles(after)[0]])
        lengths = np.diff(corners, append=corners[:1] + len(after))
        return len(corners) != 4 or bool((lengths[:2] == lengths[2:]).all())

    after = cheapest_tour(np.sqrt(costs), closes)
    stops = np.argsort(costs[np.arange(len(after)), after])
    board.join(np.stack([leaving[stops], arriving[after[stops]]], axis=1))


def _best(
    walls: Ints, turned: Ints, laid: tuple[Points, Points], own: tuple[Points, Points], kinds: Ints
) -> tuple[int, float, float]:
    """Return a pocket's best piece by its first side, its misfit, and the second's over that."""
    directions = np.flatnonzero(walls >= 0)
    walls, facing = walls[directions], next_side(turned[:, None], directions)
    fixed, moving = laid[1][walls], own[1][facing]
    rotation, shift = (each[:, None] for each in fit_rigid(moving, fixed))
    misses = (np.abs(moving * rotation + shift - fixed) ** 2).mean(axis=1)
    misses += _MISFIT * (kinds[facing] != -kinds[walls]).any(axis=1)
    best = np.argsort(misses)[:_SHORTLIST]
    curves = own[0][facing[best]] * rotation[best, None] + shift[best, None]
    misfits = misses[best] + _apart(laid[0][walls][None], curves[..., ::-1])
    one, two = np.argsort(misfits)[:2]
    return turned[best[one]], misfits[one], misfits[two] / misfits[one]


def _apart(fixed: Points, curves: Points) -> Floats:
    """Return the variance of the gap between (n, sides, 64) curves that run the same way."""
    tangent = unit(fixed[..., _SAMPLED + 1] - fixed[..., _SAMPLED - 1])
    gap = ((curves[..., _SAMPLED] - fixed[..., _SAMPLED]) * tangent.conj()).imag
    return np.asarray(gap.var(axis=(1, 2)) + 1e-9)
