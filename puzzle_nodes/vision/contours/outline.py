"""Trace the outlines of the foreground to a fraction of a pixel."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import (
    Image,
    Ints,
    Points,
    from_xy,
    outward_normals,
    resample_closed,
    shifted,
    signed_area,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.tabs import count_tabs
from puzzle_nodes.model.puzzle.observation import (
    DUST,
    OUTLINE_POINTS,
    SMALLEST_PIECE_PX,
    SMALLEST_SHARE,
    of_a_grid,
)
from puzzle_nodes.vision.contours.strips import strip_at
from puzzle_nodes.vision.segmentation.background import Foreground, SizedContour, on_frame, sized
from puzzle_nodes.vision.segmentation.blob import PIECE_LIKE, Blob, typical
from puzzle_nodes.vision.segmentation.touching import CUSP, TWO_PIECES, part_touching

_PROFILE = np.linspace(-1, 1, 9, dtype=np.float32)
_EDGE_REACH = 0.008
"""How far to look for the edge on either side of the mask's, in piece sizes."""
_LEAST_REACH_PX = 2.5
"""Even a sharp lens spreads an edge over a few pixels, however small the piece."""
_WHISKER = 0.02
"""Fibres thinner than this, in piece sizes, are not part of the cut."""
_FLANK = 2
"""A tip's flanks are measured in two stretches, each this many times as long as that."""
_SHARPEST, _BLUNT = 0.2, 1.15
"""In radians: the angles of the tips that a die cuts and that could be taken for whiskers."""
_SAMPLE = 24
"""This many pieces show whether the others are those of a grid."""
# A tab's head, in piece sizes, and the most of it that may lie on the frame.
_TIP_DEPTH, _TIP_WIDTH, _GRAZE = 0.12, 0.5, 0.3


def trace_outlines(
    foreground: Foreground,
    loose: bool,
    largest: float = math.inf,
    least: float = SMALLEST_PIECE_PX,
) -> tuple[list[Points], list[Points]]:
    """Return the outlines of the whole pieces, and of those that the frame cuts.

    Outlines are in pixels with y up: the centre of the pixel in row r and column c is c - ir.
    If the pieces are known to be `loose`, those that touch are parted, and one that has lost no
    more than the tip of a tab counts as whole. Small things are then left for `sift` to judge.
    """
    height, width = foreground.mask.shape
    blobs = _parted(foreground.mask, foreground.blobs) if loose else foreground.blobs
    whole, cut = [], []
    for size, contour in blobs:
        x, y, w, h = cv2.boundingRect(contour)
        if not least <= size < largest:
            continue
        touches = x == 0 or y == 0 or x + w == width or y + h == height
        if touches and (not loose or is_cut(from_xy(contour[:, 0]).conj(), size, (height, width))):
            cut.append((size, from_xy(contour[:, 0]).conj()))
        else:
            whole.append((size, y, x, contour))
    if not whole:
        return [], [outline for _, outline in cut]
    usual = typical([size for size, *_ in whole])
    whole.sort(key=lambda blob: blob[1:3])
    outlines = [
        trace_edge(foreground.contrast, shave(contour, size), size)
        for size, _, _, contour in whole
        if size >= DUST * usual
        or (size >= SMALLEST_SHARE * usual and (loose or count_tabs(from_xy(contour[:, 0]), usual)))
    ]
    return outlines, [outline for size, outline in cut if size >= DUST * usual]


def is_cut(outline: Points, size: float, shape: tuple[int, ...], slack: float = 0) -> bool:
    """Return whether the frame takes more of a piece than the tips of its tabs or corners.

    A point is on the frame if it is within `slack` pixels of it.
    """
    x, y = outline.real, -outline.imag
    inward = np.minimum(np.minimum(x, shape[1] - 1 - x), np.minimum(y, shape[0] - 1 - y))
    if inward.min() > slack:
        return False
    start = inward.argmax()
    points, inward = np.roll(outline, -start), np.roll(inward, -start)
    near = inward <= max(_TIP_DEPTH * size, slack)
    stretches = np.cumsum(~near)
    for stretch in np.unique(stretches[inward <= slack]):
        tip = near & (stretches == stretch)
        width, on_frame = (
            math.hypot(*np.ptp(to_xy(points[each]), axis=0)) / size
            for each in (tip, tip & (inward <= slack))
        )
        if width >= _TIP_WIDTH or on_frame >= _GRAZE:
            return True
    return False


def _parted(mask: Image, blobs: list[SizedContour]) -> list[SizedContour]:
    sizes = [size for size, _ in blobs]
    if len(sizes) < 2:
        return blobs
    least = DUST * typical(sizes)
    size = float(np.percentile([size for size in sizes if size >= least], 35))
    if max(sizes) <= TWO_PIECES * size:
        return blobs
    whole = [(own, each) for own, each in blobs if own >= least and not on_frame(each, mask.shape)]
    grid, parts = _show_a_grid(whole, size), []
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


def _show_a_grid(blobs: list[SizedContour], size: float) -> bool:
    """Pieces that touch are larger than the rest, but they also have notches, and do not count."""
    some = [Blob.of_contour(contour) for _, contour in blobs[:_SAMPLE]]
    single = [b for b in some if b.size <= TWO_PIECES * size or b.sharpest_notch < CUSP]
    return not single or of_a_grid(
        [blob.corner_cost < PIECE_LIKE for blob in single], [blob.size for blob in single]
    )


def shave(contour: NDArray[Any], size: float) -> Points:
    """Return a pixel contour, counter-clockwise with y up, without its whiskers and cracks."""
    points = from_xy(contour[:, 0]).conj()
    if signed_area(points) < 0:
        points = points[::-1]
    # Going out along a fibre and back, the contour covers much arc but little ground.
    reach, left = max(2, round(_WHISKER * size)), points
    kept: Ints = np.arange(len(points))
    for _ in range(4):
        padded = np.concatenate((left[-reach:], left, left[:reach]))
        sound = np.abs(padded[2 * reach :] - padded[: -2 * reach]) > 0.9 * reach
        if sound.all() or sound.sum() < 2 * SMALLEST_PIECE_PX:
            break
        kept, left = kept[sound], left[sound]
    return points if len(left) == len(points) else _with_tips(points, kept, reach)


def _with_tips(points: Points, kept: Ints, reach: int) -> Points:
    """Return the kept points, and the sharp tips and notches between them.

    A whisker stands on a blunt base. A tip is where two flanks that were closing in do meet.
    """
    count, sound = len(points), np.zeros(len(points), bool)
    sound[kept] = True
    lengths = (shifted(kept, 1) - kept) % count
    for start, length in zip(kept[lengths > 1], lengths[lengths > 1], strict=True):
        steps = np.array([0, _FLANK, 2 * _FLANK]) * reach
        before, after = points.take([start - steps, start + length + steps], mode="wrap")
        wedges, widths = (
            np.abs(np.angle(np.diff(before) * np.diff(after).conj())),
            np.abs(after - before),
        )
        if wedges.min() > _SHARPEST and wedges.max() < _BLUNT and (np.diff(widths) > 0).all():
            flanks = (widths[0] + _LEAST_REACH_PX) / math.sin(wedges.max() / 2)
            sound[(start + np.arange(1, length)) % count] = length < flanks
    return points[sound]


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
