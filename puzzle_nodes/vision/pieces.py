"""One image becomes its pieces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from puzzle_nodes.model.colours import any_printed, colour_probes, side_colours
from puzzle_nodes.model.geometry import Image, Points, centroid, resample_closed, signed_area
from puzzle_nodes.model.observation import OUTLINE_POINTS, SIDE_POINTS, Observation, cut_sides
from puzzle_nodes.model.patch import Patch
from puzzle_nodes.model.pose import Box
from puzzle_nodes.vision.built.finding import Built, find_built
from puzzle_nodes.vision.built.part import Part
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.contours.outline import trace_outlines
from puzzle_nodes.vision.contours.snapping import snap
from puzzle_nodes.vision.rectification.markers import find_markers
from puzzle_nodes.vision.rectification.perspective import (
    Rectification,
    corners_of_quadrilateral,
    find_rectification,
)
from puzzle_nodes.vision.rectification.sheet import find_sheet
from puzzle_nodes.vision.segmentation.background import Foreground, find_foreground
from puzzle_nodes.vision.segmentation.blob import typical
from puzzle_nodes.vision.segmentation.lighting import light_gains
from puzzle_nodes.vision.segmentation.multilevel import find_regions
from puzzle_nodes.vision.segmentation.sifting import Sifted, sift

_CUTOUT_PX = 96
"""A piece's picture is halved for as long as the piece stays this large."""

_PART_PX = 64
"""The same for each piece of a built part."""

_CUTOUT_MARGIN = 0.05

_CORNERED = 0.9
"""Pieces of very different sizes are of one grid only if this share of them has corners."""


@dataclass(frozen=True)
class Detections:
    """What one image shows."""

    pieces: list[Observation]
    cut_by_frame: int
    outlines_px: list[Points] = field(default_factory=list)
    """Each piece's outline as it lies in the image: column - i * row."""
    scraps_px: list[Points] = field(default_factory=list)
    """Those of things that are too small for pieces."""
    rectified: bool = False
    """Whether a slant was undone."""
    plain: bool = False
    """Whether they are of one colour, on a ground of another."""
    holes_px: list[Points] = field(default_factory=list)
    """The outlines of the holes in its built parts."""


def find_pieces(image: Image, name: str) -> Detections:
    """Return the whole pieces in an image, from top to bottom, in pixels.

    A built part counts as one, and comes first.
    """
    foreground = find_foreground(image)
    if built := find_built(image, foreground):
        return _with_parts(image, name, built)
    # One threshold is many times quicker, and truer, where two colours are all there is.
    seen = None
    if foreground and foreground.plain:
        sifted, cut_by_frame = _by_threshold(foreground)
        seen = _detections(image, name, sifted, cut_by_frame, plain=True)
        if image.ndim == 3 and any_printed(list(map(_with_rim, seen.pieces))):
            seen = None
        elif 2 * sifted.sound > len(sifted.pieces):
            return seen
    if regions := find_regions(image):
        sifted = sift(snap(image, regions.outlines, regions.size))
        return _detections(image, name, sifted, regions.cut_by_frame, plain=False)
    return seen or _detections(image, name, *_by_threshold(foreground), plain=False)


def _by_threshold(foreground: Foreground | None) -> tuple[Sifted, int]:
    """Return the things that stand out, and how many the frame cuts."""
    if foreground is None:
        return sift([]), 0
    outlines, cut_by_frame = trace_outlines(foreground, loose=True)
    return sift(outlines, foreground.plain), cut_by_frame


def _with_rim(piece: Observation) -> Observation:
    """Return a piece with colours even if it has no sides: those of its outline's quarters."""
    if piece.sides is not None or piece.cutout is None:
        return piece
    quarters = resample_closed(piece.outline, 4 * SIDE_POINTS).reshape(4, -1)
    return coloured(replace(piece, sides=quarters), Patch.of(piece.cutout))


def _with_parts(image: Image, name: str, built: Built) -> Detections:
    """A photo's slant is undone if a part has a whole straight rim, which is a rectangle."""
    sifted, parts = sift(built.loose, built.plain), built.parts
    loose = [outline for outline, _ in sifted.pieces]
    rim = None if built.plain else corners_of_quadrilateral(parts[0].outline)
    homography = None
    if rim is not None:
        homography = find_rectification(image.shape, np.zeros((0, 4), complex), rim, rim[None])
    if homography and not homography.suits(np.concatenate([p.outline for p in parts] + loose)):
        homography = None
    if homography:
        pieces = _rectified(image, name, loose, homography, parts)
    else:
        printed = image.ndim == 3 or not built.plain
        pieces = [_group(image, name, part) for part in parts]
        pieces += [_pictured(image, name, *each, printed) for each in sifted.pieces]
    outlines = [part.outline for part in parts] + loose
    holes = [hole for part in parts for hole in part.holes]
    return Detections(
        pieces, built.cut_by_frame, outlines, sifted.scraps, bool(homography), built.plain, holes
    )


