"""Make a region of each blob of the foreground, or of each of the pieces that touch in one."""

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, from_xy
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.tabs import count_tabs
from puzzle_nodes.model.puzzle.observation import DUST, SMALLEST_SHARE, of_a_grid
from puzzle_nodes.vision.contours.outline import is_cut, shave
from puzzle_nodes.vision.segmentation.blob import PIECE_LIKE, Blob, typical
from puzzle_nodes.vision.segmentation.quick.background import (
    Foreground,
    SizedContour,
    on_frame,
    sized,
)
from puzzle_nodes.vision.segmentation.quick.touching import CUSP, TWO_PIECES, part_touching
from puzzle_nodes.vision.segmentation.region import Region

_SAMPLE = 24
"""This many pieces show whether the others are those of a grid."""


def regions_of(foreground: Foreground, loose: bool) -> tuple[list[Region], list[Points]]:
    """Return the whole pieces, and the outlines of those that the frame cuts.

    Outlines are in pixels with y up: the centre of the pixel in row r and column c is c - ir.
    If the pieces are known to be `loose`, those that touch are parted, and one that has lost no
    more than the tip of a tab counts as whole. Small things are then left for `sift` to judge.
    """
    height, width = foreground.mask.shape
    blobs = _parted(foreground.mask, foreground.blobs) if loose else foreground.blobs
    whole, cut = [], []
    for size, contour in blobs:
        x, y, w, h = cv2.boundingRect(contour)
        touches = x == 0 or y == 0 or x + w == width or y + h == height
        if touches and (not loose or is_cut(from_xy(contour[:, 0]).conj(), size, (height, width))):
            cut.append((size, from_xy(contour[:, 0]).conj()))
        else:
            whole.append((size, y, x, contour))
    if not whole:
        return [], [outline for _, outline in cut]
    usual = typical([size for size, *_ in whole])
    whole.sort(key=lambda blob: blob[1:3])
    regions = [
        Region([shave(contour, size)], Patch(foreground.contrast, 0j, 1), size)
        for size, _, _, contour in whole
        if size >= DUST * usual
        or (size >= SMALLEST_SHARE * usual and (loose or count_tabs(from_xy(contour[:, 0]), usual)))
    ]
    return regions, [outline for size, outline in cut if size >= DUST * usual]


def _parted(mask: Image, blobs: list[SizedContour]) -> list[SizedContour]:
    sizes = [size for size, _ in blobs]
    if len(sizes) < 2:
        return blobs
    size = single_size(blobs)
    if max(sizes) <= TWO_PIECES * size:
        return blobs
    grid, parts = show_a_grid(blobs, size, mask.shape), []
    for own, contour in blobs:
        found = []
        if own > (TWO_PIECES if grid else DUST) * size:
            x, y, width, height = cv2.boundingRect(contour)
            group = np.zeros((height, width), np.uint8)
            cv2.fillPoly(group, [contour], (255,), offset=(-x, -y))
            found = part_touching(group & mask[y : y + height, x : x + width], size, grid)
            found = [part + np.array([x, y], np.int32) for part in found]
        parts += sized(found) or [(own, contour)]
    return parts


def single_size(blobs: list[SizedContour]) -> float:
    """Return the size of one piece, though many of the blobs may be several."""
    sizes = [size for size, _ in blobs]
    least = DUST * typical(sizes)
    return float(np.percentile([size for size in sizes if size >= least], 35))


def show_a_grid(blobs: list[SizedContour], size: float, shape: tuple[int, ...]) -> bool:
    """Pieces that touch are larger than the rest, but they also have notches, and do not count."""
    least = DUST * typical([own for own, _ in blobs])
    whole = [each for own, each in blobs if own >= least and not on_frame(each, shape)]
    some = list(map(Blob.of_contour, whole[:_SAMPLE]))
    single = [b for b in some if b.size <= TWO_PIECES * size or b.sharpest_notch < CUSP]
    return not single or of_a_grid(
        [blob.corner_cost < PIECE_LIKE for blob in single], [blob.size for blob in single]
    )
