"""Tell the pieces among an image's outlines from markers, lettering and other things."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from puzzle_nodes.model.plane.geometry import Points, signed_area
from puzzle_nodes.model.plane.tabs import count_tabs
from puzzle_nodes.model.puzzle.observation import DUST, SMALLEST_SHARE, of_a_grid
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.segmentation.blob import Blob, typical

FEWEST_PRINTED = 8
"""Print hides corners and parts of pieces, so it takes this many to show that they are no grid."""

_LEAST, _LEAST_ODD = 0.6, 0.72
"""No piece of a grid is under this share of the usual size, nor one without corners under that."""

_CONVEX_PERIMETER = 4.8
"""In sizes. A square's is 4, and two tabs add more than 1, so few pieces need a closer look."""

_STOUT = 0.13
"""A piece's area over its perimeter is this share of its size at least. Most writing is thinner."""

_BLANK, _CRUMB = 0.1, 1 / 3
"""In usual sizes: the least depth of a blank, and the size up to which a convex thing is dirt."""


@dataclass(frozen=True, eq=False)
class Sifted:
    pieces: list[tuple[Points, Points | None]]
    """Outlines and their corners."""
    convex: int
    """How many of the things have no dent, as a marker has none."""
    scraps: list[Points]
    """Outlines that are too small for pieces."""
    sound: int
    """How many of the pieces have a tab or a blank."""
    grid: bool = True
    """Whether they have four corners and one size, as far as they show."""


def sift(outlines: Sequence[Points], plain: bool = False) -> Sifted:
    """If nothing is plainly a piece, everything is kept, since nothing can be compared.

    The pieces of a grid are alike, so what differs from them needs a tab or a blank to count.
    Those of other cuts may have any shape and size. Where the things are `plain`, all of one
    colour, they may even be convex.
    """
    found = [(outline, find_corners(outline)) for outline in outlines]
    sizes = [math.sqrt(signed_area(outline)) for outline in outlines]
    convex = [is_convex(*each) for each in zip(outlines, sizes, strict=True)]
    cornered = [c is not None and not full for (_, c), full in zip(found, convex, strict=True)]
    sound = [
        n
        for n, (outline, size) in enumerate(zip(outlines, sizes, strict=True))
        if cornered[n] or (not convex[n] and _stout(outline, size) and count_tabs(outline, size))
    ]
    if not sound:
        return Sifted(found, 0, [], 0)
    usual = typical([sizes[n] for n in sound])
    grid = of_a_grid([cornered[n] for n in sound], [sizes[n] for n in sound])
    grid |= not plain and len(sound) < FEWEST_PRINTED
    pieces, scraps = [], []
    for (outline, corners), size, full in zip(found, sizes, convex, strict=True):
        if full and (grid or not plain):
            kept = size > _LEAST * usual and count_tabs(outline, usual) > 0
            kept = kept and Blob.of_curve(outline).dent * size > _BLANK * usual
        elif size >= usual * (_LEAST_ODD if corners is None else _LEAST):
            kept = plain or not grid or corners is not None or Blob.of_curve(outline).compact
        elif size < (DUST if grid else SMALLEST_SHARE) * usual or not _stout(outline, size):
            kept = False
        elif grid:
            kept = Blob.of_curve(outline).well_cut and count_tabs(outline, usual) > 1
        else:
            kept = not full or size > _CRUMB * usual
        if kept:
            pieces.append((outline, corners))
        elif not full:
            scraps.append(outline)
    return Sifted(pieces, sum(convex), scraps, len(sound), grid)


def _perimeter(outline: Points) -> float:
    return float(abs(outline[1] - outline[0]) * len(outline))


def _stout(outline: Points, size: float) -> bool:
    return size > _STOUT * _perimeter(outline)


def is_convex(outline: Points, size: float) -> bool:
    return _perimeter(outline) < _CONVEX_PERIMETER * size and Blob.of_curve(outline).convex
