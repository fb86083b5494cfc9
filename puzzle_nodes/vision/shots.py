"""A robot's shot becomes pieces on its table."""

import math
from dataclasses import replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, centroid, signed_area, to_xy
from puzzle_nodes.model.puzzle.colours import coloured
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.robot.camera import Shot
from puzzle_nodes.model.robot.target import DOT_RADIUS_MM, sheet_mm
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.contours.snapping import snap
from puzzle_nodes.vision.contours.tracer import trace
from puzzle_nodes.vision.contours.walls import without_walls
from puzzle_nodes.vision.observing import piece_of
from puzzle_nodes.vision.pieces import find_pieces
from puzzle_nodes.vision.segmentation.blob import Blob
from puzzle_nodes.vision.segmentation.cloth import COLOURED, unshadowed
from puzzle_nodes.vision.segmentation.quick.background import find_foreground, on_frame
from puzzle_nodes.vision.segmentation.quick.blobs import regions_of
from puzzle_nodes.vision.tracking.dots import is_disc
from puzzle_nodes.vision.tracking.edges import centred_on_face
from puzzle_nodes.vision.tracking.plan_view import PlanView

_TARGET_MM = 0.8 * math.sqrt(signed_area(sheet_mm(0j).corners()))
"""On a coloured table the target's sheet stands out. A blob of this size is that."""

_LIKE_THE_SHEET = 0.04

_SMOOTH = 0.15
"""A disc whose radius spans more than this share has tabs or blanks."""


def pieces_in_shot(shot: Shot) -> list[Observation]:
    """Return the whole pieces in a shot, in millimetres, or in pixels if it has no view."""
    view, lens, name = shot.view, shot.lens, f"shot-{shot.sequence}"
    if not view or not lens:
        return find_pieces(shot.image, name).pieces
    table = np.median(shot.image[::32, ::32], axis=(0, 1))
    pieces, plan = [], PlanView(shot.image, lens, view, np.atleast_1d(table).tolist())
    outlines, printed, _ = whole_outlines(shot.image, plan.mm_per_px, view.nadir_px(lens))
    for outline_px in outlines:
        outline = view.table_from_pixels(lens, outline_px)
        outline = centred_on_face(plan, outline) if printed else outline
        position, seen_at = centroid(outline), centroid(outline_px)
        piece = piece_of(outline, find_corners(outline), name, position)
        piece = replace(piece, position_mm=position, centre_px=(seen_at.real, -seen_at.imag))
        if shot.image.ndim == 3:
            own = plan.portrait(outline)
            piece = replace(coloured(piece, own), cutout=own.as_cutout())
        pieces.append(piece)
    return pieces


def whole_outlines(
    image: Image, mm_per_px: float, nadir_px: complex
) -> tuple[list[Points], bool, list[Points]]:
    """Return a robot's picture's outlines in pixels, if they may be printed, and those it cuts.

    Shots overlap, so a piece that the frame grazes is whole in another. A target is no piece.
    """
    foreground = find_foreground(image)
    if foreground is None:
        return [], False, []
    table = np.median(image[::32, ::32], axis=(0, 1))
    printed = image.ndim == 3 and (
        not foreground.plain or np.ptp(table) > COLOURED or table.min() > 128
    )
    if printed:
        foreground = find_foreground(image, any_colour=True) or foreground
        foreground = unshadowed(image, foreground, table, mm_per_px)
    regions = regions_of(foreground, False, _TARGET_MM / mm_per_px if printed else math.inf)[0]
    traced = (trace(region, image).outline for region in regions)
    outlines = [outline for outline in traced if not _is_mark(outline * mm_per_px)]
    if printed and outlines:
        size = math.sqrt(np.median(list(map(signed_area, outlines))))
        outlines = without_walls(image, snap(image, outlines, size, walls=True), nadir_px)
    cut = [
        Blob.of_contour(contour).outline
        for size, contour in foreground.blobs
        if on_frame(contour, image.shape) and (not printed or size * mm_per_px < _TARGET_MM)
    ]
    return outlines, bool(printed), cut


def _is_mark(outline_mm: Points) -> bool:
    """Return whether this is the target's sheet, a dot or a round fixture.

    The middle of a round puzzle is none of them.
    """
    sides, sheet = cv2.minAreaRect(to_xy(outline_mm).astype(np.float32))[1], sheet_mm().size
    if np.allclose(sorted(sides), (sheet.imag, sheet.real), rtol=_LIKE_THE_SHEET):
        return True
    radii = np.abs(outline_mm - centroid(outline_mm))
    small = radii.mean() < 2 * DOT_RADIUS_MM
    return is_disc(outline_mm) and bool(small or np.ptp(radii) < _SMOOTH * radii.mean())
