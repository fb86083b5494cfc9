"""Find a dropped piece by template matching. It may lie white on white.

It covers table that ought to show, or its side walls show on the faces of others. Seams are no
guide, for in a tight puzzle they hardly show.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    SUBPIXEL_BITS,
    Floats,
    Points,
    centroid,
    outward_normals,
    signed_area,
)
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.measuring import Measurement
from puzzle_nodes.vision.tracking.plan_view import PlanView, cells_of

_CELLS_A_SIZE = 38
_ANGLES = 120
_FACE = 0.85
"""A cell shows a face if all of it has this share of the usual face's contrast."""

_LEAST_CONTRAST = 20.0
_DARK_COSTS = 3.0
_LEAST_SIGNS = _CELLS_A_SIZE
"""In cells: a wall as long as the piece is wide."""


def search(
    plan: PlanView, outline: Points, known: Sequence[Points], area: Box
) -> list[Measurement]:
    """Return the move that takes an outline to where it lies in the area, if it does."""
    centre, cell_mm = centroid(outline), math.sqrt(signed_area(outline)) / _CELLS_A_SIZE
    raster = plan.raster(area, cell_mm)
    if not (bright := raster[raster > _LEAST_CONTRAST]).size:
        return []
    face = raster > _FACE * np.percentile(bright, 75)
    laid, seams = np.zeros((2, *raster.shape), np.uint8)
    outlines = [cells_of(other, area.low, cell_mm) for other in known]
    for vertices in outlines:
        cv2.fillPoly(laid, [vertices], (1,), shift=SUBPIXEL_BITS)
    cv2.polylines(seams, outlines, True, (1,), 3, shift=SUBPIXEL_BITS)
    covered = face & (laid == 0) & (seams == 0)
    walls = ~face & (raster > _LEAST_CONTRAST) & (laid > 0) & (seams == 0)
    own = outline - centre
    radius = math.ceil(np.abs(own).max() / cell_mm) + 1
    if covered.sum() + walls.sum() < _LEAST_SIGNS or min(raster.shape) <= 2 * radius:
        return []

    signs = np.stack([covered - _DARK_COSTS * ~face, walls], axis=-1).astype(np.float32)
    found, best = [], float(_LEAST_SIGNS)
    for angle in (np.arange(_ANGLES) * math.tau / _ANGLES).tolist():
        template = _template(Pose(angle=angle).apply(own) / cell_mm, radius)
        _, score, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(signs, template, cv2.TM_CCORR))
        if score > best:
            place = area.low + complex(x + radius, y + radius) * cell_mm
            best, move = score, Pose(place, angle) @ Pose(-centre)
            found = [
                Measurement(outline[:0], move, support=min(1.0, score / template[..., 0].sum()))
            ]
    return found


def _template(outline: Points, radius: int) -> Floats:
    """Return the inside and the rim of an outline that is in cells, as two channels."""
    inside, rim = np.zeros((2, 2 * radius + 1, 2 * radius + 1), np.float32)
    normals, low = outward_normals(outline), -radius * (1 + 1j)
    cv2.fillPoly(inside, [cells_of(outline - 1.5 * normals, low, 1)], (1,), shift=SUBPIXEL_BITS)
    cv2.polylines(
        rim, [cells_of(outline + 0.5 * normals, low, 1)], True, (1,), 2, shift=SUBPIXEL_BITS
    )
    return np.stack([inside, rim], axis=-1)
