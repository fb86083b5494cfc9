"""Solve by colour alone, for a puzzle whose cuts are all alike.

Each piece goes in the bin of its commonest colour, and is tested there by a cascade of cheap
comparisons. The bins are assembled first, and then joined. Of shape it uses only which sides are
tabs, blanks or straight.
"""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.sides.descriptors import bulge, describe, is_tabbed, next_side
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.colours import COLOUR_POINTS, are_printed
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.solving.sides.board import Board, Merge

BINS = ("black", "blue", "green", "cyan", "red", "magenta", "yellow", "white")
"""A colour's bin has a bit for each of blue, green and red that is over half."""

_END, _END_AGREE, _ALL_AGREE = 5, 3, 0.8
"""Three of the five samples at each end must agree, and then over 80% of all."""

_TOLERANCES = (8, 12, 18, 27, 40, 60, 90)
"""Grey levels within which two samples agree. The strictest is used up first."""

_ONWARD = 2
"""A colour is carried on towards the cut by its change between the two depths, over this."""

_TRIED = 4
"""The matches of each side whose whole seams are compared."""

_LEAD = 1.3
"""A joint is made if every rival of its two sides differs this many times as much."""


def bin_of(piece: Piece) -> int:
    """Return the place in `BINS` of the colour that has the largest share of a piece."""
    assert piece.colours is not None
    colours = piece.colours[:, :, -1].reshape(-1, 3)
    if piece.cutout:
        inside = piece.outline[::8] * np.sqrt(np.linspace(0.02, 0.6, 8))[:, None]
        colours = Patch.of(piece.cutout).colours_at(inside).reshape(-1, 3).astype(np.uint8)
    return int(np.bincount((colours >= 128) @ [1, 2, 4]).argmax())


def cascade(row: Ints, others: Ints, tolerance: int) -> tuple[Ints, Floats]:
    """Return which of (n, samples, 3) rows agree with a row, and how much those differ."""

    def agreeing(which: Ints, samples: slice) -> Flags:
        return np.abs(others[which, samples] - row[samples]).max(axis=2) <= tolerance

    left: Ints = np.arange(len(others))
    for samples in (slice(_END), slice(-_END, None)):
        left = left[agreeing(left, samples).sum(axis=1) >= _END_AGREE]
    left = left[agreeing(left, slice(None)).mean(axis=1) > _ALL_AGREE]
    return left, np.minimum(np.abs(others[left] - row), 2 * tolerance).mean(axis=(1, 2))


def colour_bins(pieces: Sequence[Piece], sides: Points, progress: Progress) -> Board:
    if not are_printed(pieces):
        raise BadInput("the method colour-bins needs printed pieces, and these are blank")
    rows, bins = np.zeros((len(sides), COLOUR_POINTS, 3), np.int16), np.full(len(pieces), -1)
    for number, piece in enumerate(pieces):
        if piece.colours is not None and piece.sides is not None:
            near, far = np.moveaxis(piece.colours.astype(np.int16), 2, 0)
            rows[4 * number : 4 * number + 4] = near + (near - far) // _ONWARD
            bins[number] = bin_of(piece)
    descriptors, board = describe(sides), Board(len(pieces))
    kinds = (np.sign(bulge(descriptors)) * is_tabbed(descriptors)).astype(int)
    for done, tolerance in enumerate(_TOLERANCES):
        for groups in (bins, np.minimum(bins, 0)):
            while _join(board, rows, kinds, *_matches(board, rows, kinds, groups, tolerance)):
                pass
        progress("Joining bins", done + 1, len(_TOLERANCES))
    return board


def _matches(
    board: Board, rows: Ints, kinds: Ints, groups: Ints, tolerance: int
) -> tuple[Ints, Floats]:
    """Test each piece's open sides against those that came to its group before it."""
    joints: list[Ints] = [np.zeros((0, 2), int)]
    costs: list[Floats] = [np.zeros(0)]
    for group in np.unique(groups[groups >= 0]):
        sides = np.flatnonzero((groups.repeat(4) == group) & (board.mate < 0) & (kinds != 0))
        facing = {kind: sides[kinds[sides] == -kind] for kind in (-1, 1)}
        waiting = {kind: rows[some, ::-1] for kind, some in facing.items()}
        for side in sides.tolist():
            earlier = facing[kinds[side]].searchsorted(side - side % 4)
            found, differences = cascade(rows[side], waiting[kinds[side]][:earlier], tolerance)
            joints.append(np.stack([np.full(len(found), side), facing[kinds[side]][found]], axis=1))
            costs.append(differences)
    return np.concatenate(joints), np.concatenate(costs)


def _join(board: Board, rows: Ints, kinds: Ints, joints: Ints, costs: Floats) -> int:
    """Make the joints whose whole seam has no near rival, the closest first. Return how many."""
    joints = joints[np.argsort(costs, kind="stable")]
    order = np.argsort(joints.ravel(), kind="stable")
    ranks, sides = np.empty(joints.size, int), joints.ravel()[order]
    ranks[order] = np.arange(joints.size) - sides.searchsorted(sides)
    joints = joints[ranks.reshape(-1, 2).min(axis=1) < _TRIED]
    costs = np.array([_seam_cost(board.plan(*joint), rows, kinds) for joint in joints.tolist()])
    order = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]
    joints, costs, made = joints[order], costs[order], 0
    later, second = np.ones(joints.size, bool), np.full(len(kinds), np.inf)
    later[np.unique(joints, return_index=True)[1]] = False
    np.minimum.at(second, joints.ravel()[later], costs.repeat(2)[later])
    clear = _LEAD * costs < second[joints].min(axis=1)
    for joint, cost in zip(joints[clear].tolist(), costs[clear], strict=True):
        merge = board.plan(*joint)
        if merge and _seam_cost(merge, rows, kinds) < _LEAD * cost:
            board.apply(merge)
            made += 1
    return made


def _seam_cost(merge: Merge | None, rows: Ints, kinds: Ints) -> float:
    """Return the mean difference along a seam, less for a long one, which is seldom chance."""
    if merge is None:
        return np.inf
    own, others = np.array(merge.seam).T
    flats = (kinds[next_side(a)] == 0 for a in (own, others))
    onward = (kinds[next_side(b, -1)] == 0 for b in (others, own))
    if (kinds[own] * kinds[others] >= 0).any() or not all(map(np.array_equal, flats, onward)):
        return np.inf
    differences = np.abs(rows[own] - rows[others, ::-1]).mean(axis=(1, 2)) + 1
    return float(np.exp(np.log(differences).mean()) / min(len(own), 4) ** 0.5)
