"""Refine a template's places by inverse compositional Lucas-Kanade, with an affine warp."""

import numpy as np

from puzzle_nodes.matching.picture.search import Level
from puzzle_nodes.matching.picture.template import (
    CONTRAST,
    DETAIL,
    NOISE,
    PIECE_PX,
    Template,
    sampled,
)
from puzzle_nodes.model.plane.geometry import Floats, Points

_KEPT = (48, 24, 24, 16, 16)
"""How many places go on to each step."""

_FREEDOM = 12
"""A piece's print holds about this many independent values."""

_USUAL_MISFIT = 0.3
_NUDGE = 0.02


class Aligner:
    def __init__(self, template: Template) -> None:
        points = template.points
        self._basis = np.array([np.ones_like(points), points, points.conj()])
        gaps = np.abs(points[:, None] - points) ** 2
        self._low_pass, self._window = (_smoother(gaps, sigma) for sigma in (DETAIL, CONTRAST))
        moves = _NUDGE * np.stack([self._basis, 1j * self._basis], axis=1).reshape(6, -1)
        seen = self._described(template.colours_at(points + np.vstack([moves, -moves, 0 * points])))
        self._own, self._jacobian = seen[-1], (seen[:6] - seen[6:12]) / (2 * _NUDGE)

    def align(
        self, level: Level, places: Points, turns: Points, sigmas: tuple[float, float]
    ) -> tuple[Points, Floats]:
        """Return the (n, 3) warps into the level's pixels, and the score of each.

        `sigmas` are the priors' on scale and turn, and on shear. The score is -log(1 - r²) of the
        correlation r, less what the priors have against the warp.
        """
        start = PIECE_PX * turns
        warps = np.stack([places, start, 0 * start], axis=1).astype(complex)
        prior = np.repeat([0, *np.power(sigmas, -2.0)], 2) / _FREEDOM
        damping = np.diag(_USUAL_MISFIT * prior + 1e-3)
        solver = np.linalg.inv(self._jacobian @ self._jacobian.T + damping)
        for kept in (*_KEPT, 0):
            seen = self._described(sampled(level.image, warps.astype(np.complex64) @ self._basis))
            strain = (warps / start[:, None] - [0, 1, 0]).view(float)
            correlation = np.clip(seen @ self._own, 0, 0.995)
            if not kept:
                break
            errors = seen / np.maximum(correlation, 0.5)[:, None] - self._own
            pulls = errors @ self._jacobian.T + _USUAL_MISFIT * prior * strain
            moves = pulls @ solver
            # They are ranked by the correlation that this step is expected to reach.
            best = np.argsort(-correlation * (1 + (moves * pulls).sum(axis=1).clip(0, 0.5) / 2))
            warps, start, moves = (
                each[best[:kept]] for each in (warps, start, moves.view(complex))
            )
            warps -= warps[:, 1:2] * moves + warps[:, 2:] * moves[:, [0, 2, 1]].conj()
        scores = -np.log1p(-(correlation**2)) - strain**2 @ prior
        return warps, scores

    def _described(self, colours: Floats) -> Floats:
        """Return a unit vector for each of (m, points, 3) samples."""
        planes = np.ascontiguousarray(colours.transpose(0, 2, 1))
        flat = planes.reshape(-1, planes.shape[2])
        detail = planes - (flat @ self._low_pass).reshape(planes.shape)
        energy = (detail**2).sum(axis=1)
        floor = NOISE**2 + energy.mean(axis=1, keepdims=True) / 4
        vectors = (detail / np.sqrt(energy @ self._window + floor)[:, None]).reshape(
            len(planes), -1
        )
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)


def _smoother(gaps: Floats, sigma: float) -> Floats:
    # Denormal numbers would make every product with it slow.
    weights = np.exp(np.maximum(gaps / np.float32(-2 * sigma**2), -30))
    return weights / weights.sum(axis=0)
