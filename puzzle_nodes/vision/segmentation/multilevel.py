"""Find the pieces in a picture that no one threshold divides: each is taken at its best level.

The connected components at every level are region proposals, and non-maximum suppression picks
among them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from puzzle_nodes.model.geometry import Floats, Image, Points, to_xy
from puzzle_nodes.model.observation import DUST, SMALLEST_PIECE_PX, of_a_grid
from puzzle_nodes.vision.segmentation.blob import PIECE_LIKE, Blob, typical
from puzzle_nodes.vision.segmentation.ground import foreignness
from puzzle_nodes.vision.segmentation.levels import (
    BRIGHTNESS_LEVELS,
    EDGE_LEVELS,
    blobs_in,
    by_brightness,
    enlarged,
    off_the_ground,
    sharp_edges,
    shrunk,
)
from puzzle_nodes.vision.segmentation.proposals import RegionProposal
from puzzle_nodes.vision.segmentation.sifting import FEWEST_PRINTED
from puzzle_nodes.vision.segmentation.touching import TWO_PIECES

_PYRAMID_PX = (800, 1600, 3200)
"""The long side of the copies in which the pieces' size is sought, until one shows it."""

_RESOLVED_PX = 30
"""Pieces that look smaller than this in a copy may be missed, so a larger copy is tried."""

_MANY_CORNERED = 30
"""One piece gives a blob at each of several levels."""

_WORKING_PX = 100
"""The picture is shrunk until its pieces are of this size."""

_GROUND = 2.5
"""A smooth region of this many pieces' area is no part of a piece."""

_THREAD = 0.06
"""Creases, hairs and the sheet's own edge are thinner than this, in piece sizes."""

_HEAP = 6.0
"""A blob of more than this many piece sizes is clutter, and no group of touching pieces."""

_FAINT, _OTHER_GROUND = 0.25, 20.0
"""A blob is a stain if its edge has less than this share of the pieces' sharpness. It is off the
sheet if what surrounds it differs from their ground by this many grey levels."""

_NEIGHBOURS = 15
_RIVALS, _AMONG = 0.2, 3.0
"""In piece sizes: proposals this close are of one piece; a thing this near may be another."""

_SOLID = 0.15
"""A blob with this claim is more than a patch of the ground."""

_FRAME_PX = 3
_SAME = 0.012
"""Blobs whose places and sizes agree to within this share are one, found at two levels."""


@dataclass(frozen=True)
class Regions:
    outlines: list[Points]
    """Rough, from top to bottom, in the picture's own pixels. None overlaps another."""
    size: float
    """Of a typical piece."""
    cut_by_frame: int


def find_regions(image: Image) -> Regions | None:
    """Return what may be pieces, or None if nothing looks like a piece."""
    full_size = _estimate_size(image)
    if full_size is None:
        return None
    small, zoom = shrunk(image, _WORKING_PX / full_size)
    size, edges = full_size * zoom.real, sharp_edges(small)
    wholes = list(_proposals(small, edges, size))
    proposals = [each for whole in wholes for each in (whole, *_grid_parts(whole, size))]
    chosen = _suppress_overlaps(proposals, np.full(len(proposals), size), edges.shape, grid=True)
    if grid := _show_a_grid(chosen):
        sizes = _sizes_near(proposals, chosen, size)
    else:
        proposals, sizes = wholes, np.full(len(wholes), size)
    chosen = _suppress_overlaps(proposals, sizes, edges.shape, grid)
    if not grid:
        chosen = [part for whole in chosen for part in whole.parts(grid) or [whole]]
    centres = np.array([proposal.blob.centre for proposal in proposals])
    chosen = [
        proposal.best_of(
            compress(proposals, abs(centres - proposal.blob.centre) < _RIVALS * near), near, grid
        )
        for proposal, near in zip(chosen, _sizes_near(chosen, chosen, size), strict=True)
    ]
    blobs = sorted(_on_the_sheet(chosen, grid), key=lambda blob: -blob.outline.imag.max())
    whole = [blob for blob in blobs if not _on_frame(blob.outline, edges.shape)]
    if not whole:
        return None
    centres = np.array([blob.centre for blob in whole])
    cut = [
        blob
        for blob in blobs
        if blob not in whole
        and blob.size < TWO_PIECES * size
        and np.abs(centres - blob.centre).min() < _AMONG * size
    ]
    return Regions([enlarged(blob.outline, zoom) for blob in whole], full_size, len(cut))


def _estimate_size(image: Image) -> float | None:
    """Return the size of the things that look most like pieces."""
    size = None
    for longest in _PYRAMID_PX:
        small, zoom = shrunk(image, longest / max(image.shape[:2]))
        edges = sharp_edges(small)
        masks = [off_the_ground(edges, level, edges.size / 20) for level in EDGE_LEVELS[2::2]]
        blobs = [
            blob
            for mask in (*masks, *by_brightness(small, BRIGHTNESS_LEVELS[1::2]))
            for blob in blobs_in(mask, SMALLEST_PIECE_PX, math.inf)
        ]
        if seen := _usual_size(blobs):
            size = seen / zoom.real
            if seen >= _RESOLVED_PX:
                break
        if small is image:
            break
    return size


