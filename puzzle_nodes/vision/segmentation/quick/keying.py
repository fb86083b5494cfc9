"""Find printed pieces by a colour key, where a picture leaves no doubt about them.

That is so of a clean scan on a strong colour that the print lacks. It is many times quicker than
the network. Any shadow, clutter, contact or print of the ground's colour rules it out.
"""

import math

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Image,
    Ints,
    Points,
    outward_normals,
    resample_closed,
    signed_area,
    smooth_closed,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.vision.contours.outline import shave, trace_edge
from puzzle_nodes.vision.contours.tracer import distances_to, trace
from puzzle_nodes.vision.segmentation.learned.segmenter import loose_regions
from puzzle_nodes.vision.segmentation.quick.background import (
    COLOURED,
    Foreground,
    find_foreground,
    on_frame,
    rim_colour,
)
from puzzle_nodes.vision.segmentation.region import Region
from puzzle_nodes.vision.segmentation.sifting import FEWEST_PRINTED, is_convex

_ONE_SIZE = 1.35
"""The largest piece of a grid is within this ratio of the smallest. Two that touch are not."""

_MOST_STRAY = 0.01
"""The share of what stands out that may lie outside the pieces, as dust does."""

_MOST_HOLES = 1e-4
"""The share of the faces that may have the ground's colour. With more, a whole tab may have it."""

_BESIDE, _LEAST_BESIDE_PX = 0.02, 2.5
"""How far to either side an edge is read, in piece sizes, and so as to be clear of its blur."""

_SHARP = 3.0
"""All along an edge, the face differs from the ground this many times as much as the other side."""

_MARGIN = 0.4
"""The network is shown so many piece sizes around the piece that it checks."""

_AGREEING, _AGREEING_PX = 0.003, 0.35
"""The network's own mean error on a clean scan is under so many piece sizes, or so many pixels."""


def keyed_regions(image: Image) -> list[Region]:
    """Return the pieces from top to bottom, or none if any is in doubt."""
    # On white or black, a margin of that colour could be lost and leave no sign.
    if np.ptp(rim_colour(image)) <= COLOURED:
        return []
    foreground = find_foreground(image, any_colour=True)
    if not foreground or not _shows_only_pieces(foreground):
        return []
    contrast, found, outlines = Patch(foreground.contrast, 0j, 1), [], []
    for size, contour in sorted(foreground.blobs, key=lambda blob: _top_left(blob[1])):
        # The mask ends at the foot of the edge, too far out for one step to reach its middle.
        found.append(
            Region([trace_edge(contrast.image, shave(contour, size), size)], contrast, size)
        )
        outlines.append(outline := trace(found[-1], image).outline)
        if not _is_sharp(contrast.image, outline, size) or is_convex(outline, size):
            return []
    # A camera shows the widest side walls far from its middle.
    middle = complex(image.shape[1], -image.shape[0]) / 2
    farthest = max(outlines, key=lambda each: abs(each.mean() - middle))
    return found if _network_agrees(image, farthest) else []


def _top_left(contour: Ints) -> tuple[int, int]:
    left, top, _, _ = cv2.boundingRect(contour)
    return top, left


def _network_agrees(image: Image, outline: Points) -> bool:
    """A crisp shadow or a side wall has a sharp edge too, and only the network knows those."""
    size = math.sqrt(signed_area(outline))
    near = Patch.around(image, outline, _MARGIN * size, 1)
    for region in loose_regions(near.image, size):
        traced = trace(region, near.image).outline + near.first_pixel
        apart = distances_to(outline, resample_closed(traced, 4 * len(traced)))
        if apart.mean() < max(_AGREEING * size, _AGREEING_PX):
            return True
    return False


def _shows_only_pieces(foreground: Foreground) -> bool:
    """Return whether the mask is many whole things of one size, with no holes in them."""
    mask, sizes = foreground.mask, [size for size, _ in foreground.blobs]
    contours = [contour for _, contour in foreground.blobs]
    if len(sizes) < FEWEST_PRINTED or max(sizes) > _ONE_SIZE * min(sizes):
        return False
    if any(on_frame(contour, mask.shape) for contour in contours):
        return False
    faces = cv2.fillPoly(np.zeros_like(mask), contours, (1,))
    area, shown = cv2.countNonZero(faces), cv2.countNonZero(cv2.bitwise_and(faces, mask))
    holes, stray = area - shown, cv2.countNonZero(mask) - shown
    return holes <= _MOST_HOLES * area and stray <= _MOST_STRAY * area


def _is_sharp(contrast: Image, outline: Points, size: float) -> bool:
    reach = max(_BESIDE * size, _LEAST_BESIDE_PX)
    across = reach * outward_normals(smooth_closed(outline, 2))
    near = Patch.around(contrast, outline, reach, 1)
    inner, outer = near.colours_at(np.stack([outline - across, outline + across]))
    return bool((inner > _SHARP * outer).all())
