"""One image becomes its pieces."""

from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.model.camera import Shot
from puzzle_nodes.model.geometry import Image, Points, centroid
from puzzle_nodes.model.piece import Piece, cut_sides
from puzzle_nodes.vision.background import find_foreground
from puzzle_nodes.vision.corners import find_corners
from puzzle_nodes.vision.cutout import cut_out
from puzzle_nodes.vision.dots import is_disc
from puzzle_nodes.vision.outline import trace_outlines


@dataclass(frozen=True)
class Sightings:
    """What one image shows."""

    pieces: list[Piece]
    cut_by_frame: int


def find_pieces(image: Image, name: str) -> Sightings:
    """Return the whole pieces in an image, from top to bottom, in pixels."""
    outlines, cut_by_frame = _outlines(image, grazed=True)
    pieces = []
    for outline in outlines:
        centre = centroid(outline)
        piece = _piece(outline - centre, name, centre)
        pieces.append(replace(piece, cutout=cut_out(image, outline, centre)))
    return Sightings(pieces, cut_by_frame)


def pieces_in_shot(shot: Shot) -> list[Piece]:
    """Return the whole pieces in a shot, in millimetres, or in pixels if it has no view."""
    if not shot.view or not shot.lens:
        return find_pieces(shot.image, f"shot-{shot.sequence}").pieces
    pieces = []
    for outline_px in whole_outlines(shot.image):
        outline = shot.view.table_from_pixels(shot.lens, outline_px)
        position = centroid(outline)
        piece = _piece(outline - position, f"shot-{shot.sequence}", centroid(outline_px))
        pieces.append(replace(piece, position_mm=position))
    return pieces


def whole_outlines(image: Image) -> list[Points]:
    """Return the outlines in a robot's picture, in pixels, but not those of a target's dots.

    Shots overlap, so a piece that the frame grazes is whole in another.
    """
    return [outline for outline in _outlines(image, grazed=False)[0] if not is_disc(outline)]


def _outlines(image: Image, grazed: bool) -> tuple[list[Points], int]:
    foreground = find_foreground(image)
    return ([], 0) if foreground is None else trace_outlines(foreground, grazed)


def _piece(outline: Points, name: str, centre_px: complex) -> Piece:
    corners = find_corners(outline)
    sides = None if corners is None else cut_sides(outline, corners)
    # Single precision halves the memory, and still holds a ten-thousandth of a pixel.
    sides = None if sides is None else sides.astype(np.complex64)
    return Piece(outline.astype(np.complex64), sides, name, (centre_px.real, -centre_px.imag))
