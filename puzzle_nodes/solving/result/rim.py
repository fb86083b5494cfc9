"""Tell whether an island's rim is a puzzle's finished edge, by morphological closing.

A finished edge may be straight, round or wavy. Wherever a piece is lacking, the rim has a tab, a
blank or an inner corner, and a disc that rolls round the island cannot follow it there. A shallow
tab with no neck lets the disc follow, but stands out from the rim on both its sides.
"""

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Image,
    Points,
    length_of,
    resample_closed,
    shifted,
    signed_area,
    unit,
)
from puzzle_nodes.solving.silhouette import PIXEL, Silhouette

_DISC = 0.5
"""The disc's radius, in piece sizes. It is over three times that of a tab's head."""

_SEAM = 0.06
"""A disc of this radius bridges the mouth of a seam, which wear widens."""

_DEEPEST = 0.15
"""The disc passes over a worn corner by less than this, and over a tab's neck by more."""

_NEAR, _FAR = 20, 28
"""A bump is measured by chords that reach so many of the silhouette's pixels each way."""

_HIGHEST = 0.085
"""A tab stands higher than this, and most tufts of frayed card do not."""


def is_finished(silhouette: Silhouette) -> bool:
    """Return whether nothing on the rim waits for another piece."""
    card = np.pad(silhouette.card, round(_DISC / PIXEL))
    card = (_short_of(card, _SEAM) > 0).astype(np.uint8)
    rims = cv2.findContours(card, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.fillPoly(card, rims, (1,))
    short = _short_of(card, _DISC)
    closed = cv2.findContours((short > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    bump = _bump(silhouette.curve(max(closed[0], key=len)))
    return bool(short[card == 0].max() < _DEEPEST and bump < _HIGHEST)


def _bump(rim: Points) -> float:
    """Return the height of the highest bump, above the chord across it.

    A corner or a curve is none: its height grows at least in step with the chord's length.
    """
    rim = resample_closed(rim if signed_area(rim) > 0 else rim[::-1], round(length_of(rim) / PIXEL))
    near, far = (
        ((shifted(rim, -span) - rim) / unit(shifted(rim, span) - shifted(rim, -span))).imag
        for span in (_NEAR, _FAR)
    )
    return float(np.minimum(near, (_FAR * near - _NEAR * far) / (_FAR - _NEAR)).max())


def _short_of(card: Image, radius: float) -> Image:
    """Return how far from each pixel a disc has to stay, if it keeps off the card."""
    blocked = _distances(1 - card) <= radius
    return np.asarray(_distances(blocked.astype(np.uint8)) - radius)


def _distances(mask: Image) -> Image:
    return np.asarray(cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * PIXEL)
