"""Noise, colours and layers, for pictures that are held as floats from 0 to 255."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    SUBPIXEL_BITS,
    Floats,
    Image,
    Points,
    fixed_point,
    shifted,
)
from puzzle_nodes.sim.optics.imaging import coverage

Rng = np.random.Generator
Shape = tuple[int, ...]
"""Rows and columns."""

_TILE, _CELLS = 1024, 160


def spread(rng: Rng, least: float, most: float) -> float:
    """Return a log-uniform number."""
    return math.exp(rng.uniform(math.log(least), math.log(most)))


def heading(rng: Rng) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def one_of(rng: Rng, choices: Sequence[tuple[float, Callable[..., Any]]]) -> Callable[..., Any]:
    """Return one of (weight, function)."""
    weights = np.array([weight for weight, _ in choices])
    return choices[rng.choice(len(choices), p=weights / weights.sum())][1]


def colour(rng: Rng) -> Floats:
    """Return any colour. Pale, dark and grey ones are as common as strong ones."""
    hue, grey = rng.uniform(0, 255, 3), rng.uniform(-30, 285)
    return np.clip(grey + rng.random() * (hue - grey), 0, 255).astype(np.float32)


@cache
def _tile() -> Floats:
    cells = np.random.default_rng(0).standard_normal((_CELLS, _CELLS), np.float32)
    return np.asarray(cv2.resize(cells, (_TILE, _TILE), interpolation=cv2.INTER_CUBIC))


def sampled(picture: Floats, shape: Shape, rng: Rng, across: complex, down: complex) -> Floats:
    """Return any part of a picture that is mirrored without end. A pixel takes these steps."""
    x, y = rng.uniform(0, picture.shape[1::-1]) - _xy((across * shape[1] + down * shape[0]) / 2)
    matrix = np.array([[across.real, down.real, x], [across.imag, down.imag, y]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(picture, matrix, shape[::-1], None, flags, cv2.BORDER_REFLECT))


def _xy(point: complex) -> Floats:
    return np.array([point.real, point.imag])


def noise(rng: Rng, shape: Shape, width: float, stretch: float = 1, way: complex = 1) -> Floats:
    """Return noise of about unit deviation, whose blotches are so many pixels wide."""
    step = _TILE / _CELLS / max(width, 0.8)
    across, down = (step * complex(at.real / stretch, at.imag) for at in (way, 1j * way))
    if width < 16:
        return sampled(_tile(), shape, rng, across, down)
    small = sampled(_tile(), (shape[0] // 4 + 1, shape[1] // 4 + 1), rng, 4 * across, 4 * down)
    return np.asarray(cv2.resize(small, shape[::-1]))


def fractal(rng: Rng, shape: Shape, width: float, decay: float) -> Floats:
    """Return four scales of noise, each a third as wide as the last, and weaker by `decay`."""
    return np.asarray(sum(decay**n * noise(rng, shape, width / 3**n) for n in range(4)), np.float32)


def blurred(picture: Floats, sigma: float) -> Floats:
    if sigma < 0.3:
        return picture
    if sigma < 6:
        return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma))
    width = 2 * round(sigma) + 1
    return np.asarray(
        cv2.blur(cv2.blur(cv2.blur(picture, (width,) * 2), (width,) * 2), (width,) * 2)
    )


def moved(picture: Floats, by: complex) -> Floats:
    """`by` is column - i * row."""
    matrix = np.array([[1, 0, by.real], [0, 1, -by.imag]])
    return np.asarray(cv2.warpAffine(picture, matrix, picture.shape[1::-1]))


def cover_of(rings: Sequence[Points], shape: Shape) -> Floats:
    """Return the share of each pixel that lies within rings, given as column - i * row."""
    starts = [ring.conj() + 0.5 + 0.5j for ring in rings]
    ends = np.concatenate([shifted(ring, 1) for ring in starts])
    return coverage(np.concatenate(starts), ends, *shape).astype(np.float32) / 255


def lines_of(rings: Sequence[Points], shape: Shape, width: int) -> Image:
    """Return how many of the rings pass each pixel, when they are drawn so wide."""
    count = np.zeros(shape, np.uint8)
    for ring in rings:
        band, vertices = np.zeros_like(count), [fixed_point(ring[::3].conj())]
        cv2.polylines(band, vertices, True, (1,), width, cv2.LINE_8, SUBPIXEL_BITS)
        count += band
    return count


def thrice(layer: Floats) -> Floats:
    return np.asarray(cv2.merge([layer] * 3))


def flat(shade: Floats, shape: Shape) -> Floats:
    return np.asarray(
        cv2.repeat(np.asarray(shade, np.float32).reshape(1, 1, 3), shape[0], shape[1])
    )


def lay(picture: Floats, layer: Floats, cover: Floats) -> None:
    """Put a picture or a colour over another, in place."""
    layer = flat(layer, cover.shape) if layer.ndim == 1 else layer
    picture += (layer - picture) * thrice(cover)
