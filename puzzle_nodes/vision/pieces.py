"""One image becomes its pieces."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Image,
    Points,
    centroid,
    resample_closed,
    signed_area,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.colours import any_printed
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS, Observation, of_a_grid
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.model.stages import Traces, finished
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
from puzzle_nodes.vision.scaling import enlarged, shrunk_quickly
from puzzle_nodes.vision.segmentation.background import Foreground, find_foreground
from puzzle_nodes.vision.segmentation.blob import typical
from puzzle_nodes.vision.segmentation.colour_model import with_colour
from puzzle_nodes.vision.segmentation.instances import WORKING_PX, find_instances, segmented
from puzzle_nodes.vision.segmentation.keying import keyed_pieces
from puzzle_nodes.vision.segmentation.leftovers import like_puzzle, unclaimed
from puzzle_nodes.vision.segmentation.lighting import light_gains
from puzzle_nodes.vision.segmentation.sifting import sift

_PROOF = 4
"""So many things with tabs, all of one colour, are no clutter."""

_CORNERED = 0.9
"""Pieces of very different sizes are of one grid only if this share of them has corners."""

_MOST_PIXELS = 100_000_000
"""A larger picture is traced at half its size, which bounds the memory. Neither a phone's lens nor
a scan at 1,200 dpi shows more of a piece's edge than that copy does."""

_RIM_STEP = OUTLINE_POINTS // 24
"""Two dozen points of a piece's outline tell whether it lies on a sheet."""


@dataclass(frozen=True)
class Detections:
    """What one image shows."""

    pieces: list[Observation]
    cut_px: list[Points]
    """The outlines of the pieces that the frame cuts."""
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
    unused_px: list[Points] = field(default_factory=list)
    """Those of things that look like puzzle, but were not taken for pieces."""

    @property
    def cut_by_frame(self) -> int:
        return len(self.cut_px)


def find_pieces(image: Image, name: str) -> Detections:
    """Return the whole pieces in an image, from top to bottom, in pixels.

    A built part counts as one, and comes first.
    """
    if image.shape[0] * image.shape[1] > _MOST_PIXELS:
        return _doubled(find_pieces(shrunk_quickly(image, 0.5)[0], name))
    foreground = find_foreground(image)
    if foreground:
        finished(
            f"Foreground of {name}", lambda: Traces(255 * (foreground.mask > 0).view(np.uint8))
        )
    if built := find_built(image, foreground):
        return _shown("Built parts", name, image, _with_parts(image, name, built))
    # One threshold is many times quicker, and truer, where two colours are all there is.
    plain, sound = _by_threshold(image, name, foreground)
    grey, plain = _is_grey(image), plain and _shown("Threshold", name, image, plain)
    if plain and 2 * sound > len(plain.pieces) and (grey or _proven(plain, sound, foreground)):
        return _with_other_colours(image, plain) if foreground and foreground.mixed else plain
    if keyed := None if plain else _by_key(image, name):
        return _shown("Colour key", name, image, keyed)
    seen = _shown("Network", name, image, _by_network(image, name))
    if plain and (len(plain.pieces) == len(seen.pieces) or (grey and not seen.pieces)):
        return plain
    return seen


def _shown(stage: str, name: str, image: Image, found: Detections) -> Detections:
    counts = {"cut": len(found.cut_px), "unused": len(found.unused_px)}
    cornered = sum(piece.sides is not None for piece in found.pieces)
    finished(
        f"{stage} of {name}", lambda: Traces(image, found.outlines_px), cornered=cornered, **counts
    )
    return found


def _doubled(half: Detections) -> Detections:
    """Return what was found in a copy of half the size, in the picture's own pixels."""

    def whole(outlines: list[Points]) -> list[Points]:
        return [enlarged(outline, 0.5 + 0.5j) for outline in outlines]

    centres = enlarged(np.array([piece.seen_at for piece in half.pieces], complex), 0.5 + 0.5j)
    return replace(
        half,
        pieces=[
            replace(piece.resized(2), scale=1.0, centre_px=(centre.real, -centre.imag))
            for piece, centre in zip(half.pieces, centres.tolist(), strict=True)
        ],
        cut_px=whole(half.cut_px),
        outlines_px=whole(half.outlines_px),
        scraps_px=whole(half.scraps_px),
        holes_px=whole(half.holes_px),
        unused_px=whole(half.unused_px),
    )


def _with_other_colours(image: Image, plain: Detections) -> Detections:
    """A threshold misses a piece of another colour, such as one that lies the other way up."""
    size = typical_size(plain.pieces)
    faces = segmented(image, WORKING_PX / size)[1]
    unused = _unused(faces, plain.outlines_px + plain.cut_px + plain.unused_px, size)
    return replace(plain, unused_px=plain.unused_px + unused)


def _unused(
    faces: Patch | None, outlines: list[Points], size: float, grid: bool = True
) -> list[Points]:
    return like_puzzle(unclaimed(faces, outlines, size), size, grid) if faces else []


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
    outlines, cut = trace_outlines(foreground, loose=True)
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
    unused = like_puzzle(sifted.scraps, typical_size(pieces)) if sifted.scraps else []
    found = Detections(pieces, cut, outlines, sifted.scraps, rectified, True, unused_px=unused)
    return found, sifted.sound


def _by_key(image: Image, name: str) -> Detections | None:
    if not (found := keyed_pieces(image)):
        return None
    outlines = [outline for outline, _ in found]
    pieces, rectified = _observed(image, name, found, True, np.zeros((0, 4), complex), plain=True)
    pieces = list(map(lit, pieces, light_gains(image, outlines)))
    return Detections(pieces, [], outlines, [], rectified)


def _by_network(image: Image, name: str) -> Detections:
    instances, faces = find_instances(image)
    whole = [i for i in instances if not is_cut(i.outline, i.size, image.shape, i.logits.step)]
    cut = [each.outline for each in instances if each not in whole]
    if not whole:
        return Detections(
            [], cut, unused_px=_unused(faces, cut, WORKING_PX * faces.step) if faces else []
        )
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
    unused = _unused(faces, outlines + cut, size, grid)
    return Detections(pieces, cut, outlines, [], rectified, unused_px=unused)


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
    cut, unused = built.cut_by_frame, like_puzzle(sifted.scraps, parts[0].pitch)
    return Detections(
        pieces, cut, outlines, sifted.scraps, bool(homography), built.plain, holes, unused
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
        # By its middle alone, one plain piece would pass for the sheet on which it lies.
        sheet = find_sheet(image, np.concatenate([outline[::_RIM_STEP] for outline in outlines]))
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
