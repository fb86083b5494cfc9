"""Trace the outlines of the foreground to a fraction of a pixel."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.geometry import (
    Image,
    Points,
    from_xy,
    outward_normals,
    resample_closed,
    signed_area,
    smooth_closed,
)
from puzzle_nodes.model.observation import DUST, OUTLINE_POINTS, SMALLEST_PIECE_PX
from puzzle_nodes.model.patch import Patch
from puzzle_nodes.vision.contours.strips import strip_at
from puzzle_nodes.vision.segmentation.background import Foreground
from puzzle_nodes.vision.segmentation.blob import typical
from puzzle_nodes.vision.segmentation.touching import TWO_PIECES, part_touching

_PROFILE = np.linspace(-1, 1, 9, dtype=np.float32)
_EDGE_REACH = 0.008
"""How far to look for the edge on either side of the mask's, in piece sizes."""
_LEAST_REACH_PX = 2.5
"""Even a sharp lens spreads an edge over a few pixels, however small the piece."""
_WHISKER = 0.02
"""Fibres thinner than this, in piece sizes, are not part of the cut."""
# A tab's head, in piece sizes, and the most of it that may lie on the frame.
_TIP_DEPTH, _TIP_WIDTH, _GRAZE = 0.12, 0.5, 0.3


def trace_outlines(
    foreground: Foreground,
    loose: bool,
    largest: float = math.inf,
    least: float = SMALLEST_PIECE_PX,
) -> tuple[list[Points], int]:
    """Return the outlines of the whole pieces, and the number of pieces cut by the frame.

    Outlines are in pixels with y up: the centre of the pixel in row r and column c is c - ir.
    If the pieces are known to be `loose`, those that touch are parted, and one that has lost no
    more than the tip of a tab counts as whole.
    """
    height, width = foreground.mask.shape
    contours = foreground.contours
    if loose:
        contours = _parted(foreground.mask, contours)
    whole, cut = [], []
    for contour in contours:
        if len(contour) < 2 * SMALLEST_PIECE_PX:
            continue
        size = math.sqrt(cv2.contourArea(contour))
        x, y, w, h = cv2.boundingRect(contour)
        if not least <= size < largest:
            continue
        touches = x == 0 or y == 0 or x + w == width or y + h == height
        if touches and not (loose and _only_grazed(contour, size, width, height)):
            cut.append(size)
        else:
            whole.append((size, y, x, contour))
    if not whole:
        return [], len(cut)
    least = DUST * typical([size for size, *_ in whole])
    whole.sort(key=lambda blob: blob[1:3])
    outlines = [
        trace_edge(foreground.contrast, shave(contour, size), size)
        for size, _, _, contour in whole
        if size >= least
    ]
    return outlines, sum(size >= least for size in cut)


def _only_grazed(contour: NDArray[Any], size: float, width: int, height: int) -> bool:
    """Return whether all that comes near the frame is one small tip."""
    x, y = contour[:, 0].T
    inward = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    near, on = (contour[inward <= depth * size, 0] for depth in (_TIP_DEPTH, 0))
    spans = [math.hypot(*np.ptp(points, axis=0)) / size for points in (near, on)]
    return spans[0] < _TIP_WIDTH and spans[1] < _GRAZE


def _parted(mask: Image, contours: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
    sizes = [math.sqrt(cv2.contourArea(contour)) for contour in contours]
    seen = [size for size in sizes if size >= SMALLEST_PIECE_PX]
    if len(seen) < 2:
        return list(contours)
    size = float(np.percentile([size for size in seen if size >= DUST * typical(seen)], 35))
    parts = []
    for contour, own in zip(contours, sizes, strict=True):
        if own > TWO_PIECES * size:
            x, y, width, height = cv2.boundingRect(contour)
            group = np.zeros((height, width), np.uint8)
            cv2.fillPoly(group, [contour], (255,), offset=(-x, -y))
            found = part_touching(group & mask[y : y + height, x : x + width], size)
            parts += [part + np.array([x, y], np.int32) for part in found] or [contour]
        else:
            parts.append(contour)
    return parts


def shave(contour: NDArray[Any], size: float) -> Points:
    """Return a pixel contour, counter-clockwise with y up, without its whiskers and cracks."""
    points = from_xy(contour[:, 0]).conj()
    if signed_area(points) < 0:
        points = points[::-1]
    # Going out along a fibre and back, the contour covers much arc but little ground.
    reach = max(2, round(_WHISKER * size))
    for _ in range(4):
        padded = np.concatenate((points[-reach:], points, points[:reach]))
        sound = np.abs(padded[2 * reach :] - padded[: -2 * reach]) > 0.9 * reach
        if sound.all() or sound.sum() < 2 * SMALLEST_PIECE_PX:
            break
        points = points[sound]
    return points


def trace_edge(
    contrast: Image, contour: Points, size: float, count: int = OUTLINE_POINTS
) -> Points:
    """Move a pixel contour to where the contrast is halfway between its two sides.

    The piece, which is of this size, lies on its left. The result has `count` points.
    """
    rough = resample_closed(smooth_closed(contour, max(1.0, 0.004 * size)), 2 * count)
    spacing = abs(rough[1] - rough[0])
    across = outward_normals(smooth_closed(rough, max(1.5, 1 / spacing)))
    across *= max(_LEAST_REACH_PX, _EDGE_REACH * size)
    probes = rough + across * _PROFILE[:, None]
    x, y = probes.real, -probes.imag
    # Remapping is limited to images of 32,767 pixels a side, so it is given just the piece.
    left, top = max(0, int(x.min()) - 1), max(0, int(y.min()) - 1)
    near = Patch(contrast[top : int(y.max()) + 3, left : int(x.max()) + 3], complex(left, -top), 1)
    profile = strip_at(near, probes)[..., 0]
    # Levels are local, because print, shadow and uneven light change them along the edge.
    inside, outside = smooth_closed(profile[0], 4), smooth_closed(profile[-1], 4)
    cover = (profile - outside) / np.maximum(inside - outside, 1)
    # The area under a step gives its place. Only the middle of the rise counts, which keeps
    # the grain of either surface out of it.
    cover = np.clip(2 * cover - 0.5, 0, 1)
    shift = (cover.sum(axis=0) - (cover[0] + cover[-1]) / 2) * (_PROFILE[1] - _PROFILE[0]) - 1
    return resample_closed(smooth_closed(rough + across * shift, 1.2), count)
