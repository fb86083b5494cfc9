"""Move a contour of pixels onto its edge, to a fraction of a pixel."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import (
    Image,
    Ints,
    Points,
    edges_of,
    from_xy,
    outward_normals,
    resample_closed,
    shifted,
    signed_area,
    smooth_closed,
    to_xy,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.observation import (
    OUTLINE_POINTS,
    SMALLEST_PIECE_PX,
)
from puzzle_nodes.vision.contours.strips import strip_at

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
# A tab's head, in piece sizes, and the most of it that may lie on the frame.
_TIP_DEPTH, _TIP_WIDTH, _GRAZE = 0.12, 0.5, 0.3


def is_cut(outline: Points, size: float, shape: tuple[int, ...], slack: float = 0) -> bool:
    """Return whether the frame takes more of a piece than the tips of its tabs or corners.

    A point is on the frame if it is within `slack` pixels of it. With no `size`, any is too much.
    """
    x, y = outline.real, -outline.imag
    inward = np.minimum(np.minimum(x, shape[1] - 1 - x), np.minimum(y, shape[0] - 1 - y))
    if inward.min() > slack or not size:
        return bool(inward.min() <= slack)
    # A picture that was cropped to its piece grazes it on all sides, with tips of any width.
    cropped = max(shape[1] - np.ptp(x), shape[0] - np.ptp(y)) < _TIP_DEPTH * size
    start = inward.argmax()
    points, inward = np.roll(outline, -start), np.roll(inward, -start)
    near = inward <= max(_TIP_DEPTH * size, slack)
    stretches = np.cumsum(~near)
    for stretch in np.unique(stretches[inward <= slack]):
        tip = near & (stretches == stretch)
        width = math.hypot(*np.ptp(to_xy(points[tip]), axis=0)) / size
        on_frame = np.abs(edges_of(points))[tip & (inward <= slack)].sum() / size
        if (width >= _TIP_WIDTH and not cropped) or on_frame >= _GRAZE:
            return True
    return False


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
