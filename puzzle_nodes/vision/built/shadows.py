"""Take the shadows off the mask of a built part, where they would close its blanks."""

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.vision.segmentation.edges import sharp_edges
from puzzle_nodes.vision.segmentation.ground import foreignness

_LONGEST = 0.1
"""Of a shadow, in piece sizes."""

_SOFT, _TINT = 5.0, 12.0
"""A shadow's edge is under this many grey levels a pixel, and its hue is off by under so many."""


def without_shadows(image: Image, mask: Image, pitch: float) -> Image:
    """Return the mask less what the ground reaches through its own hue, across no sharp edge."""
    bare, steps = (mask == 0).view(np.uint8), round(_LONGEST * pitch)
    cross = np.asarray(cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), np.uint8)
    shaded = (cv2.dilate(bare, cross, iterations=steps) > bare) & (sharp_edges(image) < _SOFT)
    colours = np.atleast_3d(image)
    if not shaded.any():
        return mask
    ground = np.median(colours[bare > 0][::97], axis=0)
    shaded[shaded] = foreignness(colours[shaded].astype(np.float32), ground, 0) < _TINT
    for _ in range(steps):
        bare = bare | (np.asarray(cv2.dilate(bare, cross), np.uint8) & shaded)
    return np.asarray(1 - bare, np.uint8)
