"""Tell pieces from the background, with no threshold given."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import Flags, Floats, Image
from puzzle_nodes.model.puzzle.observation import SMALLEST_PIECE_PX

SizedContour = tuple[float, NDArray[Any]]
"""The root of its area, and every pixel on it as OpenCV finds them."""

_SAMPLES = 48
"""The background is estimated from a grid of this many pixels each way."""

_CLEAR = 6.0
"""A piece stands this many deviations of the background's own grain away from it."""

_LEAST_CONTRAST = 12.0
"""Grey levels. Compression and banding reach about half of this on a plain background."""

COLOURED = 50
"""A ground whose channels differ by so many grey levels is neither white nor dark."""

_ONE_COLOUR = 0.9
"""Pieces count as one colour if this share of them differs from the background the same way."""


_OFF_COLOUR, _MOST_OFF = 0.25, 0.2
"""A sample this share of the contrast away from both colours is print, shadow or clutter, unless
there are so few of them, as a share of the pieces' samples, that they are the pieces' edges."""


@dataclass(frozen=True)
class Foreground:
    """Where the pieces are."""

    contrast: Image
    """One channel, higher on the pieces than around them, with the image's soft edges."""
    mask: Image
    """Non-zero on the pieces."""
    plain: bool = False
    """Whether the image shows just two colours, so that the mask can be trusted."""
    mixed: bool = False
    """Whether something of a third colour lies within it all the same, and outside the mask."""

    @cached_property
    def blobs(self) -> list[SizedContour]:
        """The outer edge of each thing that is large enough to be a piece."""
        return sized(cv2.findContours(self.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def sized(contours: Sequence[NDArray[Any]]) -> list[SizedContour]:
    """Return the contours that are large enough for pieces, with their sizes."""
    long = (each for each in contours if len(each) >= 2 * SMALLEST_PIECE_PX)
    found = ((math.sqrt(cv2.contourArea(each)), each) for each in long)
    return [(size, each) for size, each in found if size >= SMALLEST_PIECE_PX]


def on_frame(contour: NDArray[Any], shape: tuple[int, ...]) -> bool:
    x, y, width, height = cv2.boundingRect(contour)
    return min(x, y, shape[1] - x - width, shape[0] - y - height) <= 0


def find_foreground(
    image: Image, any_colour: bool = False, ground: Sequence[float] = ()
) -> Foreground | None:
    """Return what stands out from the background, or None if nothing does.

    The background has the colour of the `ground`, or else that which fills most of the image's rim.
    It may shade smoothly.
    With `any_colour`, the pieces are never taken to be of one colour.
    """
    shares = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    samples = _sampled(image, shares)
    colour = np.array(ground, np.float32) if ground else rim_colour(image)
    background, grain = _fit_background(samples, colour)
    offset = samples - background
    distance = np.sqrt((offset**2).sum(axis=1))
    clear = distance > max(_CLEAR * grain, _LEAST_CONTRAST)
    if not clear.any():
        return None
    differing, clear = clear, clear & (distance > _otsu(distance))
    direction = offset[clear].mean(axis=0)
    along = offset[clear] @ direction
    alike = (along > 0.5 * distance[clear] * np.linalg.norm(direction)).mean() >= _ONE_COLOUR
    if alike and not any_colour:
        found = _along_colour(image, background, direction, offset[clear])
        nearer = np.minimum(distance, np.sqrt(((offset - direction) ** 2).sum(axis=1)))
        off = (nearer > _OFF_COLOUR * np.linalg.norm(direction)).sum()
        mixed = _has_patch(differing, _sampled(found.mask, shares))
        return replace(found, plain=bool(off < _MOST_OFF * clear.sum()), mixed=mixed)
    return _by_distance(image, background, max(_CLEAR * grain, _LEAST_CONTRAST))


def _has_patch(differing: Flags, masked: Floats) -> bool:
    """Return whether four samples in a square differ, clear of the pieces' shadows and the rim."""
    grid = (masked > 0).view(np.uint8).reshape(_SAMPLES, _SAMPLES)
    beside = cv2.dilate(grid, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    inner = (differing.reshape(grid.shape) & (beside == 0))[2:-2, 2:-2]
    return bool((inner[:-1, :-1] & inner[:-1, 1:] & inner[1:, :-1] & inner[1:, 1:]).any())


def _sampled(image: Image, shares: Floats) -> Floats:
    """Return the colours on a grid, at these shares of the height and of the width."""
    rows, cols = ((shares * n).astype(int).clip(max=n - 1) for n in image.shape[:2])
    return np.asarray(image[rows[:, None], cols].reshape(_SAMPLES**2, -1), np.float32)


def rim_colour(image: Image) -> Floats:
    """Return the median colour along the frame."""
    step = max(1, max(image.shape[:2]) // _SAMPLES)
    rim = np.concatenate((image[0, ::step], image[-1, ::step], image[::step, 0], image[::step, -1]))
    return np.asarray(np.median(rim.reshape(len(rim), -1), axis=0), np.float32)


@lru_cache(maxsize=1)
def _shading_terms() -> Floats:
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, _SAMPLES)] * 2))
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1).astype(np.float32)


