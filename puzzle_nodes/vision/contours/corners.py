"""Find the four corners of a jigsaw piece."""

import math
from functools import lru_cache
from itertools import combinations

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, shifted, signed_area, unit

_CANDIDATES = (12, 19)
"""Four corners, and up to eight shoulders and tab tips that may look like one. A blunt corner may
rank lower still, so more are tried if those do badly."""

_BADLY = 32.0

# Stretches of the outline on either side of a corner, in piece sizes.
_WORN = 0.035
_ARM = 0.11
_FITTED = 0.16

WORST = 60.0
"""Four points that cost more than this are not the corners of a jigsaw piece."""


def find_corners(outline: Points) -> Points | None:
    """Return the four corners in the outline's order, or None if it has no such four."""
    return judge_corners(outline, thorough=True)[0]


def judge_corners(outline: Points, thorough: bool = False) -> tuple[Points | None, float]:
    """Return the corners, and how unlike a piece's they are, from 0 to `WORST`.

    `outline` is evenly sampled. A tab's shoulder can be as sharp as a corner, so the four are
    chosen together, as the set that best makes a quadrilateral of the piece's own area.
    """
    size = math.sqrt(signed_area(outline))
    per_size = size / float(np.abs(shifted(outline, 1) - outline).mean())
    worn, arm, fitted = (max(1, round(span * per_size)) for span in (_WORN, _ARM, _FITTED))
    if arm <= worn or fitted < worn + 3:
        return None, WORST
    bend = np.angle((shifted(outline, worn) - outline) * (outline - shifted(outline, -worn)).conj())
    sharpest = _peaks(bend, 2 * worn)
    if len(sharpest) < 4:
        return None, WORST
    for count in _CANDIDATES[: 1 + thorough]:
        peaks = np.sort(sharpest[:count])
        choices = _fours(len(peaks))
        costs = _cost_of_fours(outline / size, bend[peaks], peaks, choices, worn, arm)
        if costs.min() < _BADLY or len(sharpest) <= count:
            break
    if costs.min() > WORST:
        return None, WORST
    best = peaks[choices[costs.argmin()]]
    return _meeting_points(outline, best, worn, fitted, size), float(costs.min())


def _peaks(bend: Floats, reach: int) -> Ints:
    """Return the convex places, at least `reach` points apart, the sharpest first."""
    padded = np.concatenate((bend[-1:], bend, bend[:1]))
    tops = np.flatnonzero((bend > padded[:-2]) & (bend >= padded[2:]) & (bend > 0.3))
    tops = tops[np.argsort(-bend[tops])]
    apart = np.abs(tops[:, None] - tops)
    crowded = np.tril(np.minimum(apart, len(bend) - apart) < reach, -1).any(axis=1)
    return np.asarray(tops[~crowded])


@lru_cache(maxsize=max(_CANDIDATES))
def _fours(count: int) -> Ints:
    return np.array(list(combinations(range(count), 4)))


def _cost_of_fours(
    outline: Points, bend: Floats, peaks: Ints, choices: Ints, worn: int, arm: int
) -> Floats:
    """Return how unlike four corners each choice of peaks is. The outline has unit area.

    Each term is a deviation over its usual spread in die-cut puzzles.
    """
    at = outline.take(peaks + np.array([[-arm], [-worn], [0], [worn], [arm]]), mode="wrap")
    arriving, leaving = at[1] - at[0], at[4] - at[3]
    turn = np.angle(leaving * arriving.conj())
    # At a corner the turn is over at once. Around a tab it goes on.
    alone = _cauchy((turn - np.pi / 2) / 0.3) + _cauchy(np.maximum(1.2 - bend, 0) / 0.15)

    chord = at[2] - at[2][:, None]
    paired = _cauchy(np.angle(leaving[:, None] * chord.conj()) / 0.25)
    paired += _cauchy(np.angle(arriving * chord.conj()) / 0.25)
    paired += (np.log(np.abs(chord) + 1e-9) / 0.25) ** 2

    following = choices[:, [1, 2, 3, 0]]
    edges = chord[choices, following]
    cost = (alone[:, None] + paired)[choices, following].sum(axis=1)
    cross = edges[:, [1, 2, 3, 0]] * edges.conj()
    cost += ((np.angle(cross * -1j) / 0.2) ** 2).sum(axis=1)
    area = np.maximum(cross.imag.sum(axis=1) / 4, 1e-9)
    return np.asarray(cost + (np.log(area) / 0.2) ** 2)


def _cauchy(deviation: Floats) -> Floats:
    """The Cauchy loss: it levels off, so that one odd corner does not outweigh three good ones."""
    return np.asarray(4 * np.log1p(deviation**2 / 3))


@lru_cache(maxsize=32)
def _extrapolation(worn: int, fitted: int) -> Floats:
    """Return the matrix from an arm's points to the place and slope of its curve at the corner."""
    t = np.arange(worn, fitted + 1) / fitted
    terms = np.stack([np.ones_like(t), t, t * t], axis=1)
    # Curvature is damped, because a free parabola swings with the noise when it is extended.
    damping = np.diag([0, 0, 0.002 * len(t)])
    return np.asarray(np.linalg.solve(terms.T @ terms + damping, terms.T)[:2].T)


def _meeting_points(outline: Points, peaks: Ints, worn: int, fitted: int, size: float) -> Points:
    """Return where the curves fitted on either side of each peak meet."""
    steps = np.arange(worn, fitted + 1)
    arms = outline.take(peaks[:, None] + np.stack([-steps, steps])[:, None], mode="wrap")
    before, after = arms @ _extrapolation(worn, fitted)
    back, ahead = unit(before[:, 1]), unit(after[:, 1])
    sine = (back.conj() * ahead).imag
    along = ((after[:, 0] - before[:, 0]).conj() * ahead).imag / np.where(sine == 0, 1, sine)
    meeting = before[:, 0] + along * back
    near = np.abs(meeting - outline[peaks]) < 2 * _WORN * size
    return np.where(near, meeting, outline[peaks])
