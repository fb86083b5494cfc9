"""Turn layers of outlines into a camera's frame, quickly enough for a job of many thousands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from puzzle_nodes.model.plane.canvas import Colour
from puzzle_nodes.model.plane.geometry import (
    SUBPIXEL_BITS,
    Floats,
    Image,
    Points,
    fixed_point,
    from_xy,
    to_xy,
)
from puzzle_nodes.sim.optics.rendering import BLUR_PX, GRAIN, Laid, dimming

_SPARE = 64
"""The grain is drawn once, this much larger than the frame, and each frame takes a part of it."""

_TILE_PX, _TEXTURE_PX = 512, (2, 8, 32)
"""The table's pattern repeats after so many pixels, and has features of these sizes."""

_SHADOW_STEP = 4
"""Shadows are drawn this many times too small, which also gives them a penumbra."""

_HIGHLIGHT = 0.2
"""The sigma of the lamp's reflection, in widths of the picture."""


@dataclass(frozen=True)
class Ground:
    """What is behind everything. The camera sees in colour if this has one."""

    colour: float | Colour
    texture: float = 0.0
    gloss: float = 0.0
    """Of the faces that lie on it."""


@dataclass(frozen=True)
class Shade:
    """Paint that takes a share of the light."""

    share: float
    soft: bool = False


@dataclass(frozen=True)
class Glossy:
    grey: float


@dataclass(frozen=True)
class Solid:
    """Paint for a convex body, whose outlines are some of its cross-sections."""

    grey: float


Paint = float | Shade | Glossy | Solid
"""A plain number is a matt grey."""


