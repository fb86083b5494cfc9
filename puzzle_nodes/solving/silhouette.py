"""Draw pieces that are laid together as one shape, and trace it."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import (
    SUBPIXEL_BITS,
    Points,
    fixed_point,
    from_xy,
    mirrored,
    smooth_closed,
)
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.piece import Piece

PIXEL = 0.02
"""In piece sizes."""

SEAM = np.ones((3, 3), np.uint8)
"""A gap in which this does not fit is only a seam."""


class Silhouette:
    def __init__(self, shapes: Sequence[Sequence[Points]]) -> None:
        """Each shape is its rings, the outer one first, in piece sizes."""
        self._box = Box.around(np.concatenate([shape[0] for shape in shapes])).grown(10 * PIXEL)
        size = self._box.size / PIXEL
        card = np.zeros((round(size.imag), round(size.real)), np.uint8)
        for shape in shapes:
            rings = [fixed_point((ring - self._box.low) / PIXEL) for ring in shape]
            cv2.fillPoly(card, rings, (1,), shift=SUBPIXEL_BITS)
        self.card = np.asarray(cv2.morphologyEx(card, cv2.MORPH_CLOSE, SEAM), np.uint8)

    @staticmethod
    def of(island: Cluster, pieces: Mapping[int, Piece], size: float) -> "Silhouette":
        shapes = []
        for number, pose in island.poses.items():
            rings = [ring[::3] / size for ring in (pieces[number].outline, *pieces[number].holes)]
            face_down = number in island.mirrored
            shapes.append([pose.apply(mirrored(ring) if face_down else ring) for ring in rings])
        return Silhouette(shapes)

    def place(self, pixel: complex) -> complex:
        return pixel * PIXEL + self._box.low

    def curve(self, contour: NDArray[Any]) -> Points:
        return np.asarray(smooth_closed(from_xy(contour[:, 0]), 1.0) * PIXEL + self._box.low)

    def rings(self, shortest: float) -> list[Points]:
        """Return its rim and the walls of its gaps, each with the card on its left."""
        contours, _ = cv2.findContours(self.card, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        return [self.curve(each[::-1]) for each in contours if len(each) * PIXEL > shortest]
