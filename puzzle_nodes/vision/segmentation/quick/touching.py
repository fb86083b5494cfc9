"""Part pieces that touch, by splitting their blob at pairs of concave points.

Where two edges meet they leave a sharp notch on either side, which no die does. Each pair of
notches that face each other is cut, and a cut that only takes a tab off is mended.

The parts of a grid's blob must look like its other pieces, so even long cuts can be tried. Other
pieces may have any shape, and are parted only where they plainly meet at a point.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Image,
    Points,
    from_xy,
    shifted,
    smooth_closed,
    unit,
)
from puzzle_nodes.vision.segmentation.blob import PIECE_LIKE, Blob

TWO_PIECES = 1.25
"""A blob this many times the usual size may be two pieces."""

CUSP = 1.4
"""Two edges that touch leave a notch of at least this many radians."""

_ARM = 0.04
"""A notch's angle is measured this far along the edge each way, in piece sizes."""

_NOTCH = 0.8
_LONGEST_CUT, _SHORT_CUT, _CONTACT = 1.2, 0.3, 0.12
_FACING = 0.2
"""The least cosine between a cut and the way that each of its notches points."""

_LEAST_PART = 0.5
"""Of a usual piece's area."""

_LEAST_FREE_PART, _POINT = 0.15, 0.03
"""For pieces that are no grid: the least area of a part, and the width of a contact that has only
one notch, in piece sizes."""

_MOST_NOTCHES = 400


def part_touching(mask: Image, size: float, grid: bool = True) -> list[NDArray[Any]]:
    """Return the contours of the parts of one blob, or nothing if no piece comes of it."""
    # A contact of a pixel or two has no room for notches, and this alone parts it.
    cross = np.asarray(cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), np.uint8)
    given, mask = (
        mask,
        np.asarray(cv2.morphologyEx(np.minimum(mask, 1), cv2.MORPH_OPEN, cross), np.uint8),
    )
    cuts, least = _cuts(mask, size, grid), (_LEAST_PART if grid else _LEAST_FREE_PART) * size**2
    while True:
        parted = mask.copy()
        for start, end in cuts:
            beyond = 2 * complex(unit(np.array(end - start + 1e-9)))
            cv2.line(parted, _pixel(start - beyond), _pixel(end + beyond), (0,))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(parted, connectivity=4)
        areas, kept = stats[:, cv2.CC_STAT_AREA], []
        mended: set[int] = set()
        # A fragment stays with the piece that it is least plainly parted from.
        for start, end in reversed(cuts):
            x, y = _pixel((start + end) / 2)
            beside = set(np.unique(labels[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3])) - {0}
            small = {label for label in beside if areas[label] < least}
            if small and not beside & mended:
                mended |= small
            else:
                kept.append((start, end))
        if len(kept) == len(cuts):
            return _pieces(labels, np.flatnonzero(areas[1:] >= least) + 1, given, grid)
        cuts = kept[::-1]


def _pieces(
    labels: NDArray[Any], chosen: NDArray[Any], whole: Image, grid: bool
) -> list[NDArray[Any]]:
    if len(chosen) < 2:
        return []
    parts = [_contour((labels == label).view(np.uint8)) for label in chosen]
    if not grid:
        return parts
    oddness = np.array([Blob.of_contour(part).oddness for part in parts])
    # A large piece with a narrow waist looks more like a piece than its halves do.
    better = oddness.max() < Blob.of_contour(_contour(whole)).oddness or len(parts) > 2
    return parts if better and 2 * (oddness < PIECE_LIKE).sum() >= len(parts) else []


def _contour(mask: Image) -> NDArray[Any]:
    return max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)


def _pixel(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)


def _cuts(mask: Image, size: float, grid: bool) -> list[tuple[complex, complex]]:
    """Return the pairs of notches, as column + i * row, the plainest first."""
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    arm = max(2, round(_ARM * size))
    found = [_notches(from_xy(each[:, 0]), arm) for each in contours if len(each) > 6 * arm]
    if not found:
        return []
    places, ways, bends = (
        np.concatenate(each)[:_MOST_NOTCHES] for each in zip(*found, strict=True)
    )
    chords = places - places[:, None]
    # Notches that all but meet have no chord to face along.
    facing = (unit(chords + 3 * (ways[:, None] - ways) / 2) * ways[:, None].conj()).real
    lengths = np.abs(chords) / size
    costs = 3 * lengths - np.minimum(bends[:, None], bends) - facing - facing.T
    possible = np.triu((np.minimum(facing, facing.T) > _FACING) & (lengths < _LONGEST_CUT), 1)
    if not grid:
        sharpest = np.where(lengths < _CONTACT, _NOTCH, CUSP)
        possible &= (lengths < _SHORT_CUT) & (np.minimum(bends[:, None], bends) > sharpest)
        possible &= np.maximum(bends[:, None], bends) > CUSP
    pairs = np.argwhere(possible)[np.argsort(costs[possible])]
    cuts = []
    used: set[int] = set()
    for one, other in pairs.tolist():
        along = np.rint(np.linspace(places[one], places[other], 16))
        within = (mask[along.imag.astype(int), along.real.astype(int)] > 0).mean() > 0.6
        sharp = lengths[one, other] < _SHORT_CUT or min(bends[one], bends[other]) > 1.15 * _NOTCH
        if within and sharp and not used & {one, other}:
            used |= {one, other}
            cuts.append((complex(places[one]), complex(places[other])))
    # Where a corner meets a side end on, only one notch is sharp. It is cut straight across.
    rim = np.concatenate([from_xy(contour[:, 0]) for contour in contours])
    for lone in set(np.flatnonzero(bends > 1.5 * _NOTCH).tolist()) - used:
        ahead = (rim - places[lone]) * ways[lone].conjugate()
        gaps = np.where(ahead.real > 0.5 * np.abs(ahead), np.abs(ahead), np.inf)
        if gaps.min() < (_CONTACT if grid else _POINT) * size:
            cuts.append((complex(places[lone]), complex(rim[gaps.argmin()])))
    return cuts


def _notches(contour: Points, arm: int) -> tuple[Points, Points, Floats]:
    """Return a contour's notches, the way that each points into the blob, and its angle."""
    soft = smooth_closed(contour, 1.0)
    arriving, leaving = unit(soft - shifted(soft, -arm)), unit(shifted(soft, arm) - soft)
    bend = np.angle(leaving * arriving.conj())
    bend = np.where(bend < -2.8, np.pi, bend)  # a crack turns right round
    around = np.max([np.roll(bend, step) for step in range(-arm, arm + 1) if step], axis=0)
    tips = np.flatnonzero((bend > _NOTCH) & (bend >= around))
    return contour[tips], unit(arriving - leaving)[tips], bend[tips]
