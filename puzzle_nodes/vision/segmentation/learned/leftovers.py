"""Find what looks like puzzle in a picture, and is part of no piece that was found."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Points, from_xy, signed_area, smooth_closed, to_xy
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.tabs import count_tabs
from puzzle_nodes.vision.segmentation.quick.background import on_frame, sized

_POSSIBLE = -2.0
"""The logit above which a pixel may be on a face. Under zero, a doubtful piece stays whole."""

_RIM = 0.05
"""In piece sizes. A strip that is not twice as wide is the blur or the side wall of a piece."""

_LEAST = 0.6
"""In piece sizes. A smaller thing is a crumb, or a tab that print has set apart."""


def unclaimed(faces: Patch, outlines: Sequence[Points], size: float) -> list[Points]:
    """Return the outline of each region that may be a face, outside these pieces.

    `faces` are the network's logits for the whole picture, whose pieces are of this `size`.
    """
    claimed = np.zeros(faces.image.shape, np.uint8)
    for outline in outlines:
        pixels = to_xy(((outline - faces.first_pixel) / faces.step).conj())
        cv2.fillPoly(claimed, [np.rint(pixels).astype(np.int32)], (1,))
    disc = cv2.getStructuringElement(
        cv2.MORPH_ELLIPSE, (2 * round(_RIM * size / faces.step) + 1,) * 2
    )
    rest = (faces.image > _POSSIBLE) & (claimed == 0)
    opened = cv2.morphologyEx(rest.view(np.uint8), cv2.MORPH_OPEN, disc)
    contours = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return [
        faces.first_pixel + faces.step * smooth_closed(from_xy(contour[:, 0]).conj(), 1.0)
        for _, contour in sized(contours)
        if not on_frame(contour, opened.shape)
    ]


def like_puzzle(outlines: Iterable[Points], size: float, grid: bool = True) -> list[Points]:
    """Return those that are large enough for a piece of this size, and are shaped like one.

    A piece of a `grid` has a tab or a blank. One of another cut may have any shape.
    """
    large = (each for each in outlines if math.sqrt(abs(signed_area(each))) > _LEAST * size)
    return [each for each in large if not grid or count_tabs(each, size)]
