"""Small linear fits that resist outliers.

`scipy.optimize.least_squares` serves wherever a fit runs once. These run for every piece or shot,
often in batches, and it would take longer to load than a small puzzle takes to solve.
"""

from collections.abc import Iterable

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats


def cauchy_weights(residuals: Floats, scale: float) -> Floats:
    """Return the weights with which a least-squares step descends the Cauchy loss."""
    return 1 / (1 + (residuals / scale) ** 2)


def irls(
    terms: Floats, values: Floats, scales: Iterable[float], ridge: float, start: float = 0.0
) -> tuple[Floats, Floats]:
    """Fit (..., n, k) terms to (..., n) values. Return the coefficients and the residuals.

    This is iteratively reweighted least squares, with one step for each scale of the Cauchy loss.
    The first weights are those of `values - start`.
    """
    residuals, penalty = values - start, ridge * np.eye(terms.shape[-1])
    for scale in scales:
        weighted = terms.swapaxes(-1, -2) * cauchy_weights(residuals, scale)[..., None, :]
        best = np.linalg.solve(weighted @ terms + penalty, weighted @ values[..., None])
        residuals = values - (terms @ best)[..., 0]
    return best[..., 0], residuals
