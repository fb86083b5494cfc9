"""A robot's shot becomes pieces on its table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Image,
    Points,
    centroid,
    to_xy,
)
from puzzle_nodes.model.puzzle.colours import coloured
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.robot.camera import Shot
from puzzle_nodes.model.robot.target import DOT_RADIUS_MM, sheet_mm
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.contours.tracer import Trace, trace
from puzzle_nodes.vision.observing import piece_of
from puzzle_nodes.vision.pieces import find_pieces
from puzzle_nodes.vision.segmentation.learned.segmenter import segment
from puzzle_nodes.vision.segmentation.quick.background import find_foreground
from puzzle_nodes.vision.segmentation.quick.segmenter import segment_quickly
from puzzle_nodes.vision.tracking.dots import is_disc
from puzzle_nodes.vision.tracking.edges import centred_on_face
from puzzle_nodes.vision.tracking.plan_view import PlanView

_COLOURED = 40
"""A table whose channels differ by this much has a hue."""

_LEAST_MM = 10.0
"""The usual piece of a puzzle is at least so wide."""

_LIKE_THE_SHEET = 0.04

_SMOOTH = 0.15
"""A disc whose radius spans more than this share has tabs or blanks."""


@dataclass(frozen=True, eq=False)
class Things:
    """What a robot's picture shows, in its pixels. Pieces that touch are one thing."""

    whole: list[Trace] = field(default_factory=list)
    cut: list[Points] = field(default_factory=list)
    printed: bool = False


def pieces_in_shot(shot: Shot) -> list[Observation]:
    """Return a shot's whole pieces and groups, in millimetres, or in pixels if it has no view."""
    view, lens, name = shot.view, shot.lens, f"shot-{shot.sequence}"
    if not view or not lens:
        return find_pieces(shot.image, name).pieces
    table = np.median(shot.image[::32, ::32], axis=(0, 1))
    pieces, plan = [], PlanView(shot.image, lens, view, np.atleast_1d(table).tolist())
    things = things_in(shot.image, plan.mm_per_px)
    for thing in things.whole:
        outline, *holes = (view.table_from_pixels(lens, ring) for ring in thing.rings)
        outline = centred_on_face(plan, outline) if things.printed and not thing.pitch else outline
        position, seen_at = centroid(outline), centroid(thing.outline)
        piece = replace(
            piece_of(outline, None if thing.pitch else find_corners(outline), name, position),
            position_mm=position,
            centre_px=(seen_at.real, -seen_at.imag),
            pitch=thing.pitch and thing.pitch * plan.mm_per_px,
            holes=tuple((hole[::-1] - position).astype(np.complex64) for hole in holes),
        )
        if shot.image.ndim == 3:
            own = plan.portrait(outline)
            piece = replace(piece if thing.pitch else coloured(piece, own), cutout=own.as_cutout())
        pieces.append(piece)
    return pieces


def things_in(image: Image, mm_per_px: float, ground: Sequence[float] = ()) -> Things:
    """Shots overlap, so a piece that the frame grazes is whole in another. A target is no piece.

    Unless the colour of the `ground` is given, most of the picture must be bare table.
    """
    if (foreground := find_foreground(image, ground=ground)) is None:
        return Things()
    table = np.array(ground) if ground else np.median(image[::32, ::32], axis=(0, 1))
    printed = image.ndim == 3 and bool(
        not foreground.plain or np.ptp(table) > _COLOURED or table.min() > 128
    )
    if printed:
        found = segment(image, parted=False, least_px=_LEAST_MM / mm_per_px)
    else:
        found = segment_quickly(image, replace(foreground, plain=True), parted=False)
    if found is None:
        return Things(printed=printed)
    traces = (trace(region, image) for region in found.regions)
    return Things([t for t in traces if not _is_mark(t.outline * mm_per_px)], found.cut, printed)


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
