"""The colour of the ground around a piece, and how far other colours are from it."""

import math

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, outward_normals, smooth_closed
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS

RING = 0.1
"""The ground is read this far outside a piece, in piece sizes."""

_DARKEST_SHADOW = 0.35
SHADOW_WEIGHT = 0.25
"""A change that a shadow could make counts this much."""

_BIN = 8
_RARE = 1e-6
"""A colour that is seen nowhere is taken for print."""


def ring_around(outline: Points, size: float) -> Points:
    soft = smooth_closed(outline, min(len(outline), OUTLINE_POINTS) / 128)
    return outline + RING * size * outward_normals(soft)


def foreignness(colours: Floats, ground: Floats, shadow_weight: float = SHADOW_WEIGHT) -> Floats:
    """Return how many grey levels each colour is from the ground's, in the light or in shadow."""
    offset = colours - ground
    dimming = np.clip(offset @ ground / (ground @ ground + 1), _DARKEST_SHADOW - 1, 0)
    offset -= (1 - shadow_weight) * dimming[..., None] * ground
    return np.asarray(np.sqrt(np.einsum("...i,...i", offset, offset) / len(ground)), np.float32)


class Palette:
    """The colours of one picture's faces, against those of its ground, shadows and side walls.

    It is a Bayes classifier on two smoothed colour histograms.
    """

    def __init__(self, faces: Floats, around: Floats) -> None:
        """Both are samples of colours, along their last axis."""
        from scipy.ndimage import gaussian_filter  # it takes a while to load

        shape = (256 // _BIN,) * faces.shape[-1]
        inner, outer = (
            gaussian_filter(
                np.bincount(bins, minlength=math.prod(shape)).reshape(shape) / len(bins), 1
            )
            for bins in (_bins(faces).ravel(), _bins(around).ravel())
        )
        self._chances = ((inner + _RARE) / (inner + outer + _RARE)).ravel().astype(np.float32)

    def of_face(self, colours: Floats) -> Floats:
        """Return the chance that each colour is a face's."""
        return self._chances[_bins(colours)]


def _bins(colours: Floats) -> Ints:
    steps = (256 // _BIN) ** np.arange(colours.shape[-1])[::-1]
    return np.asarray((colours.astype(np.int32) // _BIN) @ steps)
