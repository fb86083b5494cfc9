"""One image becomes its pieces."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from puzzle_nodes.model.colours import any_printed
from puzzle_nodes.model.geometry import (
    Image,
    Points,
    centroid,
    resample_closed,
    signed_area,
)
from puzzle_nodes.model.observation import OUTLINE_POINTS, Observation, of_a_grid
from puzzle_nodes.model.pose import Box
from puzzle_nodes.vision.built.finding import Built, find_built
from puzzle_nodes.vision.built.part import Part
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.contours.level_set import onto_edge, sigmas_along, zero_crossing
from puzzle_nodes.vision.contours.outline import is_cut, trace_outlines
from puzzle_nodes.vision.observing import group_of, lit, pictured, size_of
from puzzle_nodes.vision.rectification.markers import find_markers
from puzzle_nodes.vision.rectification.perspective import (
    Rectification,
    corners_of_quadrilateral,
    find_rectification,
)
from puzzle_nodes.vision.rectification.sheet import find_sheet
from puzzle_nodes.vision.segmentation.background import Foreground, find_foreground
from puzzle_nodes.vision.segmentation.blob import typical
from puzzle_nodes.vision.segmentation.colour_model import with_colour
from puzzle_nodes.vision.segmentation.instances import find_instances
from puzzle_nodes.vision.segmentation.keying import keyed_pieces
from puzzle_nodes.vision.segmentation.lighting import light_gains
from puzzle_nodes.vision.segmentation.sifting import sift

_PROOF = 4
"""So many things with tabs, all of one colour, are no clutter."""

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
    plain, sound = _by_threshold(image, name, foreground)
    grey = _is_grey(image)
    if plain and 2 * sound > len(plain.pieces) and (grey or _proven(plain, sound, foreground)):
        return plain
    seen = (None if plain else _by_key(image, name)) or _by_network(image, name)
    if plain and (len(plain.pieces) == len(seen.pieces) or (grey and not seen.pieces)):
        return plain
    return seen


def _proven(plain: Detections, sound: int, foreground: Foreground | None) -> bool:
    """Return whether what stands out is pieces, and not a sheet on which the real ones lie."""
    standing_out = 16 * np.count_nonzero(foreground.mask[::4, ::4]) if foreground else 0
    return sound >= _PROOF and sum(map(signed_area, plain.outlines_px)) > standing_out / 4


def _is_grey(image: Image) -> bool:
    """Return whether it may be a mask, in which anything at all is a piece."""
    return image.ndim == 2 or not np.ptp(image[::16, ::16], axis=2).any()


def _by_threshold(
    image: Image, name: str, foreground: Foreground | None
) -> tuple[Detections | None, int]:
    """Return the things of one colour on a ground of another, and how many look like pieces."""
    if not foreground or not foreground.plain:
        return None, 0
    outlines, cut_by_frame = trace_outlines(foreground, loose=True)
    sifted = sift(outlines, True)
    markers: Points = np.zeros((0, 4), complex)
    if sifted.sound and sifted.convex > 2:
        outlines = [outline for outline, _ in sifted.pieces]
        markers, kept = find_markers(image, typical(list(map(size_of, outlines))), outlines)
        if len(kept) < len(outlines):
            sifted = replace(sift(kept, True), scraps=sifted.scraps)
    pieces, rectified = _observed(image, name, sifted.pieces, sifted.grid, markers, plain=True)
    if image.ndim == 3 and any_printed(pieces):
        return None, 0
    outlines = [outline for outline, _ in sifted.pieces]
    return Detections(pieces, cut_by_frame, outlines, sifted.scraps, rectified, True), sifted.sound


def _by_key(image: Image, name: str) -> Detections | None:
    if not (found := keyed_pieces(image)):
        return None
    outlines = [outline for outline, _ in found]
    pieces, rectified = _observed(image, name, found, True, np.zeros((0, 4), complex), plain=True)
    pieces = list(map(lit, pieces, light_gains(image, outlines)))
    return Detections(pieces, 0, outlines, [], rectified)


def _by_network(image: Image, name: str) -> Detections:
    instances = find_instances(image)
    whole = [i for i in instances if not is_cut(i.outline, i.size, image.shape, i.logits.step)]
    if not whole:
        return Detections([], len(instances))
    size = typical([each.size for each in whole])
    fine = with_colour(image, whole, size)
    outlines = [onto_edge(zero_crossing(each), image, each.logits.step) for each in fine]
    sigmas = map(sigmas_along, outlines, fine, whole)
    found = [(outline, find_corners(outline)) for outline in outlines]
    grid = of_a_grid([corners is not None for _, corners in found], list(map(size_of, outlines)))
    markers, _ = find_markers(image, size, outlines)
    pieces, rectified = _observed(image, name, found, grid, markers, plain=False)
    pieces = [replace(piece, sigmas=own) for piece, own in zip(pieces, sigmas, strict=True)]
    pieces = list(map(lit, pieces, light_gains(image, outlines)))
    return Detections(pieces, len(instances) - len(whole), outlines, [], rectified)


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
        pieces = [group_of(image, name, part) for part in parts]
        pieces += [pictured(image, name, *each, printed) for each in sifted.pieces]
    outlines = [part.outline for part in parts] + loose
    holes = [hole for part in parts for hole in part.holes]
    return Detections(
        pieces, built.cut_by_frame, outlines, sifted.scraps, bool(homography), built.plain, holes
    )


def _observed(
    image: Image,
    name: str,
    found: list[tuple[Points, Points | None]],
    grid: bool,
    markers: Points,
    plain: bool,
) -> tuple[list[Observation], bool]:
    """Return the pieces with these outlines and corners, and whether a slant was undone."""
    outlines = [outline for outline, _ in found]
    corners: Points = np.array([each for _, each in found if each is not None]).reshape(-1, 4)
    # A slant makes a grid's pieces unequal too, so it is their corners that tell.
    alike = grid or len(corners) > _CORNERED * len(outlines)
    if not alike:
        corners = np.array([Box.around(outline).corners() for outline in outlines])
    sheet = None
    if not plain and len(corners) and len(markers) < 3:
        sheet = find_sheet(image, corners.mean(axis=1))
    if homography := find_rectification(image.shape, markers, sheet, corners, alike):
        return _rectified(image, name, outlines, homography), True
    return [pictured(image, name, *each, image.ndim == 3 or not plain) for each in found], False


def _rectified(
    image: Image,
    name: str,
    outlines: list[Points],
    homography: Rectification,
    parts: Sequence[Part] = (),
) -> list[Observation]:
    every = np.concatenate([part.outline for part in parts] + outlines)
    margin = (parts[0].pitch if parts else size_of(outlines[0])) / 4
    from_above, homography = homography.warp(
        image, Box.around(homography.apply(every)).grown(margin)
    )
    pieces = []
    for part in parts:
        laid = Part.of_walls([homography.apply(wall) for wall in part.walls], part.pitch)
        seen = complex(homography.inverse().apply(np.array(centroid(laid.outline))))
        pieces.append(replace(group_of(from_above, name, laid), centre_px=(seen.real, -seen.imag)))
    for outline_px in outlines:
        outline = resample_closed(homography.apply(outline_px), OUTLINE_POINTS)
        piece = pictured(from_above, name, outline, find_corners(outline), True)
        seen = centroid(outline_px)
        pieces.append(replace(piece, centre_px=(seen.real, -seen.imag)))
    return pieces
