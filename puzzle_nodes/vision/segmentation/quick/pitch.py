"""Tell whether a picture may show joined pieces, and how large its pieces are."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import Floats, Image, from_xy, smooth_closed, unit
from puzzle_nodes.model.plane.tabs import PITCH_IN_RADII, tab_radii, usual_tabs
from puzzle_nodes.model.puzzle.observation import DUST, SMALLEST_PIECE_PX
from puzzle_nodes.vision.segmentation.part import FEWEST_PIECES, FEWEST_TABS, PAIR
from puzzle_nodes.vision.segmentation.quick.background import Foreground, on_frame
from puzzle_nodes.vision.segmentation.quick.blobs import show_a_grid, single_size
from puzzle_nodes.vision.segmentation.quick.touching import TWO_PIECES

_FULL, _COARSE_POINTS, _DETAILED = 0.84, 48, 1.15
"""A loose piece seldom fills so much of its hull, or is so much longer than a polygon of so many
of its points."""

_PROBES, _BESIDE = 16, 0.08
"""So many probes, this many sizes outside a blob, tell whether others lie beside it."""

_SURROUNDED, _BESIDE_ONE = 0.5, 0.18
"""The share of those that hit others, for a piece within a built part, and for one of a pair."""

_MOST_PARTS = 8
"""More blobs of about one size are loose pieces."""

_MOST_BLOBS, _MOST_POINTS = 40, 100_000
"""A sample of this many contours, or points, tells the size of the tabs."""


class Pitch(NamedTuple):
    size: float
    of_a_grid: bool = False
    """Whether it is that of loose pieces that are all alike, so that a larger thing is several."""


def rough_pitch(foreground: Foreground) -> Pitch | None:
    """Return the size of a piece in pixels, or None if the picture shows only loose pieces.

    Nearly every picture does, so that answer takes far less time than tracing one piece.
    """
    mask = foreground.mask
    if not (found := foreground.blobs):
        return None
    sizes, blobs = [size for size, _ in found], [blob for _, blob in found]
    size = max(sizes)
    largest = blobs[sizes.index(size)]
    nestling = _nestling(mask, blobs, sizes)
    # Seams that show all the way round leave each piece a blob of its own.
    joined = [blob for blob, share in zip(blobs, nestling, strict=True) if share >= _SURROUNDED]
    if len(blobs) >= FEWEST_PIECES and len(joined) > 1:
        some = joined[:: 1 + len(joined) // _MOST_BLOBS]
        if pitch := _by_tabs([*some, *_contours_within(mask, largest)], size):
            return Pitch(pitch)
    whole = [(own, blob) for own, blob in found if not on_frame(blob, mask.shape)]
    least = single_size(whole) if whole else 0
    if len(singles := [own for own, _ in whole if DUST * least < own < TWO_PIECES * least]) > 1:
        single = float(np.median(singles))
        if size**2 > PAIR * single**2 and show_a_grid(found, single, mask.shape):
            return Pitch(single, of_a_grid=True)
        if (nestling >= _BESIDE_ONE).sum() > 1:
            return Pitch(single)
    if size < 2 * SMALLEST_PIECE_PX or sum(2 * other > size for other in sizes) > _MOST_PARTS:
        return None
    if not _unlike_one_piece(largest, size):
        return None
    pitch = _by_tabs(_contours_within(mask, largest), size) or 0
    return Pitch(pitch) if SMALLEST_PIECE_PX < pitch < size / math.sqrt(FEWEST_PIECES) else None


def _nestling(mask: Image, blobs: list[NDArray[Any]], sizes: list[float]) -> Floats:
    """Return the share of each blob's edge that has others close beside it."""
    lengths = np.array(list(map(len, blobs)))[:, None, None]
    places = (np.arange(_PROBES) / _PROBES + np.array([[-0.01], [0], [0.01]])) % 1 * lengths
    points = [blob[at, 0] for blob, at in zip(blobs, places.astype(int), strict=True)]
    before, here, after = from_xy(np.array(points)).swapaxes(0, 1)
    probes = here + 1j * unit(after - before) * _BESIDE * np.array(sizes)[:, None]
    rows = np.rint(probes.imag).astype(int).clip(0, mask.shape[0] - 1)
    columns = np.rint(probes.real).astype(int).clip(0, mask.shape[1] - 1)
    return (mask[rows, columns] > 0).mean(axis=1)


def _unlike_one_piece(contour: NDArray[Any], size: float) -> bool:
    fine, coarse = (
        np.ascontiguousarray(contour[::step]) for step in (4, 1 + len(contour) // _COARSE_POINTS)
    )
    return size**2 > _FULL * cv2.contourArea(cv2.convexHull(fine)) or cv2.arcLength(
        fine, True
    ) > _DETAILED * cv2.arcLength(coarse, True)


def _contours_within(mask: Image, contour: NDArray[Any]) -> Sequence[NDArray[Any]]:
    """Return the contours in a blob's box, the longest first."""
    x, y, width, height = cv2.boundingRect(contour)
    found = cv2.findContours(
        mask[y : y + height, x : x + width], cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )[0]
    return sorted(found, key=len, reverse=True)[:_MOST_BLOBS]


def _by_tabs(contours: Sequence[NDArray[Any]], size: float) -> float | None:
    """No tab is more than a quarter of `size`, which keeps a round rim from counting as one."""
    least, radii, points = SMALLEST_PIECE_PX / PITCH_IN_RADII, [], 0
    for contour in contours:
        if len(contour) > 2 * SMALLEST_PIECE_PX and points < _MOST_POINTS:
            curve = smooth_closed(from_xy(contour[:_MOST_POINTS, 0]), 1.0)
            radii.append(tab_radii(curve, least, size / 4))
            points += len(curve) // 2
    tabs = usual_tabs(radii)
    return PITCH_IN_RADII * float(tabs.mean()) if len(tabs) >= FEWEST_TABS else None
