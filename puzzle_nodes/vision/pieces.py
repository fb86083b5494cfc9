"""One image becomes its pieces: segment, trace, observe, and measure the slant."""

from dataclasses import replace
from functools import partial

import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, signed_area
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.colours import any_printed
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import typical_size
from puzzle_nodes.model.stages import Traces, finished
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.contours.tracer import Trace, trace
from puzzle_nodes.vision.detections import Detections
from puzzle_nodes.vision.observing import pictured, size_of
from puzzle_nodes.vision.rectification.markers import find_markers
from puzzle_nodes.vision.rectification.perspective import Rectification
from puzzle_nodes.vision.rectification.slant import (
    Cornered,
    are_alike,
    corners_in,
    find_slant,
)
from puzzle_nodes.vision.rectification.walls import without_walls
from puzzle_nodes.vision.scaling import shrunk_quickly
from puzzle_nodes.vision.segmentation.blob import typical
from puzzle_nodes.vision.segmentation.learned.instances import WORKING_PX, instances_at
from puzzle_nodes.vision.segmentation.learned.leftovers import like_puzzle, unclaimed
from puzzle_nodes.vision.segmentation.learned.segmenter import segment
from puzzle_nodes.vision.segmentation.lighting import find_light
from puzzle_nodes.vision.segmentation.quick.background import Foreground, find_foreground
from puzzle_nodes.vision.segmentation.quick.segmenter import segment_quickly
from puzzle_nodes.vision.segmentation.region import Segmentation, Segmenter
from puzzle_nodes.vision.segmentation.sifting import sift

_PROOF = 4
"""So many things with tabs, all of one colour, are no clutter."""

_MOST_PIXELS = 100_000_000
"""A larger picture is traced at half its size, which bounds the memory. Neither a phone's lens nor
a scan at 1,200 dpi shows more of a piece's edge than that copy does."""

_NO_MARKERS: Points = np.zeros((0, 4), complex)


def find_pieces(image: Image, name: str) -> Detections:
    """Return the whole pieces and joined groups in an image, from top to bottom, in pixels."""
    if image.shape[0] * image.shape[1] > _MOST_PIXELS:
        return find_pieces(shrunk_quickly(image, 0.5)[0], name).doubled()
    foreground = find_foreground(image)
    if foreground:
        finished(
            f"Foreground of {name}", lambda: Traces(255 * (foreground.mask > 0).view(np.uint8))
        )
    quick, sound = _detect(image, name, partial(segment_quickly, foreground=foreground))
    if quick:
        _show("Threshold", name, image, quick)
        if foreground and _is_proven(image, quick, sound, foreground):
            return _with_other_colours(image, quick) if quick.plain and foreground.mixed else quick
    learned = _detect(image, name, segment)[0] or Detections([])
    _show("Network", name, image, learned)
    if quick and quick.plain:
        agree = [each.is_group for each in quick.seen] == [each.is_group for each in learned.seen]
        return quick if agree or (_is_grey(image) and not learned.seen) else learned
    return learned


def _detect(image: Image, name: str, segmenter: Segmenter) -> tuple[Detections | None, int]:
    """Return what a segmenter finds, and how many of those things have a piece's looks."""
    if (found := segmenter(image)) is None:
        return None, 0
    traces = [trace(region, image) for region in found.regions]
    pieces, scraps, sound, slant = _measured(image, found, traces)
    if slant and traces and (faces := without_walls(image, traces, slant)):
        pieces, scraps, sound, slant = _measured(image, found, traces := faces)
    groups, loose = ([t for t in traces if bool(t.pitch) == joined] for joined in (True, False))
    printed, traced = image.ndim == 3 or not found.plain, {id(t.outline): t for t in loose}
    light = None if found.plain else find_light(image, traces)
    seen = [pictured(image, name, traced[id(own)], its, printed, light) for own, its in pieces]
    if found.plain and image.ndim == 3 and any_printed(seen):
        return None, 0

    def whole(group: Trace) -> Observation:
        return pictured(image, name, group, None, printed, light)

    seen = [*map(whole, groups), *seen]
    detections = Detections(
        seen,
        found.cut,
        [whole(trace(region, image)) for region in found.fragments],
        scraps,
        like_puzzle(scraps, typical_size(seen)) if scraps else [],
        corners_in(pieces if are_alike(pieces) else []),
        slant,
        found.plain,
    )
    return _with_unused(detections, found.faces, are_alike(pieces) or not pieces), sound


