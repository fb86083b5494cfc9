"""Measure how much a slant distorts a photo, from its pieces alone.

Seen from above, the diagonals of a grid's pieces are about equal. A slant shortens those that lie
far from the camera, and those that point away from it.
"""

import math

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points

_FEWEST = 6
"""The fit has five terms, and fewer pieces leave too little to judge it by."""

_OUTLIER = 4.5
"""In median residuals, which is three standard deviations. A wrong corner strays farther."""

_SIGNIFICANT = 12.0
"""The least F statistic. Chance gives it less than once in a hundred, even with the fewest."""


def distortion_of(corners: Points) -> float:
    """Return by what share a slant makes equal lengths differ, or 0 if the pieces prove none.

    `corners` are the (n, 4) corners of pieces in one picture.
    """
    if len(corners) < _FEWEST:
        return 0.0
    diagonals = (corners[:, 2:] - corners[:, :2]).ravel()
    places = np.repeat(corners.mean(axis=1) - corners.mean(), 2)
    logs, ways = np.log(np.abs(diagonals)), np.exp(2j * np.angle(diagonals))
    terms = np.column_stack([places.real, places.imag, ways.real, ways.imag, np.ones(len(logs))])
    misses = np.abs(logs - terms @ np.linalg.lstsq(terms, logs, rcond=None)[0])
    kept = misses <= _OUTLIER * np.median(misses)
    terms, logs = terms[kept], logs[kept]
    weights = np.linalg.lstsq(terms, logs, rcond=None)[0]
    fitted = terms @ weights
    count, free = terms.shape[1] - 1, len(logs) - terms.shape[1]
    unexplained = (logs - fitted).var()
    if fitted.var() / count <= _SIGNIFICANT * unexplained / free:
        return 0.0
    # Two puzzles that lie side by side differ in one step, where a slant makes a ramp.
    if _variance_about_a_step(logs[np.argsort(terms[:, :2] @ weights[:2])]) < unexplained:
        return 0.0
    return math.expm1(np.ptp(fitted))


def _variance_about_a_step(values: Floats) -> float:
    """Return what is left of the variance if the values are split in two at the best place."""
    sums, before = np.cumsum(values - values.mean())[:-1], np.arange(1, len(values))
    return float(values.var() - (sums**2 / before / (len(values) - before)).max())
