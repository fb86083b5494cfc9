"""Segment any photo with the network: loose pieces, scraps, built parts and heaps."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Points,
    signed_area,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.plane.tabs import count_tabs
from puzzle_nodes.model.puzzle.observation import SMALLEST_PIECE_PX, of_a_grid
from puzzle_nodes.vision.contours.outline import is_cut
from puzzle_nodes.vision.segmentation.blob import PIECE_LIKE, Blob, typical
from puzzle_nodes.vision.segmentation.learned.colour_model import with_colour
from puzzle_nodes.vision.segmentation.learned.figures import find_figures
from puzzle_nodes.vision.segmentation.learned.instances import (
    LIKELY,
    SURE,
    WORKING_PX,
    Instance,
    instances_at,
)
from puzzle_nodes.vision.segmentation.learned.scale import MANY, piece_size, sure_sizes
from puzzle_nodes.vision.segmentation.part import FEWEST_PIECES, LARGEST_PIECE, PAIR, Part
from puzzle_nodes.vision.segmentation.region import Region, Segmentation
from puzzle_nodes.vision.segmentation.sifting import FEWEST_PRINTED

_NEAR = 1.3
"""The network is run again if the pieces that it finds are off its size by this factor."""

_SMALLEST_HOLE = 0.5
"""In piece sizes."""

_PROBES = 4

_SAMPLE = 24
"""This many pieces show whether the others are those of a grid."""


def segment(
    image: Image, *, parted: bool = True, least_px: float = SMALLEST_PIECE_PX
) -> Segmentation | None:
    """It is quicker if pieces are known to be at least so many pixels across."""
    if (size := piece_size(image, least_px)) is None:
        return None
    found, faces = instances_at(image, WORKING_PX / size, parted, thorough=parted)
    sure = [own for own, _ in sure_sizes(found)]
    # A coarse level of the pyramid shows only the largest pieces of a random cut.
    if len(sure) >= MANY and size > _NEAR * typical(sure):
        size = typical(sure)
        found, faces = instances_at(image, WORKING_PX / size, parted, thorough=parted)
    size = typical([own for own, _ in sure_sizes(found)] or [size])
    least = np.interp(len(sure), (MANY / 2, MANY * 2), (SURE, LIKELY))
    found = [each for each in found if each.score > least]
    whole = (e for e in found if not is_cut(e.outline, e.size, image.shape, e.logits.step))
    grid = _may_be_a_grid([each for each in whole if not each.members])
    groups = _groups_among(found, size, grid)
    if faces and not grid:
        figures = find_figures(image, faces, found, size)
        found = sorted([*found, *figures], key=lambda each: -each.outline.imag.max())
    cut = [
        each
        for each in found
        if is_cut(
            each.outline,
            parted * (size if each in groups else each.size),
            image.shape,
            each.logits.step,
        )
    ]
    traced = [each for each in found if each in groups or each not in cut]
    regions, fragments = list[Region](), list[Region]()
    for rough, fine in zip(traced, with_colour(image, traced, size), strict=True):
        region = _group(rough, fine, size) if rough in groups else _loose(rough, fine)
        (fragments if rough in cut else regions).append(region)
    # What lies on a group, and not in a hole of it, is a part of it that the network has set apart.
    for group in [region for region in regions + fragments if region.joined]:
        rings = [to_xy(ring).astype(np.float32) for ring in group.rings]
        regions = [each for each in regions if each is group or not _lies_within(each, rings)]
    return Segmentation(regions, [each.outline for each in cut], fragments, faces=faces)


def loose_regions(image: Image, size: float) -> list[Region]:
    """Return what a picture shows of pieces whose size is known, each taken by itself."""
    found = instances_at(image, WORKING_PX / size)[0]
    return [_loose(each, *with_colour(image, [each], size)) for each in found]


def _groups_among(things: Sequence[Instance], size: float, grid: bool) -> set[Instance]:
    """A group shows its seams, or else is too large for a piece, and has no heap's edge.

    Among the pieces of a cut that is no grid, a large one may look like two.
    """
    large = [each for each in things if each.size**2 > PAIR * size**2 and not each.is_heap(size)]
    least, groups = FEWEST_PIECES if grid else LARGEST_PIECE, set()
    for each in large:
        part = Part.of_walls([_soft(each.outline)], size)
        sure = each.score > SURE or len(each.members) > 2 * LARGEST_PIECE or part.has_tabs()
        seamed = sure and len(each.members) > (1 if grid else 2)
        if seamed or (part.pieces > least and part.interlocks()):
            groups.add(each)
    return groups


def _may_be_a_grid(things: Sequence[Instance]) -> bool:
    if len(things) < FEWEST_PRINTED:
        return True
    some = [Blob.of_curve(_soft(each.outline)) for each in things[:: 1 + len(things) // _SAMPLE]]
    return of_a_grid([blob.corner_cost < PIECE_LIKE for blob in some], [b.size for b in some])


def _loose(rough: Instance, fine: Instance) -> Region:
    prior = Region([rough.outline], rough.chances, rough.size)
    return Region([fine.outline], fine.chances, fine.size, prior=prior)


def _group(rough: Instance, fine: Instance, size: float) -> Region:
    """A hole that a piece has left has tabs. Print of the ground's colour has none."""
    large = (each for each in fine.hollows if -signed_area(each) > (_SMALLEST_HOLE * size) ** 2)
    rings = [fine.outline, *(hole for hole in large if count_tabs(_soft(hole), size))]
    return replace(_loose(rough, fine), rings=rings, size=size, joined=True, seams=rough.on_seams)


def _lies_within(region: Region, rings: Sequence[Floats]) -> bool:
    outline = region.rings[0]
    probes = to_xy(outline[:: 1 + len(outline) // _PROBES]).tolist()
    return all(
        sum(cv2.pointPolygonTest(ring, at, False) > 0 for ring in rings) == 1 for at in probes
    )


def _soft(contour: Points) -> Points:
    return smooth_closed(contour, 1.0)
