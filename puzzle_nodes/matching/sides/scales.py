"""Bring pictures that were taken from different distances to one scale.

The sizes of each picture's pieces tell it roughly. Sides that clearly fit each other, once their
own sizes are taken out, tell it to a fraction of a percent. Neither holds for pieces that are no
grid, so those are left as they are.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import median

import numpy as np
from scipy.sparse import csr_matrix, diags
from scipy.sparse.linalg import spsolve

from puzzle_nodes.matching.nearest import nearest
from puzzle_nodes.matching.sides.descriptors import bulge, describe, from_other_side, is_tabbed
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints
from puzzle_nodes.model.plane.robust import cauchy_weights
from puzzle_nodes.model.plane.tabs import tab_radii
from puzzle_nodes.model.puzzle.observation import Observation, of_a_grid

_PIECE_SPREAD, _SORTED_SPREAD = 0.06, 0.025
"""How much the pieces of one die differ in size, and sheets that a person has sorted by shape."""

_TABS_FOLLOW, _PIECES_FOR_TABS = 1 / 3, 40
"""A picture is at another scale only if its tabs differ too, by this share of what its pieces do.
They are measured on this many pieces."""

_LONG = 1.4
"""Two joined pieces are over this many times as long for their width as the usual piece."""

_FEW = 400
"""With more pieces than this, sides are compared only if the sizes hint at a difference."""

_SIDES_A_PICTURE = 120
_CLEAR = 0.6
"""A side's best mate counts if it costs under this share of the next."""

_MATE_SPREAD, _LEAST_CHANGE = 0.008, 0.008

_SIDES_TO_TELL, _FEWEST_MATES, _UNLIKE_MATES = 400, 4, 0.025
"""Among so many sides, at least so many mates must differ in size by this much."""

_IN_STEP = 0.7
"""No more than this share of that may be left once the pieces' own sizes are taken out."""


