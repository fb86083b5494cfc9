"""Find a cube's face in a picture: four smooth squares of one size, two by two."""

import cmath
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Flags, Floats, Image, Points
from puzzle_nodes.vision.scaling import shrunk

_WORKING_PX = (480, 1200)
"""The second is for a cube that is small in its picture."""

_LEAST_SIDE = 12
"""In working pixels."""

_LEVELS = (0.25, 0.4, 0.65, 1.0, 1.6, 2.6, 4.2)
"""Of the gradient. Low ones part a stickerless cube's faint seams, and high ones beat noise."""

_SQUARE, _OBLONG = 0.78, 1.5
"""A sticker fills this much of the box round it, and is at most this much longer than wide."""

_BENT = (0.62, 0.8)
"""Three stickers of one colour fill this much."""

_FUSSINESS, _PER_GUESS, _PER_LOSS = 6.0, 0.04, 0.3
"""The largest face wins, but a regular, plainly seen one counts for several times its size."""

_ALIKE = 1.45
_PITCHES = (1.0, 1.9)
"""From one sticker to the next, in the sizes of their smooth parts."""

_MOST_ROLL = math.radians(35)
_ASTRAY = 0.22
"""In pitches."""

_GRID = np.array([0, 1, -1j, 1 - 1j])
_AROUND = np.array([-1, -1 - 1j, 2, 2 - 1j, 1j, 1 + 1j, -2j, 1 - 2j])
_SAMPLED, _UNGLARED = 0.28, (10, 40)
"""A sticker is sampled within this many pitches of its middle, between these percentiles."""

_MOST_SQUARES = 300


class _Square(NamedTuple):
    centre: complex
    size: float
    angle: float
    guessed: bool
    """Whether it is only a part of a smooth patch."""

    def repeats(self, other: "_Square") -> bool:
        alike = 1 / _ALIKE < self.size / other.size < _ALIKE
        return alike and abs(self.centre - other.centre) < self.size / 3


@dataclass(frozen=True, eq=False)
class _Squares:
    centres: Points
    sizes: Floats
    angles: Floats
    guessed: Flags


def face_colours(image: Image, name: str) -> Floats:
    """Return the red, green and blue of the four stickers, left to right and top to bottom."""
    if image.ndim == 2:
        raise BadInput(f"{name}: the picture is grey, and a cube is read by its colours")
    for side_px in _WORKING_PX:
        small, _ = shrunk(image, side_px / max(image.shape[:2]))
        if (centres := _face_among(_squares(small))) is not None:
            radius = _SAMPLED * abs(centres[1] - centres[0])
            return np.array([_median_near(small, centre, radius) for centre in centres])[:, ::-1]
        if small is image:
            break
    raise BadInput(f"{name}: no face of a 2x2x2 cube was found; show one whole, upright and lit")


