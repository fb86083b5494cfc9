"""Draw pieces as a sensor would see them."""

from collections.abc import Iterable

import cv2
import numpy as np

from puzzle_nodes.model.geometry import Floats, Image, Points, outward_normals, to_xy

_FINE = 4
"""Pieces are drawn this many times too large and shrunk, so that edges are true to 0.02 px."""

_SUBPIXEL_BITS = 4
TABLE_GREY, PIECE_GREY = 45.0, 232.0
BLUR_PX = 0.7
GRAIN = 2.0
_FALL_OFF = 0.12
"""How much darker the corners are than the middle."""


def photograph(
    outlines_px: Iterable[Points], width: int, height: int, rng: np.random.Generator
) -> Image:
    """Return white pieces on a dark table, with blur, grain and uneven light.

    Outlines are in pixels, as column - i * row.
    """
    cover = np.zeros((height, width), np.uint8)
    for outline in outlines_px:
        _paint(cover, outline)
    light = cover.astype(np.float32) * np.float32((PIECE_GREY - TABLE_GREY) / 255)
    light = np.asarray(cv2.GaussianBlur(light + np.float32(TABLE_GREY), (0, 0), BLUR_PX))
    light *= dimming(height)[:, None]
    light *= dimming(width)
    light += GRAIN * rng.standard_normal((height, width), np.float32)
    return np.asarray(cv2.convertScaleAbs(light), np.uint8)


def dimming(count: int) -> Floats:
    return 1 - _FALL_OFF / 2 * np.linspace(-1, 1, count, dtype=np.float32) ** 2


def _paint(cover: Image, outline: Points) -> None:
    # A filled polygon takes in the pixels that its edge passes through, so it is drawn inset.
    points = to_xy((outline - outward_normals(outline) * 0.45 / _FINE).conj())
    left, top = np.maximum(np.floor(points.min(axis=0)).astype(int) - 1, 0)
    right, bottom = np.minimum(np.ceil(points.max(axis=0)).astype(int) + 2, cover.shape[::-1])
    if right <= left or bottom <= top:
        return
    fine = np.zeros(((bottom - top) * _FINE, (right - left) * _FINE), np.uint8)
    vertices = ((points - (left, top) + 0.5) * _FINE - 0.5) * 2**_SUBPIXEL_BITS
    cv2.fillPoly(fine, [np.rint(vertices).astype(np.int32)], (255,), cv2.LINE_8, _SUBPIXEL_BITS)
    patch = cover[top:bottom, left:right]
    shrunk = cv2.resize(fine, patch.shape[::-1], interpolation=cv2.INTER_AREA)
    patch[:] = cv2.add(patch, shrunk)
