"""Take the cast shadows off the foreground of a robot's shot, where they would join its pieces."""

from dataclasses import replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image
from puzzle_nodes.vision.segmentation.blob import typical
from puzzle_nodes.vision.segmentation.learned.instances import WORKING_PX
from puzzle_nodes.vision.segmentation.learned.network import logits_of
from puzzle_nodes.vision.segmentation.quick.background import Foreground

COLOURED = 40
"""A table whose channels differ by this much has a hue."""

_DARKEST, _TINT = 0.25, 16
"""A shadow leaves this share of the light, and the hue within so many grey levels."""

_WIDEST_MM = 6.0
"""Anything wider is a piece of the table's hue."""


def unshadowed(image: Image, found: Foreground, table: Floats, mm_per_px: float) -> Foreground:
    """On a light table with no hue, print may look like a shadow, so the network is asked too."""
    unit, lit = (table + 1) / np.linalg.norm(table + 1), float(np.linalg.norm(table)) / 2
    axes = np.vstack([unit / 2, np.linalg.svd(unit[None])[2][1:]])
    seen = cv2.transform(cv2.blur(image, (3, 3)), np.c_[axes, (0, 128, 128)])
    low, high = (_DARKEST * lit, 128 - _TINT, 128 - _TINT), (1.1 * lit, 128 + _TINT, 128 + _TINT)
    dimmed = np.minimum(cv2.inRange(seen, np.array(low), np.array(high)), found.mask)
    square = np.ones((round(_WIDEST_MM / mm_per_px),) * 2, np.uint8)
    shadows = cv2.morphologyEx(dimmed, cv2.MORPH_TOPHAT, square) > 0
    if np.ptp(table) <= COLOURED and table.min() > 128 and found.blobs:
        scale = min(1.0, WORKING_PX / typical([size for size, _ in found.blobs]))
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        faces = cv2.resize(logits_of(np.asarray(small, np.uint8))[0], image.shape[1::-1])
        beside = cv2.dilate((faces > 0).view(np.uint8), square) > 0
        shadows = (faces <= 0) & (shadows | ((dimmed > 0) & beside))
    return replace(found, mask=found.mask * ~shadows)
