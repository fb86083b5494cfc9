"""The evidence of a seam's lying just where a piece's other seams put it.

A true seam is off by a Gaussian error. The likelihood ratio needs that Gaussian's mean over
strangers, which is measured: two pieces that have two windows alike seldom have them as far apart
and at the same angle, unless the die is regular.
"""

import math

import numpy as np

from puzzle_nodes.matching.neighbourhood import ranges
from puzzle_nodes.matching.windows.keypoints import WINDOW_POINTS, Keypoints
from puzzle_nodes.model.plane.geometry import Floats, Ints

DRIFT = 0.015
"""How far a true seam is from closing because of the poses, or the picture's distortion."""

_ROUGHLY = 0.15
"""A stranger whose window is farther off than this has it on another side."""

_QUERIES, _KEYS, _ALIKE = 300, 3000, 4
"""So many pairs of windows are each compared with the few most alike of so many others."""

USUAL, _USUAL_COUNT = 1.5, 40
"""A few pieces say little, so the mean begins with so many strangers that give this LLR."""


def alignment_llr(keypoints: Keypoints, keys: Ints) -> float:
    """Return the LLR of a perfect alignment, judging by the pieces that have these keypoints."""
    pairs = _pairs(keypoints, keys[keypoints.strong[keys]])
    pairs = np.random.default_rng(0).permutation(pairs)[:_KEYS]
    unlike, moves = _compared(keypoints, pairs[:_QUERIES], pairs)
    piece = keypoints.piece[pairs[:, 0]]
    unlike[(piece[:_QUERIES, None] == piece) | (moves > 2 * _ROUGHLY**2)] = np.inf
    best = np.argsort(unlike, axis=1)[:, :_ALIKE]
    moves = np.take_along_axis(moves, best, 1)[np.isfinite(np.take_along_axis(unlike, best, 1))]
    total = np.exp(-moves / DRIFT**2 / 2).sum() + _USUAL_COUNT * math.exp(-USUAL)
    return -math.log(total / (len(moves) + _USUAL_COUNT))


def _pairs(keypoints: Keypoints, keys: Ints) -> Ints:
    """Return the (n, 2) keypoints that lie on one piece, but not on one tab."""
    piece, centres = keypoints.piece[keys], keypoints.windows[keys].mean(axis=1)
    first, end = np.searchsorted(piece, [piece, piece + 1])
    other, own = ranges(first, end - first)
    apart = np.abs(centres[own] - centres[other]) > keypoints.length / 2
    return np.asarray(keys[np.column_stack([own, other])[apart]])


def _compared(keypoints: Keypoints, queries: Ints, keys: Ints) -> tuple[Floats, Floats]:
    """Return the mean squares left by fitting each window, and those added by fitting both at once.

    Each is an orthogonal Procrustes problem, so all follow from the products of the windows.
    """
    centres = keypoints.windows.mean(axis=1)
    shapes = (keypoints.windows - centres[:, None]) / math.sqrt(WINDOW_POINTS)
    one, other = (shapes[queries[:, n]] @ shapes[keys[:, n]].conj().T for n in (0, 1))
    spans, key_spans = (np.diff(centres[each]) / math.sqrt(2) for each in (queries, keys))
    squares, apart = (np.abs(shapes) ** 2).sum(axis=1), np.abs(one) + np.abs(other)
    unlike = squares[queries].sum(axis=1)[:, None] + squares[keys].sum(axis=1) - 2 * apart
    together = np.abs(one + other + spans * key_spans.conj().T)
    return unlike, np.abs(spans) ** 2 + np.abs(key_spans.T) ** 2 + 2 * (apart - together)
