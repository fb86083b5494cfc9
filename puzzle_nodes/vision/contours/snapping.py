"""Move rough outlines onto the cut: the first sharp change on the way in from the ground.

Each outline is unrolled into a strip, and the best smooth path along the strip is found by
dynamic programming (Viterbi). That carries it across print of the ground's own colour.
"""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Ints,
    Points,
    outward_normals,
    resample_closed,
    smooth_closed,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS
from puzzle_nodes.vision.contours.strips import strip_at
from puzzle_nodes.vision.segmentation.ground import (
    RING,
    SHADOW_WEIGHT,
    Palette,
    foreignness,
    ring_around,
)

_DETAIL_PX = 110
"""A piece is halved for as long as it stays this large, which takes the grain out."""

_REACHES = ((0.05, 0.12), (0.05, 0.08), (0.04, 0.04))
"""How far each pass looks outward and inward, in piece sizes. A rough outline takes in shadows."""

_STEPS = 33

_MOST_SLOPE = 3
_STIFFNESS = 0.035
"""What a sideways step of one sample costs, as a share of the usual edge."""

_NEAR_PX, _MEAN_SHIFTS = 1.2, 2
"""The path is then drawn by this many mean shifts to the steepest change within so far of it."""

_GRAIN, _NEAR = 4.0, 0.2
"""Changes under this many grey levels and this share of the contrast are glow, and count little."""

_PALETTE_AT = np.array([-0.12, -0.09, -0.06, 0.005, 0.015, 0.03])
"""In piece sizes: three depths on the face, and three just off it."""

_SURE_FACE, _LEAST_WEIGHT = 2.0, 0.2
"""A colour counts in full if it is a face's half the time, and never for nothing."""

_FAINT_SHADE = 0.05
"""What a shadow counts where no palette tells it from a face."""

_LEAD_IN = 24
"""Columns that are gone over twice, so that the path closes."""


def snap(
    image: Image,
    outlines: Sequence[Points],
    size: float,
    count: int = OUTLINE_POINTS,
    walls: bool = False,
) -> list[Points]:
    """Return these outlines, in pixels as column - i * row, moved to a fraction of a pixel.

    The ground lies on the right of each. They come back with `count` points. With `walls`, they
    keep the side walls, of which they might otherwise lose a part.
    """
    patches = [
        Patch.around(image, outline, 1.5 * RING * size, size / _DETAIL_PX) for outline in outlines
    ]
    outlines = [resample_closed(outline, count) for outline in outlines]
    grounds = [
        np.median(strip_at(patch, ring_around(outline, size)[None])[0], axis=0)
        for patch, outline in zip(patches, outlines, strict=True)
    ]
    shade = _FAINT_SHADE if walls else SHADOW_WEIGHT
    for reach in _REACHES if outlines else ():
        offsets = np.linspace(max(reach[0] * size, 3), -max(reach[1] * size, 3), _STEPS)
        outlines = [smooth_closed(outline, 1.5) for outline in outlines]
        probes = [outline + offsets[:, None] * _normals(outline) for outline in outlines]
        strips = [strip_at(patch, points) for patch, points in zip(patches, probes, strict=True)]
        foreign = np.array(
            [foreignness(*each, shade) for each in zip(strips, grounds, strict=True)]
        )
        if reach != _REACHES[0] and not walls:
            foreign *= _face_weights(patches, outlines, size, np.array(strips))
        paths = _paths(foreign)
        step_px = (offsets[0] - offsets[1]) / patches[0].step
        places = [_steepest(*each, step_px) for each in zip(strips, paths, strict=True)]
        outlines = [
            resample_closed(smooth_closed(points[0] + (points[1] - points[0]) * place, 1.2), count)
            for points, place in zip(probes, places, strict=True)
        ]
    return list(outlines)


def _face_weights(
    patches: list[Patch], outlines: list[Points], size: float, strips: Floats
) -> Floats:
    """Return less than one for the colours that lie beside the pieces more than on them."""
    read = np.array(
        [
            strip_at(patch, (outline + _PALETTE_AT[:, None] * size * _normals(outline))[:, ::2])
            for patch, outline in zip(patches, outlines, strict=True)
        ]
    )
    palette = Palette(read[:, :3], read[:, 3:])
    return np.clip(_SURE_FACE * palette.of_face(strips), _LEAST_WEIGHT, 1)


def _normals(outline: Points) -> Points:
    return outward_normals(smooth_closed(outline, 3))


def _paths(strips: Floats) -> Ints:
    """Return where the edge crosses each column of (n, steps, points) strips, from the outside."""
    # What lies beyond the barest place on the way out is a neighbour.
    rows = np.arange(_STEPS)[:, None]
    barest = (strips[:, : _STEPS // 2] + 0.2 * rows[: _STEPS // 2]).argmin(axis=1)[:, None]
    strips = np.where(rows < barest, np.take_along_axis(strips, barest, 1), strips)
    strips = np.maximum.accumulate(strips, axis=1)
    # The logarithm lets a faint cut outweigh the strong print just inside it.
    rises = np.gradient(
        np.log(strips + _GRAIN + _NEAR * np.median(strips[:, -1], axis=1)[:, None, None]), axis=1
    )
    rises /= np.median(rises.max(axis=1), axis=1)[:, None, None] + 1e-6
    return _best_paths(np.minimum(rises, 1 + rises / 4))


def _steepest(strip: Floats, path: Ints, step_px: float) -> Floats:
    """Return the middle of the change of colour that lies next to a path along a strip."""
    squares, rows = (np.gradient(strip, axis=0) ** 2).sum(axis=2) + 1e-2, np.arange(_STEPS)[:, None]
    place = path.astype(float)
    for _ in range(_MEAN_SHIFTS):
        weights = squares * np.exp(-0.5 * ((rows - place) * step_px / _NEAR_PX) ** 2)
        place = (weights * rows).sum(axis=0) / weights.sum(axis=0)
    return place


def _best_paths(gains: Floats) -> Ints:
    """Return, for each closed strip, the row in each column that gains most in all."""
    count, steps, points = gains.shape
    columns = np.arange(-_LEAD_IN, points + _LEAD_IN) % points
    moves = np.arange(-_MOST_SLOPE, _MOST_SLOPE + 1)
    sources = np.clip(np.arange(steps)[:, None] + moves, 0, steps - 1)
    penalties = (_STIFFNESS * moves**2).astype(np.float32)
    total = np.zeros((count, steps), np.float32)
    backpointers = np.empty((len(columns), count, steps), np.int8)
    for place, column in enumerate(columns):
        options = total[:, sources] - penalties
        backpointers[place] = options.argmax(axis=2)
        total = options.max(axis=2) + gains[:, :, column]
    path, row, every = np.empty((count, len(columns)), int), total.argmax(axis=1), np.arange(count)
    for place in reversed(range(len(columns))):
        path[:, place] = row
        row = sources[row, backpointers[place, every, row]]
    return path[:, _LEAD_IN:-_LEAD_IN]