def _usual_size(blobs: list[Blob]) -> float:
    """Corners are the surer sign of a piece. A few may be those of patches on larger pieces."""
    cornered = [blob.size for blob in blobs if blob.oddness < PIECE_LIKE]
    size = typical(cornered) if cornered else 0
    if len(cornered) >= _MANY_CORNERED:
        return size
    # Noise makes small blobs that seem to have tabs.
    least = max(TWO_PIECES * size, _RESOLVED_PX)
    larger = [blob.size for blob in blobs if blob.size > least and blob.tabbed]
    return typical(larger) if sum(larger) > sum(cornered) else size


def _proposals(image: Image, edges: Floats, size: float) -> Iterator[RegionProposal]:
    seen: set[tuple[int, ...]] = set()
    for blob in _blobs(image, edges, size):
        marks = np.array([blob.centre.real, blob.centre.imag, blob.size]) / (_SAME * size)
        if (key := tuple(marks.astype(int).tolist())) in seen:
            continue
        seen.add(key)
        yield RegionProposal(blob, image, size)


def _grid_parts(whole: RegionProposal, size: float) -> list[RegionProposal]:
    heap = whole.blob.size > TWO_PIECES * size and whole.claim > _SOLID
    return whole.parts(grid=True) if heap else []


def _show_a_grid(chosen: list[RegionProposal]) -> bool:
    """Return False if enough things are plainly pieces, and yet differ as a grid's never do."""
    blobs = [each.blob for each in chosen if each.claim > _SOLID and each.blob.tabbed]
    cornered, sizes = [b.corner_cost < PIECE_LIKE for b in blobs], [b.size for b in blobs]
    return len(blobs) < FEWEST_PRINTED or of_a_grid(cornered, sizes)


def _blobs(image: Image, edges: Floats, size: float) -> Iterator[Blob]:
    width = 2 * round(_THREAD * size / 2) + 1
    disc = np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)), np.uint8)
    for level in EDGE_LEVELS:
        mask = off_the_ground(edges, level, _GROUND * size**2)
        mask = np.asarray(cv2.morphologyEx(mask, cv2.MORPH_OPEN, disc), np.uint8)
        yield from blobs_in(mask, DUST * size, _HEAP * size)
    for mask in by_brightness(image, BRIGHTNESS_LEVELS):
        for blob in blobs_in(mask, DUST * size, TWO_PIECES * size):
            if blob.oddness < PIECE_LIKE:
                yield blob


def _sizes_near(
    proposals: list[RegionProposal], chosen: list[RegionProposal], size: float
) -> Floats:
    """Return the usual size around each proposal. In a slanted photo, far pieces are smaller."""
    from scipy.spatial import KDTree  # it takes a while to load

    sure = [proposal.blob for proposal in chosen if proposal.blob.oddness < PIECE_LIKE]
    if len(sure) < 2 * _NEIGHBOURS:
        return np.full(len(proposals), size)
    places = [
        to_xy(np.array([blob.centre for blob in some]))
        for some in ([p.blob for p in proposals], sure)
    ]
    near = KDTree(places[1]).query(places[0], _NEIGHBOURS)[1]
    return np.asarray(np.median(np.array([blob.size for blob in sure])[near], axis=1))


def _suppress_overlaps(
    proposals: list[RegionProposal], sizes: Floats, shape: tuple[int, ...], grid: bool
) -> list[RegionProposal]:
    """Return the cheapest proposals that do not overlap, by greedy non-maximum suppression."""
    taken, chosen = np.zeros(shape, np.uint8), []
    for proposal, size in sorted(
        zip(proposals, sizes, strict=True), key=lambda each: each[0].cost(each[1], grid)
    ):
        where, inside = proposal.place
        if np.count_nonzero(inside & taken[where]) < 0.05 * min(proposal.blob.size, size) ** 2:
            taken[where] |= inside
            chosen.append(proposal)
    return chosen


def _on_the_sheet(proposals: list[RegionProposal], grid: bool) -> list[Blob]:
    """Return the blobs that stand out as the sure pieces do, and from the same ground."""
    blobs = [proposal.blob for proposal in proposals]
    cornered = grid and any(blob.oddness < PIECE_LIKE for blob in blobs)
    sure = np.array([b.oddness < PIECE_LIKE if cornered else b.tabbed for b in blobs], bool)
    if not sure.any():
        return []
    sharpness = np.array([proposal.sharpness for proposal in proposals])
    sharp = sharpness >= _FAINT * np.percentile(sharpness[sure], 40)
    sharp |= np.array([proposal.claim > _SOLID for proposal in proposals]) & sure
    centres, grounds = (
        np.array([b.centre for b in blobs]),
        np.array([p.surroundings.ground for p in proposals]),
    )
    # A few of the nearest pieces tell the ground, since one of them may be clutter itself.
    near = np.argsort(np.abs(centres[:, None] - centres[sure & sharp]), axis=1)[:, :5]
    usual = np.median(grounds[sure & sharp][near], axis=1)
    beside = [
        min(foreignness(one, other), foreignness(other, one)) < _OTHER_GROUND
        for one, other in zip(grounds, usual, strict=True)
    ]
    return [
        blob
        for blob, clear, same in zip(blobs, sharp, beside, strict=True)
        if clear
        and (blob.compact or (not grid and blob.flaws < PIECE_LIKE))
        and (same or blob.oddness < PIECE_LIKE / 2)
    ]


def _on_frame(outline: Points, shape: tuple[int, ...]) -> bool:
    x, y, margin = outline.real, -outline.imag, _FRAME_PX
    inward = np.minimum(np.minimum(x, shape[1] - 1 - x), np.minimum(y, shape[0] - 1 - y))
    return bool((inward < margin).mean() > 0.04)