def to_one_scale(pieces: Sequence[Observation]) -> list[Observation]:
    """Return the pieces, with those of any picture that is surely off the usual scale resized."""
    sound = _single(pieces)
    names, picture, counts = np.unique(
        [p.plane for p in sound], return_inverse=True, return_counts=True
    )
    if len(names) < 2 or not _of_one_grid(pieces):
        return list(pieces)
    sides = np.array([piece.sides for piece in sound])
    diagonals = sides[:, 2:, 0] - sides[:, :2, 0]
    logs = np.log(np.abs((diagonals[:, 0].conj() * diagonals[:, 1]).imag)) / 2
    means = np.bincount(picture, logs) / counts
    means -= np.sort(means[picture])[len(sound) // 2]
    if np.median(counts) < 2:
        scaled = (sides / np.exp(logs)[:, None, None]).reshape(-1, sides.shape[2])
        offsets = _of_single_pieces(describe(scaled), logs.repeat(4), picture.repeat(4), means)
    else:
        offsets = _of_sheets(sound, picture, logs, means)
    scales = dict(zip(names.tolist(), np.exp(-offsets).tolist(), strict=True))
    return [piece.resized(scales.get(piece.plane, 1.0)) for piece in pieces]


def _single(pieces: Sequence[Observation]) -> list[Observation]:
    """Return those with four corners, but for the long ones, which may be two or three joined."""
    cornered = [piece for piece in pieces if piece.sides is not None]
    if not cornered:
        return []
    corners = np.array([piece.sides[:, 0] for piece in cornered if piece.sides is not None])
    lengths = np.abs(corners - np.roll(corners, 1, axis=1)).reshape(-1, 2, 2).sum(axis=1)
    ratios = lengths.max(axis=1) / lengths.min(axis=1)
    return list(compress(cornered, ratios < _LONG * np.median(ratios)))


def _of_sheets(pieces: Sequence[Observation], picture: Ints, logs: Floats, means: Floats) -> Floats:
    """Return the logarithm of each picture's scale. `logs` are those of the pieces' sizes."""
    counts = np.bincount(picture)
    spread = np.hypot(np.std(logs - means[picture]), 0.01)
    errors = np.hypot(_PIECE_SPREAD / np.sqrt(counts), _SORTED_SPREAD)
    offsets: Floats = np.where(np.abs(means) > 3 * errors, means, 0)
    if offsets.any():
        # The rings of a round puzzle differ in size, and a person may have sorted them.
        tabs = _by_tabs(pieces, picture, offsets)
        offsets = np.where(np.abs(tabs) < _TABS_FOLLOW * np.abs(offsets), 0, offsets)
    suspect = (np.abs(means) * np.sqrt(counts) > 4 * spread) | (len(pieces) <= _FEW)
    if not suspect.any():
        return offsets
    sides = np.array([piece.sides for piece in pieces]).reshape(4 * len(pieces), -1)
    scaled = sides / np.exp(np.median(logs) + offsets[picture]).repeat(4)[:, None]
    return offsets + _by_mates(describe(scaled), picture.repeat(4), errors, suspect)


def _of_one_grid(pieces: Sequence[Observation]) -> bool:
    """Return whether the loose pieces look like a grid's, whatever each picture's scale."""
    loose, sizes = [piece for piece in pieces if not piece.is_group], defaultdict(list)
    for piece in loose:
        sizes[piece.plane].append(piece.size)
    usual = {image: median(each) for image, each in sizes.items()}
    return of_a_grid([p.sides is not None for p in loose], [p.size / usual[p.plane] for p in loose])


def _by_tabs(pieces: Sequence[Observation], picture: Ints, offsets: Floats) -> Floats:
    """Return the logarithm of the scale of each picture that is off, by the size of its tabs."""

    def radius(numbers: Ints) -> float:
        some = [pieces[n] for n in numbers[:: 1 + len(numbers) // _PIECES_FOR_TABS]]
        tabs = np.concatenate([tab_radii(p.outline, p.size / 20, p.size / 3) for p in some])
        # The larger ones are the lobes between two blanks, which vary more.
        return float(np.log(np.percentile(tabs, 30))) if len(tabs) else np.nan

    usual, found = radius(np.flatnonzero(offsets[picture] == 0)), np.zeros(len(offsets))
    for number in np.flatnonzero(offsets):
        found[number] = radius(np.flatnonzero(picture == number)) - usual
    return found


def _by_mates(descriptors: Floats, picture: Ints, errors: Floats, suspect: Flags) -> Floats:
    """Return the logarithm of each picture's scale, or zero where that is not surely otherwise."""
    asked = np.random.default_rng(0).permutation(np.flatnonzero(suspect[picture]))
    mates = _Mates.clear(descriptors, picture, asked, _SIDES_A_PICTURE * int(suspect.sum()))
    offsets, precisions = mates.fitted(np.zeros(len(errors)), errors)
    offsets -= np.sort(offsets[picture])[len(picture) // 2]
    sure = np.abs(offsets) > np.maximum(_LEAST_CHANGE, 6 / np.sqrt(precisions))
    return np.where(sure & suspect, offsets, 0)


def _of_single_pieces(descriptors: Floats, logs: Floats, picture: Ints, means: Floats) -> Floats:
    """Return the logarithm of each picture's scale, where most pictures show one piece.

    A piece's size may be its own or its picture's. The pictures are taken to differ only if mates
    differ in size, and do so in step with their pieces.
    """
    every, count = np.random.default_rng(0).permutation(len(picture)), len(means)
    some = _Mates.clear(descriptors, picture, every, _SIDES_TO_TELL, logs)
    if len(some.ratios) < _FEWEST_MATES:
        return np.zeros(count)
    by_sizes = some.ratios + np.diff(means[some.pictures])[:, 0]
    seen, left = (1.48 * np.median(np.abs(x - np.median(x))) for x in (some.ratios, by_sizes))
    if seen < _UNLIKE_MATES or left > min(_PIECE_SPREAD, _IN_STEP * seen):
        return np.zeros(count)
    mates = _Mates.clear(descriptors, picture, every, len(every), logs)
    offsets, _ = mates.fitted(means, np.full(count, _PIECE_SPREAD))
    return offsets - np.median(offsets)


@dataclass(frozen=True, eq=False)
class _Mates:
    """Pairs of sides that clearly fit each other once their sizes are taken out."""

    pictures: Ints
    """(n, 2): that of the tab, and that of the blank."""
    ratios: Floats
    """The logarithm of the tab's size over the blank's."""

    @staticmethod
    def clear(
        descriptors: Floats, picture: Ints, asked: Ints, most: int, logs: Floats | float = 0
    ) -> "_Mates":
        """Seek mates for the first so many of the `asked` sides that have a tab or a blank.

        `logs` are those of the sizes by which the sides were divided.
        """
        is_shaped = is_tabbed(descriptors)
        tabbed, asked = np.flatnonzero(is_shaped), asked[is_shaped[asked]][:most]
        if len(tabbed) < 8 or not len(asked):
            return _Mates(np.zeros((0, 2), int), np.zeros(0))
        sizes = np.linalg.norm(descriptors, axis=1)
        shapes = descriptors / sizes[:, None]
        found, costs = nearest(from_other_side(shapes[asked]), shapes[tabbed], 2)
        best = tabbed[found[np.arange(len(asked)), costs.argmin(axis=1)]]
        pairs = np.stack([asked, best], axis=1)[costs.min(axis=1) < _CLEAR * costs.max(axis=1)]
        pairs = np.take_along_axis(pairs, np.argsort(-bulge(descriptors[pairs])), axis=1)
        pairs = np.unique(pairs, axis=0)
        tabs, blanks = (np.log(sizes) + logs)[pairs.T]
        return _Mates(picture[pairs], tabs - blanks)

    def fitted(self, priors: Floats, errors: Floats) -> tuple[Floats, Floats]:
        """Return the logarithm of each picture's scale, and its precision."""
        rows, count = np.arange(len(self.ratios)), len(priors)
        # The cut's width makes a blank larger than its tab, so that is fitted too.
        columns = np.column_stack([self.pictures, np.full(len(rows), count)]).ravel()
        entries = np.tile([1.0, -1.0, 1.0], len(rows)), (rows.repeat(3), columns)
        terms = csr_matrix(entries, (len(rows), count + 1))
        start, prior = np.append(priors, 0), diags(np.append(errors, 0.05) ** -2.0)
        offsets = start
        # Graduated non-convexity: the Geman-McClure loss narrows with each step.
        for scale in np.geomspace(0.04, _MATE_SPREAD, 8):
            weights = (cauchy_weights(self.ratios - terms @ offsets, scale) / scale) ** 2
            weighted = terms.T.multiply(weights).tocsr()
            normal = weighted @ terms + prior
            offsets = spsolve(normal.tocsc(), weighted @ self.ratios + prior @ start)
        return offsets[:-1], normal.diagonal()[:-1]
