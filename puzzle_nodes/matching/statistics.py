"""Robust statistics: true neighbours differ a little as a rule, and by damage a lot."""

import math

import numpy as np
from scipy.fft import dct

from puzzle_nodes.model.plane.geometry import Floats

PRIOR_COUNT = 8
"""What real puzzles usually show counts as this many measurements."""

FEWEST_SAMPLES = 12
"""A covariance needs this many joints, and its prior counts as that many more."""

_TAILS = 5
"""Degrees of freedom of the Student's t that true neighbours follow. Wear makes tails heavy."""


def deviation(errors: Floats, usual: float) -> float:
    """Return a robust standard deviation about zero, which leans on `usual` if errors are few."""
    measured = 1.48 * np.median(np.abs(errors)) if len(errors) else 0.0
    return math.sqrt(
        (len(errors) * measured**2 + PRIOR_COUNT * usual**2) / (len(errors) + PRIOR_COUNT)
    )


def log_t(errors: Floats, scale: float) -> Floats:
    """Return the log density of Student's t."""
    return np.asarray(
        math.log(0.38 / scale) - (_TAILS + 1) / 2 * np.log1p((errors / scale) ** 2 / _TAILS)
    )


def whitening(covariances: Floats) -> Floats:
    """Return the matrices that take row vectors of these covariances to unit covariance."""
    return np.linalg.inv(np.linalg.cholesky(covariances)).swapaxes(-1, -2)


def robust_moments(
    samples: Floats, usual: Floats, worth: int = FEWEST_SAMPLES
) -> tuple[Floats, Floats]:
    """Return Huber's M-estimates of the mean and the covariance of (blocks, n, d) samples.

    The covariance is block-diagonal, and shrunk towards the (blocks, d, d) shape of `usual`,
    which is `worth` so many samples.
    """
    prior = usual * (np.median(((samples @ whitening(usual)) ** 2).mean(axis=(0, 2))) + 1e-8)
    weights = np.ones(samples.shape[1])
    for _ in range(3):
        mean = weights @ samples / (weights.sum() + 1)
        centred = samples - mean[:, None]
        scatter = (centred.swapaxes(1, 2) * weights) @ centred
        covariance = (scatter + worth * prior) / (weights.sum() + worth)
        squares = ((centred @ whitening(covariance)) ** 2).sum(axis=(0, 2)) + 1e-9
        weights = np.minimum(1, 1.5 * np.median(squares) / squares)
    return mean, covariance


def dct_basis(points: int, terms: int) -> Floats:
    """Return the first orthonormal vectors of the discrete cosine transform, as columns."""
    return np.asarray(dct(np.eye(points), norm="ortho")[:, :terms])
