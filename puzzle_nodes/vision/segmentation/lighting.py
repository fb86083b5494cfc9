"""Even out the light on the pieces, by how bright the ground is around each."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, Points
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.robust import irls

_FEWEST = 10
_DARKEST = 70.0
"""Grey levels. A darker ground shows the sheen of the lamp more than its strength."""

_MOST_GAIN = 1.3
_AWAY = 1.2
"""The ground is read at this multiple of a piece's reach, clear of its shadow."""

_RING = np.exp(2j * np.pi * np.arange(48) / 48)


def light_gains(image: Image, outlines: Sequence[Points]) -> Floats:
    """Return the factor that takes each piece to the picture's usual light.

    A quadratic surface is fitted to the ground's log brightness, by iteratively reweighted least
    squares (IRLS) with Cauchy weights.
    """
    if len(outlines) < _FEWEST:
        return np.ones(len(outlines))
    centres = np.array([outline.mean() for outline in outlines])
    rings = [
        c + _AWAY * np.abs(o - c).max() * _RING for c, o in zip(centres, outlines, strict=True)
    ]
    levels = np.array(
        [np.median(Patch.around(image, r, 0, 1).colours_at(r).max(axis=1)) for r in rings]
    )
    if np.median(levels) < _DARKEST:
        return np.ones(len(outlines))
    at = (centres - centres.mean()) / np.abs(centres - centres.mean()).max()
    terms = np.stack([at.real**i * at.imag**j for i in range(3) for j in range(3 - i)], axis=1)
    logs = np.log((levels + 1) / (np.median(levels) + 1))
    light = terms @ irls(terms, logs, (np.inf, 0.03, 0.03, 0.03), ridge=0.01)[0]
    return np.clip(np.exp(np.percentile(light, 80) - light), 1 / _MOST_GAIN, _MOST_GAIN)
