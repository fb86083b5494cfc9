"""Find the edges of the sheet, mat or table on which the pieces lie."""

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, from_xy, signed_area, to_xy
from puzzle_nodes.vision.rectification.perspective import corners_of_quadrilateral
from puzzle_nodes.vision.scaling import enlarged, shrunk_quickly
from puzzle_nodes.vision.segmentation.edges import sharp_edges

_WORKING_PX = 800
_LEVELS = (1.5, 2.2, 3.3, 5.0, 7.5)
_HOLDS = 0.9
"""The share of the points that lie on it. A piece may overhang."""


def find_sheet(image: Image, points: Points) -> Points | None:
    """Return the corners of the smallest smooth quadrilateral round these points."""
    small, zoom = shrunk_quickly(image, _WORKING_PX / max(image.shape[:2]))
    edges, (height, width) = sharp_edges(small), small.shape[:2]
    places, found = to_xy(points).tolist(), []
    for level in _LEVELS:
        smooth = cv2.morphologyEx((edges < level).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
        for contour in cv2.findContours(smooth, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            if -cv2.contourArea(contour, True) < 0.1 * width * height:
                continue
            x, y = contour[:, 0].T
            curve = from_xy(contour[:, 0]).conj()
            on_frame = curve[(x == 0) | (y == 0) | (x == width - 1) | (y == height - 1)]
            if (corners := corners_of_quadrilateral(curve, on_frame)) is not None:
                corners = enlarged(corners, zoom)
                ring = to_xy(corners).astype(np.float32)
                if np.mean([cv2.pointPolygonTest(ring, at, False) > 0 for at in places]) > _HOLDS:
                    found.append(corners)
    return min(found, key=lambda corners: abs(signed_area(corners)), default=None)
