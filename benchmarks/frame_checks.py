"""Check a frame puzzle's solution with none of the search's code, and photograph its pieces."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Image, Points, centroid, to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.plane.shapes import outline_of
from puzzle_nodes.sim.puzzles.die import as_cut
from puzzle_nodes.sim.table.scatter import scatter

_SHEET_MM = 420 + 297j
_PX_PER_MM = 6
_PAINTS = ((40, 40, 200), (30, 200, 235), (170, 80, 20), (60, 150, 40), (30, 120, 240))


def error_of(frame: Any, pieces: Sequence[Any], laid: Sequence[Any], flip: bool = True) -> float:
    """Return the area that is covered twice, bare or outside, as a share of the frame's.

    Polygons are [[x, y], ...]. It is infinite if one that was laid has not its piece's shape.
    """
    room = shapely.Polygon(frame)
    size = math.sqrt(room.area)
    for piece, placed in zip(pieces, laid, strict=True):
        spans = [np.linalg.norm(p[:, None] - p, axis=2) for p in map(np.array, (piece, placed))]
        turned = shapely.LinearRing(piece).is_ccw != shapely.LinearRing(placed).is_ccw
        if np.abs(spans[0] - spans[1]).max() > 1e-7 * size or (turned and not flip):
            return math.inf
    shapes = list(map(shapely.Polygon, laid))
    covered = shapely.union_all(shapes, grid_size=1e-8 * size)
    twice = sum(shape.area for shape in shapes) - covered.area
    return float((abs(twice) + covered.symmetric_difference(room).area) / room.area)


def photo_of(pieces_mm: Sequence[Points], seed: int, slant_deg: float, table: bool) -> Image:
    """Return a phone's picture of painted pieces with shadows on paper, perhaps with its edges."""
    rng = np.random.default_rng(seed)
    cut = [outline_of(as_cut(shapely.Polygon(to_xy(p - centroid(p))))) for p in pieces_mm]
    poses: list[Any] = []
    while len(poses) < len(cut):
        # The wider outlines keep a shadow's width between the pieces.
        roomy = [outline_of(shapely.Polygon(to_xy(outline)).buffer(2)) for outline in cut]
        poses = scatter(roomy, 2500, Box(0j, _SHEET_MM).grown(-35), rng)
    size = _SHEET_MM * _PX_PER_MM
    sheet = np.full((int(size.imag), int(size.real), 3), (225, 232, 236), np.uint8)
    for shadow in (True, False):
        for number, (pose, outline) in enumerate(zip(poses, cut, strict=True)):
            points = (pose.apply(outline) + shadow * (1.2 - 0.8j)).conj() + 1j * _SHEET_MM.imag
            colour = (170, 172, 175) if shadow else _PAINTS[number % len(_PAINTS)]
            vertices = np.rint(16 * _PX_PER_MM * to_xy(points)).astype(np.int32)
            cv2.fillPoly(sheet, [vertices], colour, cv2.LINE_AA, 4)
        sheet[:] = cv2.GaussianBlur(sheet, (0, 0), 4 if shadow else 1)
    way, roll = rng.uniform(0, math.tau), rng.uniform(-0.08, 0.08)
    lean = math.radians(slant_deg) * np.array([math.cos(way), math.sin(way), 0])
    pose = cv2.Rodrigues(lean + np.array([0, 0, roll]))[0].astype(float)
    pose[:, 2] = np.array([0, 0, size.real * (1.1 if table else 0.85)]) - pose[:, :2] @ (
        size.real / 2,
        size.imag / 2,
    )
    camera = np.array([[1280, 0, 800], [0, 1280, 600], [0, 0, 1]])
    border = cv2.BORDER_CONSTANT if table else cv2.BORDER_REPLICATE
    seen = cv2.warpPerspective(
        sheet, camera @ pose, (1600, 1200), borderMode=border, borderValue=(50, 75, 110)
    )
    light = 1 - 0.15 * np.linspace(0, 1, 1600, dtype=np.float32)[:, None]
    noisy = seen * light + 2 * rng.standard_normal(seen.shape, np.float32)
    return np.asarray(cv2.convertScaleAbs(noisy), np.uint8)
