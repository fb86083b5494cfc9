"""Find a dropped piece, which may lie white on white.

It covers seams or table that ought to show, and has none within it.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from puzzle_nodes.model.geometry import Points, centroid, outward_normals, signed_area
from puzzle_nodes.model.measuring import Finding
from puzzle_nodes.model.pose import Box, Pose
from puzzle_nodes.vision.plan_view import SUBPIXEL_BITS, PlanView, cells_of

_CELLS_A_SIZE = 38
_ANGLES = 120
_FACE = 0.85
"""A cell shows a face if all of it has this share of the usual face's contrast."""

_LEAST_CONTRAST = 20.0
_DARK_COSTS = 3.0
_LEAST_COVERED = 0.5 * _CELLS_A_SIZE
"""A piece that lies anywhere on the puzzle covers a length of seam of over half its size."""


def search(plan: PlanView, outline: Points, known: Sequence[Points], area: Box) -> list[Finding]:
    """Return the move that takes an outline to where it lies in the area, if it does."""
    centre, cell_mm = centroid(outline), math.sqrt(signed_area(outline)) / _CELLS_A_SIZE
    raster = plan.raster(area, cell_mm)
    if not (bright := raster[raster > _LEAST_CONTRAST]).size:
        return []
    face = raster > _FACE * np.percentile(bright, 75)
    explained = np.zeros(raster.shape, np.uint8)
    outlines = [cells_of(other, area.low, cell_mm) for other in known]
    for vertices in outlines:
        cv2.fillPoly(explained, [vertices], (1,), shift=SUBPIXEL_BITS)
    cv2.polylines(explained, outlines, True, (0,), shift=SUBPIXEL_BITS)
    clear = cv2.erode(face.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    fresh = clear & (explained == 0)
    if fresh.sum() < _LEAST_COVERED:
        return []

    evidence = (fresh - _DARK_COSTS * ~face).astype(np.float32)
    own = outline - centre - 1.5 * cell_mm * outward_normals(outline)
    radius = math.ceil(np.abs(own).max() / cell_mm)
    if min(evidence.shape) <= 2 * radius:
        return []
    found, best = [], _LEAST_COVERED
    for angle in np.arange(_ANGLES) * math.tau / _ANGLES:
        template = np.zeros((2 * radius + 1, 2 * radius + 1), np.float32)
        vertices = cells_of(Pose(angle=angle).apply(own), -radius * cell_mm * (1 + 1j), cell_mm)
        cv2.fillPoly(template, [vertices], (1,), shift=SUBPIXEL_BITS)
        _, score, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(evidence, template, cv2.TM_CCORR))
        if score > best:
            place = area.low + complex(x + radius, y + radius) * cell_mm
            best, move = score, Pose(place, float(angle)) @ Pose(-centre)
            found = [Finding(outline[:0], move, support=score / _CELLS_A_SIZE)]
    return found