def _measured(
    image: Image, found: Segmentation, traces: list[Trace]
) -> tuple[list[Cornered], list[Points], int, Rectification | None]:
    """Return the loose pieces, the scraps, how many are sound, and what undoes the slant."""
    outlines = [each.outline for each in traces if not each.pitch]
    if found.plain:
        pieces, scraps, sound, markers = _sifted(image, outlines)
    else:
        pieces, scraps = [(outline, find_corners(outline)) for outline in outlines], []
        sound, markers = len(corners_in(pieces)), _markers(image, outlines)[0]
    joined = [region for region in found.regions + found.fragments if region.joined]
    return pieces, scraps, sound, find_slant(image, pieces, joined, markers, found.plain)


def _markers(image: Image, outlines: list[Points]) -> tuple[Points, list[Points]]:
    if not outlines:
        return _NO_MARKERS, []
    return find_markers(image, typical(list(map(size_of, outlines))), outlines)


def _sifted(
    image: Image, outlines: list[Points]
) -> tuple[list[Cornered], list[Points], int, Points]:
    """Return the pieces among things of one colour, the scraps, how many are sound, and markers."""
    sifted, markers = sift(outlines, True), _NO_MARKERS
    if sifted.sound and sifted.convex > 2:
        markers, kept = _markers(image, [outline for outline, _ in sifted.pieces])
        if len(kept) < len(sifted.pieces):
            sifted = replace(sift(kept, True), scraps=sifted.scraps)
    return sifted.pieces, sifted.scraps, sifted.sound, markers


def _is_proven(image: Image, quick: Detections, sound: int, foreground: Foreground) -> bool:
    """Return whether what stands out is pieces, and not a sheet on which the real ones lie."""
    if not quick.plain:
        return sound == len(quick.seen)
    if any(each.is_group for each in quick.seen):
        return True
    if 2 * sound <= len(quick.seen):
        return False
    standing_out = 16 * np.count_nonzero(foreground.mask[::4, ::4])
    enough = sound >= _PROOF and sum(map(signed_area, quick.outlines_px)) > standing_out / 4
    return enough or _is_grey(image)


def _is_grey(image: Image) -> bool:
    """Return whether it may be a mask, in which anything at all is a piece."""
    return image.ndim == 2 or not np.ptp(image[::16, ::16], axis=2).any()


def _with_other_colours(image: Image, plain: Detections) -> Detections:
    """A threshold misses a piece of another colour, such as one that lies the other way up."""
    return _with_unused(plain, instances_at(image, WORKING_PX / typical_size(plain.seen))[1])


def _with_unused(found: Detections, faces: Patch | None, grid: bool = True) -> Detections:
    if not faces:
        return found
    size = typical_size(found.seen) if found.seen else WORKING_PX * faces.step
    rest = unclaimed(faces, found.outlines_px + found.cut_px + found.unused_px, size)
    return replace(found, unused_px=found.unused_px + like_puzzle(rest, size, grid))


def _show(stage: str, name: str, image: Image, found: Detections) -> None:
    finished(
        f"{stage} of {name}",
        lambda: Traces(image, found.outlines_px),
        cornered=sum(each.sides is not None for each in found.seen),
        groups=sum(each.is_group for each in found.seen),
        cut=len(found.cut_px),
        unused=len(found.unused_px),
    )