def _fit_background(samples: Floats, colour: Floats) -> tuple[Floats, float]:
    """Return the background's colour at each sample, and the deviation of its grain.

    It is a quadratic surface, fitted by least squares with sigma clipping. That starts from the
    samples that are near to `colour`.
    """
    terms = _shading_terms()
    distance = np.sqrt(((samples - colour) ** 2).sum(axis=1))
    bare = distance <= _otsu(distance)
    if not distance[bare].any():
        return np.broadcast_to(colour, samples.shape), 0.0
    for _ in range(3):
        known = terms[bare]
        # The ridge keeps the surface level where few samples show the background.
        normal = known.T @ known + np.eye(terms.shape[1], dtype=np.float32) * 0.01
        background = colour + terms @ np.linalg.solve(normal, known.T @ (samples[bare] - colour))
        distance = np.sqrt(((samples - background) ** 2).sum(axis=1))
        grain = 1.48 * float(np.median(distance[bare])) / np.sqrt(samples.shape[1])
        bare = distance <= max(_CLEAR * grain, _LEAST_CONTRAST) / 2
    return background, grain


def _otsu(values: Floats) -> float:
    """Return Otsu's threshold of non-negative values."""
    scale = 255 / max(float(values.max()), 1e-6)
    level, _ = cv2.threshold((values * scale).astype(np.uint8), 0, 255, cv2.THRESH_OTSU)
    return min(level + 1, 254.5) / scale


def _spread(levels: Floats, image: Image) -> Image:
    """Return values on the sampling grid, interpolated to the image's size."""
    grid = np.clip(np.rint(levels), 0, 255).astype(np.uint8).reshape(_SAMPLES, _SAMPLES, -1)
    return np.asarray(cv2.resize(grid, (image.shape[1], image.shape[0])), np.uint8)


def _along_colour(
    image: Image, background: Floats, direction: Floats, offsets: Floats
) -> Foreground:
    """Project onto the pieces' colour. The sign is kept, so a shadow is not taken for a piece."""
    weights = direction / np.abs(direction).sum()
    bias = -255 * float(weights[weights < 0].sum())
    if image.ndim == 2:
        contrast = image if weights[0] > 0 else ~image
    else:
        # OpenCV makes three channels twice as fast as it makes one.
        thrice = cv2.transform(image, np.tile(np.append(weights, bias), (3, 1)))
        contrast = np.asarray(cv2.extractChannel(thrice, 0), np.uint8)
    halfway = background @ weights + bias + np.median(offsets @ weights) / 2
    if np.ptp(halfway) < 1:
        mask = cv2.threshold(contrast, float(halfway[0]), 255, cv2.THRESH_BINARY)[1]
    else:
        mask = cv2.compare(contrast, _spread(halfway, image), cv2.CMP_GT)
    return Foreground(contrast, np.asarray(mask, np.uint8))


def _by_distance(image: Image, background: Floats, level: float) -> Foreground:
    """Take any clear difference from the background, for pieces of many colours."""
    contrast = np.asarray(cv2.absdiff(image, _spread(background, image)), np.uint8)
    if contrast.ndim == 3:
        contrast = np.asarray(reduce(cv2.max, cv2.split(contrast)), np.uint8)
    return Foreground(contrast, (contrast > math.floor(level)).view(np.uint8))
