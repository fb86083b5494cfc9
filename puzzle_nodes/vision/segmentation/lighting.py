"""Even out the light on the pieces, by how bright the ground is around them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, Points, outward_normals, smooth_closed
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.robust import irls
from puzzle_nodes.model.puzzle.observation import GROUP_SPACING
from puzzle_nodes.vision.contours.tracer import Trace

_FEWEST = 10
_DARKEST = 70.0
"""Grey levels. A darker ground shows the sheen of the lamp more than its strength."""

_MOST_GAIN = 1.3
_AWAY = 0.2
"""The ground is read this share of a piece's reach beyond it, clear of its shadow."""

_RING = np.exp(2j * np.pi * np.arange(48) / 48)


@dataclass(frozen=True, eq=False)
class Light:
    """The logarithm of the gain that each place needs, as a quadratic surface."""

    middle: complex
    reach: float
    weights: Floats

    def evened(self, patch: Patch) -> Patch:
        """Return a part of the picture as it would look in the picture's usual light."""
        rows, columns = patch.image.shape[:2]
        shares = (np.arange(count := 1 + max(rows, columns) // 64) + 0.5) / count
        places = patch.first_pixel + patch.step * (columns * shares - 1j * rows * shares[:, None])
        logs = _terms(np.asarray(places - self.middle, complex) / self.reach) @ self.weights
        gains = np.exp(logs).clip(1 / _MOST_GAIN, _MOST_GAIN).astype(np.float32)
        field = cv2.resize(np.dstack([gains] * patch.image[0, 0].size), (columns, rows))
        return replace(patch, image=cv2.multiply(patch.image, field, dtype=cv2.CV_8U))


def find_light(image: Image, things: Sequence[Trace]) -> Light | None:
    """Fit it by iteratively reweighted least squares (IRLS) with Cauchy weights."""
    probes = [each for thing in things for each in _ground_beside(thing)]
    if len(probes) < _FEWEST:
        return None
    levels = np.array([np.median(_brightness(image, each)) for each in probes])
    if np.median(levels) < _DARKEST:
        return None
    centres = np.mean(probes, axis=1)
    middle, reach = centres.mean(), np.abs(centres - centres.mean()).max()
    terms, logs = _terms((centres - middle) / reach), np.log((np.median(levels) + 1) / (levels + 1))
    weights = irls(terms, logs, (np.inf, 0.03, 0.03, 0.03), ridge=0.01)[0]
    weights[0] -= np.percentile(terms @ weights, 20)
    return Light(middle, reach, weights)


def _ground_beside(thing: Trace) -> list[Points]:
    """Return a ring around a piece, or a stretch beside each few sides of a group."""
    if not thing.pitch:
        centre = thing.outline.mean()
        return [centre + (1 + _AWAY) * np.abs(thing.outline - centre).max() * _RING]
    soft = smooth_closed(thing.outline, 0.5 / GROUP_SPACING)
    beside = (soft + 2 * _AWAY * thing.pitch * outward_normals(soft))[:: int(0.1 / GROUP_SPACING)]
    return list(beside[: len(beside) // len(_RING) * len(_RING)].reshape(-1, len(_RING)))


def _brightness(image: Image, points: Points) -> Floats:
    columns, rows = (
        each.astype(int).clip(0, size - 1)
        for each, size in zip((points.real, -points.imag), image.shape[1::-1], strict=True)
    )
    return np.asarray(image[rows, columns].reshape(len(points), -1).max(axis=1), float)


def _terms(at: Points) -> Floats:
    return np.stack([at.real**i * at.imag**j for i in range(3) for j in range(3 - i)], axis=-1)
