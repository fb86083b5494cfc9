"""Point-to-line ICP (iterative closest point), of many rigid bodies at once.

Its callers differ only in how they find the line that each point should lie on.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points
from puzzle_nodes.model.plane.robust import cauchy_weights

HELD = 1e9
"""The ridge weight of a parameter that may not change. One is the weight of a point."""


class Correspondences(NamedTuple):
    """Points of the bodies, each in its own frame, and how each lies to its line."""

    body: Ints
    """In ascending order."""
    points: Points
    normals: Points
    errors: Floats
    """How far each point is from its line, along that line's normal."""
    used: Flags | bool = True
    marked: Flags | bool = False
    """The points that have a second even gap."""


class Fit(NamedTuple):
    rotation: Points
    """A body's scale, if that is not held, is the modulus."""
    position: Points
    gap: Floats
    """The even gap between each body and its lines."""
    residuals: Floats
    """What is left of the last errors."""


def icp(
    rotation: Points,
    position: Points,
    correspond: Callable[[Points, Points], Correspondences],
    scales: Iterable[Sequence[float]],
    ridge: Sequence[float],
    redescending: bool = False,
) -> Fit:
    """Return the poses that lay the bodies' points on their lines, starting from these.

    `correspond` is asked once for each row of `scales`. Each scale is that of the Cauchy loss in
    one Gauss-Newton step. `ridge` holds x, y, the angle, the gap, the scale and the second gap
    towards where they began, and any that it leaves out are held. If it is `redescending`, the
    weights are squared, as in the Geman-McClure loss, which all but ignores the far points.
    """
    stiffness = np.append(ridge, [HELD] * (6 - len(ridge)))
    free, moves = np.flatnonzero(stiffness < HELD), np.zeros((len(rotation), 6))
    fit = Fit(rotation, position, moves[:, 3], np.zeros(0))
    rows, cols = np.triu_indices(1 + len(free))
    for row in scales:
        body, points, normals, errors, used, marked = correspond(fit.rotation, fit.position)
        if not len(body):
            return fit._replace(residuals=errors)
        gaps, ones = moves[:, 3::2].astype(errors.dtype)[body], np.ones_like(errors)
        errors = errors - gaps[:, 0] - gaps[:, 1] * marked
        columns = [
            *jacobian_of(points, normals),
            -ones,
            (points.conj() * normals).real,
            -ones * marked,
        ]
        jacobian = np.stack([columns[k] for k in free])
        starts = np.flatnonzero(np.diff(body, prepend=-1))
        for scale in row:
            terms = np.vstack([jacobian, errors])
            sums = np.zeros((len(moves), len(terms), len(terms)))
            weighted = terms * (cauchy_weights(errors, scale) ** (1 + redescending) * used)
            products = np.add.reduceat(weighted[rows] * terms[cols], starts, axis=1).T
            sums[body[starts, None], rows, cols] = sums[body[starts, None], cols, rows] = products
            pull = sums[:, :-1, -1] + stiffness[free] * moves[:, free]
            step = np.linalg.solve(sums[:, :-1, :-1] + np.diag(stiffness[free]), pull[..., None])
            moves[:, free] -= step[..., 0]
            errors = errors - (jacobian * step[..., 0].T.astype(errors.dtype)[:, body]).sum(axis=0)
        shift, turn = moves[:, 0] + 1j * moves[:, 1], np.exp(moves[:, 4] + 1j * moves[:, 2])
        fit = Fit(rotation * turn, position + rotation * shift, moves[:, 3], errors)
    return fit


def jacobian_of(points: Points, normals: Points) -> list[Floats]:
    """Return how fast points move along these normals, as their body moves in x and y and turns."""
    return [normals.real, normals.imag, (points.conj() * normals).imag]
