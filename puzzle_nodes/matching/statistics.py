"""How measurements between true neighbours are taken to scatter."""

import math

import numpy as np

from puzzle_nodes.model.geometry import Floats

PRIOR_COUNT = 8
"""What real puzzles usually show counts as this many measurements."""

FEWEST_LESSONS = 12
"""Fewer joints than this teach more error than they remove."""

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
