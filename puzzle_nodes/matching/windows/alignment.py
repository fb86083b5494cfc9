"""The evidence of a seam's lying just where a piece's other seams put it.

A true seam is off by a Gaussian error. The likelihood ratio needs that Gaussian's mean over
strangers, which is measured: two pieces that have two windows alike seldom have them as far apart
and at the same angle, unless the die is regular. Where a few kinds of piece repeat, as in the rings
of a round puzzle, one that lines up at two windows does so at a third too, and that counts instead.
"""

import math

import numpy as np

from puzzle_nodes.matching.neighbourhood import ranges
from puzzle_nodes.matching.windows.keypoints import WINDOW_POINTS, Keypoints
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points

DRIFT = 0.015
"""How far a true seam is from closing because of the poses, or the picture's distortion."""

_ROUGHLY = 0.15
"""A stranger whose window is farther off than this has it on another side."""

_QUERIES, _KEYS, _ALIKE = 300, 3000, 4
"""So many pairs of windows are each compared with the few most alike of so many others."""

_NEGLIGIBLE = 0.01

USUAL, _PRIOR_COUNT = 1.5, 40
"""A few pieces say little, so the mean begins with so many strangers that give this LLR."""


def alignment_llr(keypoints: Keypoints, keys: Ints) -> float:
    """Return the LLR of a perfect alignment, judging by the pieces that have these keypoints."""
    every = _pairs(keypoints, keys[keypoints.strong[keys]])
    pairs = np.random.default_rng(0).permutation(every)[:_KEYS]
    unlike, moves = _compared(keypoints, pairs[:_QUERIES], pairs)
    piece = keypoints.piece[pairs[:, 0]]
    unlike[(piece[:_QUERIES, None] == piece) | (moves > 2 * _ROUGHLY**2)] = np.inf
    best = np.argsort(unlike, axis=1)[:, :_ALIKE]
    query, rank = np.nonzero(np.isfinite(np.take_along_axis(unlike, best, 1)))
    key = best[query, rank]
    fits = _closeness(moves[query, key])
    second = (fits.sum() + _PRIOR_COUNT * math.exp(-USUAL)) / (len(fits) + _PRIOR_COUNT)
    total, count = _PRIOR_COUNT * second, float(_PRIOR_COUNT)
    for n in np.flatnonzero(fits > _NEGLIGIBLE)[:_QUERIES]:
        thirds = _third_windows(keypoints, every, pairs[query[n]], pairs[key[n]])
        total, count = total + fits[n] * thirds.sum(), count + fits[n] * len(thirds)
    return -math.log(max(second, total / count))


def _closeness(moves: Floats) -> Floats:
    return np.exp(-moves / DRIFT**2 / 2)


def _third_windows(keypoints: Keypoints, every: Ints, pair: Ints, stranger: Ints) -> Floats:
    """Return how well a stranger that has a pair of a piece's windows lines up at the others."""
    own, theirs = (every[every[:, 0] == each[0]] for each in (pair, stranger))
    own = own[_apart(keypoints, own[:, 1], pair[1:])]
    moves = _compared(keypoints, own, theirs)[1].min(axis=1)
    return _closeness(moves[moves < 2 * _ROUGHLY**2])


def _apart(keypoints: Keypoints, one: Ints, other: Ints) -> Flags:
    """Return which of these keypoints of a piece do not lie on one tab."""
    centres = [keypoints.windows[each].mean(axis=1) for each in (one, other)]
    return np.asarray(np.abs(centres[0] - centres[1]) > keypoints.length / 2)


def _pairs(keypoints: Keypoints, keys: Ints) -> Ints:
    """Return the (n, 2) keypoints that lie on one piece, and apart."""
    piece = keypoints.piece[keys]
    first, end = np.searchsorted(piece, [piece, piece + 1])
    pairs = keys[np.column_stack(ranges(first, end - first)[::-1])]
    return np.asarray(pairs[_apart(keypoints, *pairs.T)])


def _compared(keypoints: Keypoints, queries: Ints, keys: Ints) -> tuple[Floats, Floats]:
    """Return the mean squares left by fitting each window, and those added by fitting both at once.

    Each is an orthogonal Procrustes problem, so all follow from the products of the windows.
    """
    (ours, spans), (theirs, key_spans) = (_centred(keypoints, each) for each in (queries, keys))
    one, other = (ours[:, n] @ theirs[:, n].conj().T for n in (0, 1))
    squares, key_squares = ((np.abs(each) ** 2).sum(axis=(1, 2)) for each in (ours, theirs))
    apart, together = np.abs(one) + np.abs(other), np.abs(one + other + spans * key_spans.conj().T)
    unlike = squares[:, None] + key_squares - 2 * apart
    return unlike, np.abs(spans) ** 2 + np.abs(key_spans.T) ** 2 + 2 * (apart - together)


def _centred(keypoints: Keypoints, pairs: Ints) -> tuple[Points, Points]:
    """Return both windows of each pair about their centres, and the step between those."""
    windows = keypoints.windows[pairs]
    centres = windows.mean(axis=2)
    shapes = (windows - centres[..., None]) / math.sqrt(WINDOW_POINTS)
    return shapes, np.diff(centres) / math.sqrt(2)
