"""Measure things that may be several pieces, or may lie face down."""

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import SUBPIXEL_BITS, Image, Points, outward_normals
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.measuring import Measurement
from puzzle_nodes.vision.tracking.plan_view import PlanView, cells_of

_DEPTHS_MM = np.array([0.2, 0.65])
"""Within a piece's edge: on its bevel, and beyond it."""

_CELL_MM = 0.25
_LINE = 0.88
"""A wall, a bevel or a shadow on a face has less than this share of the light around it."""

_MOST_GRIPS, _BETWEEN_MM = 10, 4.0


def bevel_of(plan: PlanView, outline: Points) -> float:
    """Return the share of the light that is lost just inside an outline. Print averages out."""
    probes = outline - _DEPTHS_MM[:, None] * outward_normals(outline)
    rim, face = plan.colours(plan.pixels(probes)).sum(axis=-1)
    return float(1 - np.median(rim / (face + 1)))


def grips_in(plan: PlanView, outline: Points, radius_mm: float, printed: bool) -> list[Measurement]:
    """Return the peaks of the distance transform of a heap's faces, the widest first.

    The top piece is whole, and its edge cuts up those beneath, so it tends to come first.
    """
    area = Box.around(outline).grown(1)
    contrast: Image = plan.raster(area, _CELL_MM)
    faces = np.zeros(contrast.shape, np.uint8)
    cv2.fillPoly(faces, [cells_of(outline, area.low, _CELL_MM)], (1,), shift=SUBPIXEL_BITS)
    if not printed and faces.any():
        faces &= contrast > _LINE * np.percentile(contrast[faces > 0], 75)
    room = cv2.distanceTransform(faces, cv2.DIST_L2, cv2.DIST_MASK_5) * _CELL_MM
    grips = []
    for _ in range(_MOST_GRIPS):
        _, widest, _, (x, y) = cv2.minMaxLoc(room)
        if widest < radius_mm:
            break
        grips.append(Measurement(np.array([area.low + complex(x, y) * _CELL_MM])))
        cv2.circle(room, (x, y), round(_BETWEEN_MM / _CELL_MM), (0,), -1)
    return grips