def _squares(image: Image) -> _Squares:
    # The root evens out contrast between dark and bright stickers.
    even = cv2.GaussianBlur(np.sqrt(image.astype(np.float32)), (0, 0), 1.0)
    gradients = cv2.magnitude(cv2.Sobel(even, -1, 1, 0), cv2.Sobel(even, -1, 0, 1))
    steepest = np.maximum(np.maximum(gradients[..., 0], gradients[..., 1]), gradients[..., 2])
    found = []
    for level in _LEVELS:
        smooth = (steepest < level).view(np.uint8)
        opened = cv2.morphologyEx(smooth, cv2.MORPH_OPEN, np.ones((3, 3)))
        for contour in cv2.findContours(opened, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            # Holes run the other way round.
            if (area := -cv2.contourArea(contour, True)) >= _LEAST_SIDE**2:
                found += _squares_in(contour, area)
    distinct: list[_Square] = []
    for square in sorted(found, key=lambda square: (square.guessed, -square.size)):
        if len(distinct) < _MOST_SQUARES and not any(map(square.repeats, distinct)):
            distinct.append(square)
    return _Squares(*(np.array([square[n] for square in distinct]) for n in range(4)))


def _squares_in(contour: NDArray[Any], area: float) -> list[_Square]:
    """Return the sticker that a smooth patch may be, or those whose seams do not show in it."""
    (x, y), (width, height), angle_deg = cv2.minAreaRect(contour)
    middle, angle = complex(x, -y), -math.radians(angle_deg)
    across, down = cmath.rect(width / 4, angle), cmath.rect(height / 4, angle + math.pi / 2)
    oblong, filled = max(width, height) / min(width, height), area / (width * height)
    squares = []
    if filled > _SQUARE and oblong < _OBLONG:
        squares.append(_Square(middle, math.sqrt(area), angle, False))
    if filled > _SQUARE and _OBLONG <= oblong < 2 * _OBLONG:
        step = across if width > height else down
        squares += [
            _Square(middle + way * step, math.sqrt(area / 2), angle, True) for way in (-1, 1)
        ]
    if _BENT[0] < filled < _BENT[1] and oblong < _OBLONG:
        for at in (middle + a * across + b * down for a in (-1, 1) for b in (-1, 1)):
            size = math.sqrt(area / 3)
            if cv2.pointPolygonTest(contour, (at.real, -at.imag), True) > size / 3:
                squares.append(_Square(at, size, angle, True))
    return squares


def _face_among(squares: _Squares) -> Points | None:
    """Return the stickers' middles. One that glare or a finger spoils is placed by the others."""
    centres, sizes = squares.centres, squares.sizes
    steps, ratios = centres - centres[:, None], sizes / sizes[:, None]
    alike = (ratios < _ALIKE) & (ratios > 1 / _ALIKE)
    pitches = 2 * np.abs(steps) / (sizes + sizes[:, None])
    beside = alike & (pitches > _PITCHES[0]) & (pitches < _PITCHES[1])
    best, face = -math.inf, None
    for left, right in np.argwhere(beside & (np.abs(np.angle(steps)) < _MOST_ROLL)).tolist():
        step = complex(steps[left, right])
        aligned = np.cos(4 * (squares.angles - cmath.phase(step))) > 0.3
        others = np.flatnonzero((alike[left] | alike[right]) & aligned)
        for first in (centres[left], centres[left] + 1j * step)[: 2 * bool(len(others))]:
            gaps = np.abs((first + np.append(_GRID, _AROUND) * step)[:, None] - centres[others])
            nearest, met = others[gaps.argmin(axis=1)], gaps.min(axis=1) < _ASTRAY * abs(step)
            seen, guessed = nearest[:4][met[:4]], squares.guessed[nearest] & met
            # A pattern that goes on is tiles, or a larger cube.
            if len(seen) < 3 + guessed[:4].any() or (met & ~guessed)[4:].sum() > 2:
                continue
            found = centres[nearest[:4]]
            for lost in np.flatnonzero(~met[:4]):
                found[lost] = found[lost ^ 1] + found[lost ^ 2] - found[lost ^ 3]
            skew = abs(found[0] + found[3] - found[1] - found[2]) / abs(step)
            faults = skew + np.log(sizes[seen]).std() + _PER_GUESS * guessed[:4].sum()
            score = math.log(abs(step)) - _FUSSINESS * (faults + _PER_LOSS * (4 - len(seen)))
            if score > best:
                best, face = score, found
    return face


def _median_near(image: Image, centre: complex, radius: float) -> Floats:
    side = 2 * round(radius) + 1
    patch = cv2.getRectSubPix(image, (side, side), (centre.real, -centre.imag)).astype(float)
    # Glare only ever adds light, and the blur keeps noise out of the choice.
    grey = np.asarray(cv2.blur(patch.mean(axis=2), (5, 5)), float)
    low, high = np.percentile(grey, _UNGLARED)
    return np.asarray(np.median(patch[(grey >= low) & (grey <= high)], axis=0))
