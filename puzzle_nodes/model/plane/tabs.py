"""Find the tabs and blanks on a closed curve of any length, by template matching.

Whatever the cut, the head of a tab is most of a circle, and a puzzle's tabs are of one size.
"""

import math
from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points, edges_of

PITCH_IN_RADII = 7.0
"""A piece is about this many times the radius of a tab's head."""

_TURN, _POINTS = 4.2, 13
"""The template is an arc of this many radians. A corner turns by far less."""

_ARC = np.exp(1j * np.linspace(0, _TURN, _POINTS))
_ARC -= _ARC.mean()

_ROUND = 0.13
"""A head strays from the template by less than this share of its radius (RMS)."""

_STEP = 1.1
"""The ratio between the radii that are tried."""

_ALIKE = 0.35
"""The tabs of one puzzle differ by less than this, as the logarithm of their radii."""

_WIDEST = 2.5
"""A small piece or a large one may have tabs that differ from the usual by this factor."""


def tab_radii(curve: Points, least: float, most: float) -> Floats:
    """Return the radius of each tab and blank that is between these, in the curve's unit."""
    along = np.concatenate(([0], np.cumsum(np.abs(edges_of(curve)))))
    closed, length = np.append(curve, curve[0]) - curve[0], along[-1]
    # A round hole or speck is no tab, so the curve has to go on well beyond the head.
    most = min(most, length / (2.5 * _TURN))
    found = []
    for radius in most / _STEP ** np.arange(math.log(max(most / least, 1e-9), _STEP)):
        step = radius * _TURN / (_POINTS - 1)
        places = np.arange(-1, length / step + _POINTS + 1) * step
        misfits = _misfits(np.interp(places % length, along, closed) / radius)
        inner = misfits[1:-1]
        best = np.flatnonzero((inner < _ROUND) & (inner <= misfits[:-2]) & (inner < misfits[2:]))
        found += [(inner[n], (n * step + radius * _TURN / 2) % length, radius) for n in best]
    return _suppressed(sorted(found), length)


def count_tabs(outline: Points, usual_size: float) -> int:
    """Return how many tabs and blanks an outline has that suit pieces of this size."""
    radius = usual_size / PITCH_IN_RADII
    return len(tab_radii(outline, radius / _WIDEST, radius * _WIDEST))


def usual_tabs(radii: Sequence[Floats]) -> Floats:
    """Return those of several curves' radii that are of the commonest size.

    Each counts by its size, since a rough edge has many small bends that are round by chance.
    """
    every = np.sort(np.concatenate([np.zeros(0), *radii]))
    if not len(every):
        return every
    total = np.concatenate(([0], np.cumsum(every)))
    low, high = (np.searchsorted(every, every * math.exp(way * _ALIKE)) for way in (-1, 1))
    mode = (total[high] - total[low]).argmax()
    return every[low[mode] : high[mode]]


def _misfits(points: Points) -> Floats:
    """Return how far each run of points is from the arc, after the best rigid fit either way."""
    ones = np.ones(_POINTS)
    spread = np.convolve(np.abs(points) ** 2, ones, "valid")
    spread -= np.abs(np.convolve(points, ones, "valid")) ** 2 / _POINTS
    fit = np.maximum(*(np.abs(np.convolve(points, arc, "valid")) for arc in (_ARC, _ARC.conj())))
    return np.asarray(np.sqrt(np.abs(spread + np.vdot(_ARC, _ARC).real - 2 * fit) / _POINTS))


def _suppressed(found: list[tuple[float, float, float]], length: float) -> Floats:
    """Return the radii of the best (misfit, place, radius) that do not overlap along the curve."""
    _, places, radii = np.array(found).reshape(-1, 3).T
    kept = np.ones(len(found), bool)
    for number in range(len(found)):
        if kept[number]:
            apart = np.abs(places[number + 1 :] - places[number])
            reach = _TURN / 2 * np.maximum(radii[number + 1 :], radii[number])
            kept[number + 1 :] &= np.minimum(apart, length - apart) > reach
    return np.asarray(radii[kept])
