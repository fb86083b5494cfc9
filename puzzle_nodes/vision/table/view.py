"""What registration needs of one picture: SIFT keypoints on its pieces, and where those lie."""

from dataclasses import dataclass

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, from_xy, to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.vision.detections import Detections
from puzzle_nodes.vision.observing import rings_px
from puzzle_nodes.vision.scaling import enlarged, shrunk_quickly
from puzzle_nodes.vision.tracking.plan_view import grey_of

_PIECE_PX, _LEAST_PX = 22, 400
"""Keypoints are sought where a piece is this small, so that each describes its neighbours too.
That tells blank pieces apart. But the picture's long side keeps so many pixels."""

_MOST_KEYPOINTS = 1000

_COVER_PX = 8
"""Across a piece, in the mask of where things lie."""


@dataclass(frozen=True, eq=False)
class View:
    """Points are in the picture's pixels, as column - i * row."""

    frame: Box
    size: float
    """Of a piece."""
    keypoints: Points
    descriptors: Image
    cover: Image
    """A small mask of the pieces."""

    @property
    def cover_step(self) -> float:
        return self.size / _COVER_PX


def view_of(image: Image, found: Detections) -> View | None:
    """Return None for a picture that needs no other: a clean sheet that cuts no piece."""
    things = found.seen + found.fragments
    if not things or (found.plain and not found.cut_px):
        return None
    size, (height, width) = typical_size(things), image.shape[:2]
    rings = [*map(rings_px, things), *([each] for each in found.unused_px)]
    rings += [[each] for each in found.cut_px if np.abs(each - each.mean()).max() < 2 * size]
    small, zoom = shrunk_quickly(image, max(_PIECE_PX / size, _LEAST_PX / max(height, width)))
    # The ground is left out, for the same table may carry other pieces in the next photo.
    near = cv2.dilate(mask_of(rings, small.shape, zoom.real), np.ones((5, 5), np.uint8))
    sift = cv2.SIFT_create(_MOST_KEYPOINTS, contrastThreshold=0.02)  # type: ignore[attr-defined]
    keypoints, descriptors = sift.detectAndCompute(grey_of(small), near)
    if len(keypoints) < 2:
        return None
    # OpenCV's SIFT puts its keypoints a quarter of a pixel too far right and down.
    points = enlarged(from_xy(np.array([each.pt for each in keypoints]) - 0.25).conj(), zoom)
    step = size / _COVER_PX
    cover = mask_of(rings, (int(height / step) + 1, int(width / step) + 1), 1 / step)
    frame = Box(complex(0, 1 - height), complex(width - 1))
    return View(frame, size, points, descriptors.astype(np.uint8), cover)


def mask_of(things: list[list[Points]], shape: tuple[int, ...], zoom: float) -> Image:
    """Return ones within the rings of each thing."""
    mask = np.zeros(shape[:2], np.uint8)
    for rings in things:
        pixels = [np.rint(to_xy(zoom * ring[::3].conj())).astype(np.int32) for ring in rings]
        cv2.fillPoly(mask, pixels, (1,))
    return mask
