"""Bring pictures that were taken from different distances to one scale.

The sizes of each picture's pieces tell it roughly. Sides that clearly fit each other, once their
own sizes are taken out, tell it to a fraction of a percent. Neither holds for pieces that are no
grid, so those are left as they are.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

import numpy as np

from puzzle_nodes.matching.grid.descriptors import bulge, describe, from_other_side, is_tabbed
from puzzle_nodes.matching.nearest import nearest
from puzzle_nodes.model.geometry import Flags, Floats, Ints
from puzzle_nodes.model.observation import Observation, of_a_grid
from puzzle_nodes.model.robust import cauchy_weights
from puzzle_nodes.model.tabs import tab_radii

_PIECE_SPREAD, _SORTED_SPREAD = 0.06, 0.025
"""How much the pieces of one die differ in size, and sheets that a person has sorted by shape."""

_TABS_FOLLOW, _PIECES_FOR_TABS = 1 / 3, 40
"""A picture is at another scale only if its tabs differ too, by this share of what its pieces do.
They are measured on this many pieces."""

_FEW = 400
"""With more pieces than this, sides are compared only if the sizes hint at a difference."""

_SIDES_A_PICTURE = 120
_CLEAR = 0.6
"""A side's best mate counts if it costs under this share of the next."""

_MATE_SPREAD, _LEAST_CHANGE = 0.008, 0.008


def to_one_scale(pieces: Sequence[Observation]) -> list[Observation]:
    """Return the pieces, with those of any picture that is surely off the usual scale resized."""
    sound = [piece for piece in pieces if piece.sides is not None]
    names, picture, counts = np.unique(
        [p.image for p in sound], return_inverse=True, return_counts=True
    )
    if len(names) < 2 or np.median(counts) < 2 or not _of_one_grid(pieces):
        return list(pieces)
    sides = np.array([piece.sides for piece in sound])
    diagonals = sides[:, 2:, 0] - sides[:, :2, 0]
    logs = np.log(np.abs((diagonals[:, 0].conj() * diagonals[:, 1]).imag)) / 2
    means = np.bincount(picture, logs) / counts
    spread = np.sqrt(((logs - means[picture]) ** 2).mean() + 0.01**2)
    means -= np.sort(means[picture])[len(sound) // 2]
    errors = np.hypot(_PIECE_SPREAD / np.sqrt(counts), _SORTED_SPREAD)
    offsets: Floats = np.where(np.abs(means) > 3 * errors, means, 0)
    if offsets.any():
        # The rings of a round puzzle differ in size, and a person may have sorted them.
        tabs = _by_tabs(sound, picture, offsets)
        offsets = np.where(np.abs(tabs) < _TABS_FOLLOW * np.abs(offsets), 0, offsets)
    suspect = (np.abs(means) * np.sqrt(counts) > 4 * spread) | (len(sound) <= _FEW)
    if suspect.any():
        scaled = (
            sides.reshape(-1, sides.shape[2])
            / np.exp(np.median(logs) + offsets[picture]).repeat(4)[:, None]
        )
        offsets = offsets + _by_mates(describe(scaled), picture.repeat(4), errors, suspect)
    scales = dict(zip(names.tolist(), np.exp(-offsets).tolist(), strict=True))
    return [piece.resized(scales.get(piece.image, 1.0)) for piece in pieces]


def _of_one_grid(pieces: Sequence[Observation]) -> bool:
    """Return whether the loose pieces look like a grid's, whatever each picture's scale."""
    loose, sizes = [piece for piece in pieces if not piece.is_group], defaultdict(list)
    for piece in loose:
        sizes[piece.image].append(piece.size)
    usual = {image: median(each) for image, each in sizes.items()}
    return of_a_grid([p.sides is not None for p in loose], [p.size / usual[p.image] for p in loose])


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
    tabbed = is_tabbed(descriptors)
    descriptors, picture, count = descriptors[tabbed], picture[tabbed], len(errors)
    if len(descriptors) < 8:
        return np.zeros(count)
    sizes = np.linalg.norm(descriptors, axis=1)
    shapes = descriptors / sizes[:, None]
    asked = np.random.default_rng(0).permutation(np.flatnonzero(suspect[picture]))
    asked = asked[: _SIDES_A_PICTURE * suspect.sum()]
    found, costs = nearest(from_other_side(shapes[asked]), shapes, 2)
    clear = costs.min(axis=1) < _CLEAR * costs.max(axis=1)
    one, other = asked[clear], found[np.arange(len(asked)), costs.argmin(axis=1)][clear]
    # The cut's width makes a blank larger than its tab, so that is fitted too.
    terms = np.zeros((len(one), count + 1))
    terms[np.arange(len(one)), picture[one]] += 1
    terms[np.arange(len(one)), picture[other]] -= 1
    terms[:, -1] = np.sign(bulge(descriptors[one]))
    ratios, prior = np.log(sizes[one] / sizes[other]), np.diag(np.append(errors, 0.05) ** -2.0)
    offsets = np.zeros(count + 1)
    # Graduated non-convexity: the Geman-McClure loss narrows with each step.
    for scale in np.geomspace(0.04, _MATE_SPREAD, 8):
        weighted = terms.T * (cauchy_weights(ratios - terms @ offsets, scale) / scale) ** 2
        normal = weighted @ terms + prior
        offsets = np.linalg.solve(normal, weighted @ ratios)
    offsets = offsets[:-1] - np.sort(offsets[picture])[len(picture) // 2]
    sure = np.abs(offsets) > np.maximum(_LEAST_CHANGE, 6 / np.sqrt(normal.diagonal()[:-1]))
    return np.where(sure & suspect, offsets, 0)
