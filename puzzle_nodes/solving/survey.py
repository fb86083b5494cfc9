"""Tell which pieces the index of windows has to serve, by a short trial of it on the open ones.

It is slow, and in a grid it would only guess again at joints that the sides have not borne out.
"""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from puzzle_nodes.matching.windows.corners import corners_meet, corners_of
from puzzle_nodes.model.plane.geometry import Flags
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.puzzle.piece import Piece, are_several, look_like_a_grid
from puzzle_nodes.solving.search.growth import Growth
from puzzle_nodes.solving.search.pruning import prune
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.sides.board import Board, closed_corners
from puzzle_nodes.solving.sides.self_training import Trainer
from puzzle_nodes.solving.windows.proposer import WindowProposer

_FEWEST, _MANY = 3, 0.2
"""It takes this many seams whose corners miss, and this share. Damage accounts for fewer."""

_BY_CHANCE = 2.0
"""Noisy strangers cluster too, with up to this many seams times the logarithm of their number."""

_LOOKS, _ROUNDS, _MOST_PIECES = 8, 10, 3000
"""The trial is looked at so many times, so many rounds apart. It has so many pieces at the most."""

_SCATTERED, _STRIP = 0.3, 2.0
"""A scattered grid has this share of its other pieces in lesser clusters with loops. Their rims
are less than this many times as long one way."""


def beyond_sides(reconstruction: Reconstruction, pieces: Sequence[Piece]) -> Flags:
    """Return the pieces that may join anywhere but along whole sides."""
    if reconstruction.parts == 1:
        return np.zeros(len(pieces), bool)
    return np.array(are_several(pieces)) | _of_another_cut(reconstruction, pieces)


def _of_another_cut(reconstruction: Reconstruction, pieces: Sequence[Piece]) -> bool:
    board, loose = reconstruction.board, np.array([not piece.is_group for piece in pieces])
    rest = ~board.in_largest() & loose
    if 2 * sum(piece.sides is not None for piece in pieces) < loose.sum():
        return True
    if rest.sum() < 2 or _scattered_grid(reconstruction):
        return False
    unmated = ((board.mate < 0) & ~reconstruction.evidence.straight).reshape(-1, 4).any(axis=1)
    some = np.append(np.flatnonzero(rest), np.flatnonzero(unmated & ~rest))[:_MOST_PIECES]
    return len(some) >= _FEWEST and _corners_miss([pieces[n] for n in some], int(rest.sum()))


def _scattered_grid(reconstruction: Reconstruction) -> bool:
    """Return whether many of the lesser clusters have loops, and are not strips.

    Offset rows that happen to line up close loops too, but their rims run mostly one way.
    """
    board = reconstruction.board
    looped = np.isin(
        board.cluster, board.cluster[closed_corners(board.mate, board.joints().ravel()) // 4]
    )
    sides = np.flatnonzero(looped.repeat(4) & (board.mate < 0) & ~reconstruction.evidence.straight)
    _, cluster = np.unique(board.cluster[sides // 4], return_inverse=True)
    rims = np.bincount(2 * cluster + board.facing(sides)[0] % 2, minlength=2 * len(sides))
    ends, lengths = np.sort(rims.reshape(-1, 2), axis=1).sum(axis=0)
    return bool(looped[~board.in_largest()].mean() > _SCATTERED and lengths <= _STRIP * ends)


def _corners_miss(pieces: Sequence[Piece], seeds: int) -> bool:
    """Grow a few clusters from the first so many pieces, and look at their seams."""
    trial = Reconstruction(Board(len(pieces)), Trainer.of(pieces).untrained().evidence)
    windows = WindowProposer(trial, pieces, (), np.ones(len(pieces), bool), seeds)
    corners = corners_of(pieces)
    by_chance = _BY_CHANCE * math.log(len(pieces)) * look_like_a_grid(pieces)
    rounds = Growth(pieces, trial, [windows], no_progress).rounds(windows, 0.0)
    for _ in range(_LOOKS):
        if not list(islice(rounds, _ROUNDS)):
            break
        prune(trial)
        poses, (one, other) = trial.poses, trial.seam_ends.T
        missed = ~corners_meet(corners, poses[one].seen_from(poses[other]), other)
        seams = np.bincount(trial.cluster[one], minlength=1)
        if missed.sum() < _MANY * len(missed) and len(missed) > 2 * by_chance:
            return False
        if missed.sum() >= max(_FEWEST, _MANY * len(missed)) and seams.max() > by_chance:
            return True
    return False
