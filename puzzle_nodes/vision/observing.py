"""Make an observation from an outline and the picture that it lies in."""

import math
from dataclasses import replace

import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, centroid, signed_area
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.colours import coloured
from puzzle_nodes.model.puzzle.observation import Observation, cut_sides
from puzzle_nodes.vision.built.part import Part

_CUTOUT_PX = 96
"""A piece's picture is halved for as long as the piece stays this large."""

_PART_PX = 64
"""The same for each piece of a built part."""

_CUTOUT_MARGIN = 0.05


def pictured(
    image: Image, name: str, outline: Points, corners: Points | None, printed: bool
) -> Observation:
    centre, size = centroid(outline), size_of(outline)
    patch = Patch.around(image, outline, printed * _CUTOUT_MARGIN * size, size / _CUTOUT_PX)
    own = Patch(patch.image, patch.first_pixel - centre, patch.step)
    piece = replace(piece_of(outline, corners, name, centre), cutout=own.as_cutout())
    return coloured(piece, own) if printed else piece


def group_of(image: Image, name: str, part: Part) -> Observation:
    centre = centroid(part.outline)
    patch = Patch.around(image, part.outline, _CUTOUT_MARGIN * part.pitch, part.pitch / _PART_PX)
    return replace(
        piece_of(part.outline, None, name, centre),
        cutout=Patch(patch.image, patch.first_pixel - centre, patch.step).as_cutout(),
        pitch=part.pitch,
        holes=tuple((hole - centre).astype(np.complex64) for hole in part.holes),
    )


def lit(piece: Observation, gain: float) -> Observation:
    """Return a piece as it would look in so much more light."""
    if piece.colours is None:
        return piece
    return replace(piece, colours=np.minimum(piece.colours * gain + 0.5, 255).astype(np.uint8))


def size_of(outline: Points) -> float:
    return math.sqrt(signed_area(outline))


def piece_of(outline: Points, corners: Points | None, name: str, centre: complex) -> Observation:
    """Return the piece that has this outline and centroid in a picture."""
    sides = None if corners is None else cut_sides(outline - centre, corners - centre)
    # Single precision halves the memory, and still holds a ten-thousandth of a pixel.
    sides = None if sides is None else sides.astype(np.complex64)
    own = (outline - centre).astype(np.complex64)
    return Observation(own, sides, name, (centre.real, -centre.imag))