def _detections(
    image: Image, name: str, sifted: Sifted, cut_by_frame: int, plain: bool
) -> Detections:
    outlines = [outline for outline, _ in sifted.pieces]
    markers: Points = np.zeros((0, 4), complex)
    if sifted.sound and (not plain or sifted.convex > 2):
        markers, kept = find_markers(image, typical(list(map(_size, outlines))), outlines)
        if len(kept) < len(outlines):
            outlines, sifted = kept, replace(sift(kept, plain), scraps=sifted.scraps)
    found = [each for _, each in sifted.pieces if each is not None]
    corners: Points = np.array(found).reshape(-1, 4)
    # A slant makes a grid's pieces unequal too, so it is their corners that tell.
    alike = sifted.grid or len(corners) > _CORNERED * len(outlines)
    if not alike:
        corners = np.array([Box.around(outline).corners() for outline in outlines])
    sheet = None
    if not plain and len(corners) and len(markers) < 3:
        sheet = find_sheet(image, corners.mean(axis=1))
    homography = find_rectification(image.shape, markers, sheet, corners, alike)
    if homography:
        pieces = _rectified(image, name, outlines, homography)
    else:
        printed = image.ndim == 3 or not plain
        pieces = [_pictured(image, name, *each, printed) for each in sifted.pieces]
    if not plain:
        pieces = list(map(_lit, pieces, light_gains(image, outlines)))
    return Detections(pieces, cut_by_frame, outlines, sifted.scraps, homography is not None, plain)


def _rectified(
    image: Image,
    name: str,
    outlines: list[Points],
    homography: Rectification,
    parts: Sequence[Part] = (),
) -> list[Observation]:
    every = np.concatenate([part.outline for part in parts] + outlines)
    margin = (parts[0].pitch if parts else _size(outlines[0])) / 4
    from_above, homography = homography.warp(
        image, Box.around(homography.apply(every)).grown(margin)
    )
    pieces = []
    for part in parts:
        laid = Part.of_walls([homography.apply(wall) for wall in part.walls], part.pitch)
        seen = complex(homography.inverse().apply(np.array(centroid(laid.outline))))
        pieces.append(replace(_group(from_above, name, laid), centre_px=(seen.real, -seen.imag)))
    for outline_px in outlines:
        outline = resample_closed(homography.apply(outline_px), OUTLINE_POINTS)
        piece = _pictured(from_above, name, outline, find_corners(outline), True)
        seen = centroid(outline_px)
        pieces.append(replace(piece, centre_px=(seen.real, -seen.imag)))
    return pieces


def _pictured(
    image: Image, name: str, outline: Points, corners: Points | None, printed: bool
) -> Observation:
    centre, size = centroid(outline), _size(outline)
    patch = Patch.around(image, outline, printed * _CUTOUT_MARGIN * size, size / _CUTOUT_PX)
    own = Patch(patch.image, patch.first_pixel - centre, patch.step)
    piece = replace(piece_of(outline, corners, name, centre), cutout=own.as_cutout())
    return coloured(piece, own) if printed else piece


def _group(image: Image, name: str, part: Part) -> Observation:
    centre = centroid(part.outline)
    patch = Patch.around(image, part.outline, _CUTOUT_MARGIN * part.pitch, part.pitch / _PART_PX)
    return replace(
        piece_of(part.outline, None, name, centre),
        cutout=Patch(patch.image, patch.first_pixel - centre, patch.step).as_cutout(),
        pitch=part.pitch,
        holes=tuple((hole - centre).astype(np.complex64) for hole in part.holes),
    )


def coloured(piece: Observation, patch: Patch) -> Observation:
    """Return a piece with its colours, from a picture in its own frame."""
    if piece.sides is None:
        return piece
    probes = colour_probes(piece.sides, piece.size)
    return replace(piece, colours=side_colours(patch.colours_at(probes)))


def _lit(piece: Observation, gain: float) -> Observation:
    if piece.colours is None:
        return piece
    return replace(piece, colours=np.minimum(piece.colours * gain + 0.5, 255).astype(np.uint8))


def _size(outline: Points) -> float:
    return math.sqrt(signed_area(outline))


def piece_of(outline: Points, corners: Points | None, name: str, centre: complex) -> Observation:
    """Return the piece that has this outline and centroid in a picture."""
    sides = None if corners is None else cut_sides(outline - centre, corners - centre)
    # Single precision halves the memory, and still holds a ten-thousandth of a pixel.
    sides = None if sides is None else sides.astype(np.complex64)
    own = (outline - centre).astype(np.complex64)
    return Observation(own, sides, name, (centre.real, -centre.imag))
