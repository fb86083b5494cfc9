"""Find a piece's corners from its neighbours.

A piece with a wrong corner has two ruined sides. Each wall is slid along its whole outline,
which needs no corners, and the ends of the walls show where they are.
"""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.sides.evidence.total import Evidence
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, fit_rigid
from puzzle_nodes.model.puzzle.observation import SIDE_POINTS, cut_sides
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.solving.sides.board import Board
from puzzle_nodes.solving.sides.holes.placements import Placement, hole_llr, mates_or_own

_WINDOW = np.linspace(-0.6, 0.6, 24)
"""The middle stretch of a wall that is slid along an outline, in piece sizes. It spans a tab."""

_SAME_CORNER = 0.03
"""Two estimates this close, in piece sizes, are of one corner."""

_SHORTLIST = 3


def recut(
    board: Board, evidence: Evidence, pieces: Sequence[Piece], walls: Ints, loose: Ints
) -> list[Placement]:
    """Return, for each hole, the few pieces that follow its walls best, cut at its corners."""
    shaped, size = (walls >= 0) & ~evidence.straight[walls], typical_size(pieces)
    templates, logs = _templates(evidence.sides[walls[shaped]]), np.zeros(walls.shape)
    misfit, windows = np.zeros((len(walls), len(loose))), {}
    for column, piece in enumerate(loose.tolist()):
        windows[piece] = _windows(pieces[piece].outline / size)
        logs[shaped] = np.log(_slide(templates, windows[piece]).min(axis=1))
        misfit[:, column] = logs.sum(axis=1)
    cuts = []
    for hole, shortlist in enumerate(loose[np.argsort(misfit)[:, :_SHORTLIST]].tolist()):
        for piece in shortlist:
            outline = pieces[piece].outline / size
            corners = _corners(evidence, walls[hole], piece, outline, windows[piece])
            if (sides := cut_sides(outline, corners)) is not None:
                cuts.append((hole, piece, sides))
    if not cuts:
        return []
    holes, numbers, shapes = map(np.array, zip(*cuts, strict=True))
    extra = len(pieces) + np.arange(len(cuts))
    trial = evidence.recut(extra, shapes, mates_or_own(walls[holes], numbers), numbers)
    llrs = hole_llr(board, trial, walls[holes], 4 * extra).tolist()
    return [Placement(h, n, llr, sides=s) for (h, n, s), llr in zip(cuts, llrs, strict=True)]


def _corners(
    evidence: Evidence, walls: Ints, piece: int, outline: Points, windows: Points
) -> Points:
    """Return a piece's corners, in the order of the walls."""
    shaped = np.flatnonzero((walls >= 0) & ~evidence.straight[walls])
    sides, old = evidence.sides[walls[shaped]], evidence.sides[4 * piece : 4 * piece + 4, 0]
    ends, total = np.stack([shaped, (shaped + 1) % 4], axis=1), np.zeros(4, complex)
    np.add.at(total, ends, _ends_on(windows, sides, shaped))
    votes = np.bincount(ends.ravel(), minlength=4)
    corners = total / np.maximum(votes, 1)
    # One that no wall reaches completes a parallelogram, or else lies across the centroid.
    beside = np.roll(corners, 1) + np.roll(corners, -1) if np.count_nonzero(votes) == 3 else 0
    guesses = beside - np.roll(corners, 2)
    corners = np.where(votes, corners, outline[np.abs(outline - guesses[:, None]).argmin(axis=1)])
    # A corner that vision found is the more exact, unless the walls speak against it.
    nearest = old[np.abs(old - corners[:, None]).argmin(axis=1)]
    agreed = (np.abs(nearest - corners) < _SAME_CORNER) | (votes == 0)
    return np.where(agreed & old.any(), nearest, corners)


def _templates(walls: Points) -> Points:
    """Return the middle stretch of each wall, as its mate would run along it."""
    lengths = np.abs(np.diff(walls)).sum(axis=1, keepdims=True)
    places = (0.5 - _WINDOW / lengths).clip(0, 1) * (SIDE_POINTS - 1)
    places += SIDE_POINTS * np.arange(len(walls))[:, None]
    return np.interp(places, np.arange(walls.size), walls.ravel())


def _windows(outline: Points) -> Points:
    """Return a stretch like a template around every point of an outline."""
    places, step = np.arange(len(outline)), np.abs(np.diff(outline)).mean()
    windows = np.interp(places[:, None] + _WINDOW / step, places, outline, period=len(outline))
    return windows.astype(np.complex64)


def _slide(templates: Points, windows: Points) -> Floats:
    """Return the squared error left by the Procrustes fit of each template to each window."""
    templates = (templates - templates.mean(axis=1, keepdims=True)).astype(np.complex64)
    windows = windows - windows.mean(axis=1, keepdims=True)
    squares = (np.abs(templates) ** 2).sum(axis=1)[:, None] + (np.abs(windows) ** 2).sum(axis=1)
    return np.asarray(np.maximum(squares - 2 * np.abs(templates.conj() @ windows.T), 1e-9))


def _ends_on(windows: Points, walls: Points, directions: Ints) -> Points:
    """Return the (n, 2) ends of walls that are laid along a piece, each on its best window.

    Two tabs of one piece can be much alike. So each wall may search only its own quarter, and the
    quarters are turned to where the walls both fit and meet.
    """
    templates, count = _templates(walls), len(windows)
    starts = np.arange(0, count, count // 32)
    reach = np.arange(-count // 8, count // 8)
    searched = (starts[:, None, None] + directions[:, None] * count // 4 + reach) % count
    found = _slide(templates, windows)[np.arange(len(walls))[:, None], searched]
    best = np.take_along_axis(searched, found.argmin(axis=2)[..., None], 2)[..., 0]
    rotation, shift = fit_rigid(templates, windows[best])
    ends = walls[:, [-1, 0]] * rotation[..., None] + shift[..., None]
    one, following = np.nonzero((directions[:, None] + 1) % 4 == directions)
    gaps = np.abs(ends[:, one, 1] - ends[:, following, 0])
    costs = np.log(found.min(axis=2)).sum(axis=1) + np.log(gaps**2 + _SAME_CORNER**2).sum(axis=1)
    return np.asarray(ends[costs.argmin()])
