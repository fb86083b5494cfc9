"""Tell whether a picture may show a built part, and how large its pieces are."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import Image, from_xy, smooth_closed, unit
from puzzle_nodes.model.plane.tabs import PITCH_IN_RADII, tab_radii, usual_tabs
from puzzle_nodes.model.puzzle.observation import SMALLEST_PIECE_PX
from puzzle_nodes.vision.segmentation.background import Foreground, on_frame

FEWEST_PIECES = 4
"""Anything with less area is taken for one large piece."""

FEWEST_TABS = 3

_FULL, _COARSE_POINTS, _DETAILED = 0.84, 48, 1.15
"""A loose piece seldom fills so much of its hull, or is so much longer than a polygon of so many
of its points."""

_PROBES, _BESIDE, _NESTLED = 16, 0.08, 0.5
"""A blob is joined to others if this share of the probes, this many sizes outside it, hit them."""

_ABOVE_GRAIN = 1.5
"""The ragged edge of a stain seems to have tabs, of up to this many times the smallest size."""

_MOST_PARTS = 8
"""More blobs of about one size are loose pieces."""

_MOST_BLOBS, _MOST_POINTS = 40, 100_000
"""A sample of this many contours, or points, tells the size of the tabs."""


def rough_pitch(foreground: Foreground) -> float | None:
    """Return the size of a piece in pixels, or None if the picture shows only loose pieces.

    Nearly every picture does, so that answer takes far less time than tracing one piece.
    """
    mask = foreground.mask
    # In a photo, what runs out of the picture is a table or its clutter.
    found = [
        each for each in foreground.blobs if foreground.plain or not on_frame(each[1], mask.shape)
    ]
    if not found:
        return None
    sizes, blobs = [size for size, _ in found], [blob for _, blob in found]
    size = max(sizes)
    largest = blobs[sizes.index(size)]
    # Seams that show all the way round leave each piece a blob of its own.
    apart = foreground.plain and len(blobs) >= FEWEST_PIECES
    if apart and len(joined := _nestled(mask, blobs, sizes)) > 1:
        return _by_tabs([*joined, *_contours_within(mask, largest)], size)
    if size < 2 * SMALLEST_PIECE_PX or sum(2 * other > size for other in sizes) > _MOST_PARTS:
        return None
    if not _unlike_one_piece(largest, size):
        return None
    pitch = _by_tabs(_contours_within(mask, largest), size) or 0
    least = SMALLEST_PIECE_PX * (1 if foreground.plain else _ABOVE_GRAIN)
    return pitch if least < pitch < size / math.sqrt(FEWEST_PIECES) else None


def _nestled(mask: Image, blobs: list[NDArray[Any]], sizes: list[float]) -> list[NDArray[Any]]:
    """Return those of a sample of the blobs that others surround closely."""
    chosen = np.argsort(sizes)[::-1][:: 1 + len(blobs) // _MOST_BLOBS].tolist()
    lengths = np.array([len(blobs[n]) for n in chosen])[:, None, None]
    places = (np.arange(_PROBES) / _PROBES + np.array([[-0.01], [0], [0.01]])) % 1 * lengths
    points = [blobs[n][at, 0] for n, at in zip(chosen, places.astype(int), strict=True)]
    before, here, after = from_xy(np.array(points)).swapaxes(0, 1)
    probes = here + 1j * unit(after - before) * _BESIDE * np.array(sizes)[chosen, None]
    rows = np.rint(probes.imag).astype(int).clip(0, mask.shape[0] - 1)
    columns = np.rint(probes.real).astype(int).clip(0, mask.shape[1] - 1)
    shares = (mask[rows, columns] > 0).mean(axis=1)
    return [blobs[n] for n, share in zip(chosen, shares, strict=True) if share >= _NESTLED]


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
