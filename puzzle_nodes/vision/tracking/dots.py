"""Find round marks, such as a target's dots or the nozzle's tip."""

import math

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, centroid
from puzzle_nodes.vision.segmentation.quick.background import find_foreground
from puzzle_nodes.vision.tracking.plan_view import grey_of

_ROUND = 0.08
"""A disc's radius varies by less than this share. A square's varies by 0.11."""

_SIZES = (0.7, 1.4)
_BLUR_PX = 3


def is_disc(outline: Points) -> bool:
    radii = np.abs(outline - centroid(outline))
    return bool(radii.std() < _ROUND * radii.mean())


def find_dots(image: Image, radius_px: float) -> Points:
    """Return the centres, as column - i * row, of the whole discs of about this radius."""
    # The target's sheet, the table and the head are further levels, and a top-hat takes them out.
    grey, square = grey_of(image), np.ones((2 * round(1.6 * radius_px) + 1,) * 2, np.uint8)
    small = np.asarray(cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, square), np.uint8)
    light = _discs(small, radius_px)
    return light if len(light) else _discs(grey, radius_px)


def _discs(grey: Image, radius_px: float) -> Points:
    foreground, centres = find_foreground(grey), []
    if foreground is None:
        return np.zeros(0, complex)
    for contour in cv2.findContours(foreground.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        size = math.sqrt(cv2.contourArea(contour) / math.pi) / radius_px
        if not _SIZES[0] < size < _SIZES[1] or not is_disc(contour[:, 0] @ np.array([1, 1j])):
            continue
        x, y, width, height = cv2.boundingRect(contour)
        left, top = x - _BLUR_PX, y - _BLUR_PX
        right, bottom = x + width + _BLUR_PX, y + height + _BLUR_PX
        if min(left, top) < 0 or right > grey.shape[1] or bottom > grey.shape[0]:
            continue
        patch = foreground.contrast[top:bottom, left:right].astype(np.float32)
        low, high = np.sort(patch, axis=None)[[patch.size // 10, patch.size * 4 // 5]]
        # Only the middle of the rise counts, which keeps grain and uneven light out of it.
        moments = cv2.moments(np.clip(2 * (patch - low) / (high - low) - 0.5, 0, 1))
        if area := moments["m00"]:
            centres.append(complex(left + moments["m10"] / area, -top - moments["m01"] / area))
    return np.array(centres, complex)
