"""Find what looks like puzzle in a picture, and is part of no piece that was found."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Ints,
    Points,
    from_xy,
    signed_area,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.tabs import count_tabs
from puzzle_nodes.vision.segmentation.quick.background import on_frame, sized

_POSSIBLE = -2.0
"""The logit above which a pixel may be on a face. Under zero, a doubtful piece stays whole."""

_RISE = 1.0
"""Most of a thing is this far above that. A haze on bare ground is not."""

_RIM = 0.05
"""In piece sizes. A strip that is not twice as wide is the blur or the side wall of a piece."""

_LEAST = 0.6
"""In piece sizes. A smaller thing is a crumb, or a tab that print has set apart."""


def unclaimed(
    faces: Patch, outlines: Sequence[Points], size: float, least: float = _POSSIBLE
) -> list[Points]:
    """Return the outline of each region that may be a face, outside these pieces.

    `faces` are the network's logits for the whole picture, whose pieces are of this `size`.
    """
    disc = cv2.getStructuringElement(
        cv2.MORPH_ELLIPSE, (2 * round(_RIM * size / faces.step) + 1,) * 2
    )
    rest = (faces.image > least) & (mask_of(faces, outlines) == 0)
    opened = cv2.morphologyEx(rest.view(np.uint8), cv2.MORPH_OPEN, disc)
    # A thing may lie within another, as on a sheet. The edges of holes run the other way.
    edges = cv2.findContours(opened, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    contours = [each for each in edges if cv2.contourArea(each, True) < 0]
    return [
        faces.first_pixel + faces.step * smooth_closed(from_xy(contour[:, 0]).conj(), 1.0)
        for _, contour in sized(contours)
        if not on_frame(contour, opened.shape) and _usual(faces.image, contour) > least + _RISE
    ]


def mask_of(patch: Patch, outlines: Sequence[Points]) -> Image:
    """Return 1 for each pixel of a patch that lies within any of these outlines."""
    mask = np.zeros(patch.image.shape, np.uint8)
    for outline in outlines:
        pixels = to_xy(((outline - patch.first_pixel) / patch.step).conj())
        cv2.fillPoly(mask, [np.rint(pixels).astype(np.int32)], (1,))
    return mask


def _usual(logits: Floats, contour: Ints) -> float:
    left, top, width, height = cv2.boundingRect(contour)
    inside = cv2.fillPoly(
        np.zeros((height, width), np.uint8), [contour], (1,), offset=(-left, -top)
    )
    return float(np.median(logits[top : top + height, left : left + width][inside > 0]))


def like_puzzle(outlines: Iterable[Points], size: float, grid: bool = True) -> list[Points]:
    """Return those that are large enough for a piece of this size, and are shaped like one.

    A piece of a `grid` has a tab or a blank. One of another cut may have any shape.
    """
    large = (each for each in outlines if math.sqrt(abs(signed_area(each))) > _LEAST * size)
    return [each for each in large if not grid or count_tabs(each, size)]