class Sensor:
    def __init__(self, width: int, height: int, ground: Ground, rng: np.random.Generator) -> None:
        self._width, self._height, self._rng = width, height, rng
        channels = np.size(ground.colour)

        def image(levels: Floats) -> Image:
            return np.asarray(cv2.merge([cv2.convertScaleAbs(levels)] * channels), np.uint8)

        noises = (rng.standard_normal((_TILE_PX // size,) * 2) for size in _TEXTURE_PX)
        pattern = np.sum([cv2.resize(noise, (_TILE_PX,) * 2) for noise in noises], axis=0)
        tile = np.atleast_3d(pattern * ground.texture / np.std(pattern)) + ground.colour
        tiles = 2 + height // _TILE_PX, 2 + width // _TILE_PX, 1
        self._table = np.tile(tile.clip(0, 255).round().astype(np.uint8), tiles).squeeze()
        self._light = image(255 * dimming(height)[:, None] * dimming(width))
        down, across = (
            np.exp(-0.5 * ((np.arange(n) - n * rng.uniform(0.3, 0.7)) / _HIGHLIGHT / width) ** 2)
            for n in (height, width)
        )
        self._highlight = image(ground.gloss * down[:, None] * across)
        shape = height + _SPARE, width + _SPARE, *self._table.shape[2:]
        self._grain = np.rint(GRAIN * rng.standard_normal(shape, np.float32)).astype(np.int8)

    def expose(
        self,
        layers: Sequence[tuple[Sequence[Points], Paint | Laid]],
        shift_px: complex,
        light: float,
    ) -> Image:
        """Return the table, moved on by so many columns and rows, with these layers on it.

        Outlines are in pixels, as column - i * row. The last layer is on top.
        """
        left, top = (round(part) % _TILE_PX for part in (shift_px.real, shift_px.imag))
        scene = self._table[top : top + self._height, left : left + self._width].copy()
        for outlines, paint in layers:
            self._paint(scene, outlines, paint)
        lit = cv2.multiply(cv2.GaussianBlur(scene, (5, 5), BLUR_PX), self._light, scale=light / 255)
        top, left = self._rng.integers(_SPARE, size=2)
        grain = self._grain[top : top + self._height, left : left + self._width]
        return np.asarray(cv2.add(lit, grain, dtype=cv2.CV_8U), np.uint8)

    def _paint(self, scene: Image, outlines: Sequence[Points], paint: Paint | Laid) -> None:
        if isinstance(paint, Solid):
            hull = cv2.convexHull(to_xy(np.concatenate(outlines)).astype(np.float32))
            outlines, paint = [from_xy(hull[:, 0])], paint.grey
        starts = np.concatenate(outlines).conj() + 0.5 + 0.5j
        soft = isinstance(paint, Shade) and paint.soft
        margin, axes = 3 * _SHADOW_STEP * soft, (starts.real, starts.imag)
        left, top = (max(0, math.floor(axis.min()) - margin) for axis in axes)
        right, bottom = (max(0, math.ceil(axis.max()) + 1 + margin) for axis in axes)
        patch, corner = scene[top:bottom, left:right], complex(left, top)
        if not patch.size:
            return
        if soft:
            cover = _soft_cover([outline.conj() - corner for outline in outlines], *patch.shape[:2])
        else:
            ends = np.concatenate([np.roll(each, -1) for each in outlines]).conj() + 0.5 + 0.5j
            cover = coverage(starts - corner, ends - corner, *patch.shape[:2])
        cover = np.asarray(cv2.merge([cover] * 3), np.uint8) if patch.ndim == 3 else cover
        if isinstance(paint, Shade):
            cv2.subtract(patch, cv2.multiply(patch, cover, scale=paint.share / 255), patch)
            return
        beneath = cv2.multiply(patch, ~cover, scale=1 / 255)
        if isinstance(paint, Glossy | Laid):
            highlight = self._highlight[top:bottom, left:right]
            if isinstance(paint, Laid):
                face = cv2.add(highlight, paint.seen_from(left, top, cover.shape))
            else:
                face = cv2.convertScaleAbs(highlight, beta=paint.grey)
            patch[:] = cv2.add(beneath, cv2.multiply(face, cover, scale=1 / 255))
        else:
            patch[:] = cv2.addWeighted(beneath, 1, cover, paint / 255, 0)


def _soft_cover(polygons: Sequence[Points], height: int, width: int) -> Image:
    small = np.zeros((height // _SHADOW_STEP + 1, width // _SHADOW_STEP + 1), np.uint8)
    for polygon in polygons:
        vertices = fixed_point((polygon + 0.5 + 0.5j) / _SHADOW_STEP - 0.5 - 0.5j)
        cv2.fillPoly(small, [vertices], (255,), cv2.LINE_8, SUBPIXEL_BITS)
    large = cv2.resize(cv2.GaussianBlur(small, (3, 3), 0), None, fx=_SHADOW_STEP, fy=_SHADOW_STEP)
    return np.ascontiguousarray(large[:height, :width], np.uint8)


def coverage(starts: Points, ends: Points, height: int, width: int) -> Image:
    """Return how much of each pixel, out of 255, lies within the polygons that have these edges.

    Pixel (row, column) spans from column + i * row to one more each way. Each edge leaves its
    width in the pixels that it crosses, and the sums down the columns are the areas.
    """
    seen = (np.maximum(starts.real, ends.real) > 0) & (np.minimum(starts.real, ends.real) < width)
    seen &= np.minimum(starts.imag, ends.imag) < height
    starts, steps = starts[seen], (ends - starts)[seen]
    parts = np.abs(steps).astype(np.int32) + 1
    edge = np.repeat(np.arange(len(parts)), parts)
    steps = (steps / parts)[edge]
    starts = starts[edge] + steps * (np.arange(len(edge)) - (np.cumsum(parts) - parts)[edge])
    begin, end = starts.real.clip(0, width), (starts.real + steps.real).clip(0, width)
    column = np.minimum(begin, end).astype(np.int32)
    first = np.minimum(end, column + 1) - np.minimum(begin, column + 1)
    y = (starts.imag + steps.imag / 2).clip(0, height)
    row = y.astype(np.int32)
    sums, at = np.zeros((height + 2, width + 2), np.float32), row * (width + 2) + column
    for right, across in enumerate((first, end - begin - first)):
        lower = (across * (y - row)).astype(np.float32)
        np.add.at(sums.ravel(), at + right, across.astype(np.float32) - lower)
        np.add.at(sums.ravel(), at + right + width + 2, lower)
    for above, below in pairwise(sums):  # several times as fast as cumsum
        below += above
    return np.asarray(cv2.convertScaleAbs(sums[:-2, :-2], alpha=255), np.uint8)
