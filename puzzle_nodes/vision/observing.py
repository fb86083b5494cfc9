"""Make an observation from an outline and the picture that it lies in."""

import math
from dataclasses import replace

import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, centroid, signed_area
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.colours import coloured
from puzzle_nodes.model.puzzle.observation import Observation, cut_sides
from puzzle_nodes.vision.contours.tracer import Trace
from puzzle_nodes.vision.segmentation.lighting import Light

_CUTOUT_PX = 96
"""A piece's picture is halved for as long as the piece stays this large."""

_GROUP_PX = 64
"""The same for each piece of a joined group."""

CUTOUT_MARGIN = 0.05
"""In piece sizes."""


def pictured(
    image: Image,
    name: str,
    traced: Trace,
    corners: Points | None,
    printed: bool,
    light: Light | None = None,
) -> Observation:
    outline, pitch = traced.outline, traced.pitch
    centre, size = centroid(outline), pitch or size_of(outline)
    margin = CUTOUT_MARGIN * size * bool(printed or pitch)
    patch = Patch.around(image, outline, margin, size / (_GROUP_PX if pitch else _CUTOUT_PX))
    patch = light.evened(patch) if light else patch
    own = Patch(patch.image, patch.first_pixel - centre, patch.step)
    piece = replace(
        piece_of(outline, corners, name, centre),
        cutout=own.as_cutout(),
        pitch=pitch,
        holes=tuple((hole[::-1] - centre).astype(np.complex64) for hole in traced.rings[1:]),
        sigmas=traced.sigmas,
    )
    return coloured(piece, own) if printed and not pitch else piece


def size_of(outline: Points) -> float:
    return math.sqrt(signed_area(outline))


def piece_of(outline: Points, corners: Points | None, name: str, centre: complex) -> Observation:
    """Return the piece that has this outline and centroid in a picture."""
    sides = None if corners is None else cut_sides(outline - centre, corners - centre)
    # Single precision halves the memory, and still holds a ten-thousandth of a pixel.
    sides = None if sides is None else sides.astype(np.complex64)
    own = (outline - centre).astype(np.complex64)
    return Observation(own, sides, name, (centre.real, -centre.imag))


def rings_px(seen: Observation) -> list[Points]:
    """Return the outline and the holes of what has not been rectified, where they lie."""
    return [ring.astype(complex) + seen.seen_at for ring in (seen.outline, *seen.holes)]
