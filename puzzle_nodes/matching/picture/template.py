"""A piece's print, as it is compared with a picture.

Both are high-pass filtered and normalised in local contrast, so that light, a colour cast and
glare drop out, and lettering spoils only the part that it covers. Points here are
column + i * row, in piece sizes unless they are named as pixels.
"""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.matching.sides.descriptors import describe, is_tabbed
from puzzle_nodes.model.plane.geometry import SUBPIXEL_BITS, Floats, Points, fixed_point
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.colours import OPPONENTS
from puzzle_nodes.model.puzzle.piece import Outlined

PIECE_PX = 24
"""Print is compared at this many pixels to a piece size."""

DETAIL, CONTRAST = 0.14, 0.13
"""The sigmas of what the high-pass filter takes off, and of the window of local contrast."""

NOISE = 2.5
"""Grey levels of detail that are not amplified."""

REACH = 0.8
_INSET = 0.04
"""The cut crushes and shades this much of the print."""

_BORDER = 0.1
"""So much more is left out along the puzzle's border, where the picture ends or is cropped."""

_BLUR_PX = 0.6


def features(image: NDArray[Any]) -> Floats:
    """Return brightness and two hues."""
    opponents = cv2.transform(image.astype(np.float32), OPPONENTS)
    return np.asarray(cv2.GaussianBlur(opponents, (0, 0), _BLUR_PX), np.float32)


def sampled(image: NDArray[Any], pixels: Points) -> Floats:
    """Return an image's values at an (m, n) array of points."""
    x, y = pixels.real.astype(np.float32), pixels.imag.astype(np.float32)
    return np.asarray(cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


class Template:
    def __init__(self, piece: Outlined, size: float) -> None:
        """`size` is the puzzle's piece size. The piece must have a cutout."""
        assert piece.cutout
        half, over = round(REACH * PIECE_PX) + 1, 3
        side = 2 * half + 1
        axis = (np.arange(over * side) - (over * side - 1) / 2) / (over * PIECE_PX)
        grid = np.asarray(axis - 1j * axis[:, None], complex)
        colours = Patch.of(piece.cutout).colours_at(grid * size)
        inside = np.zeros(colours.shape[:2], np.uint8)
        outline, *borders = (
            fixed_point((curve.conj() / size - axis[0] * (1 + 1j)) * over * PIECE_PX)
            for curve in (piece.outline, *_straight_sides(piece))
        )
        cv2.fillPoly(inside, [outline], (1,), shift=SUBPIXEL_BITS)
        width = round(2 * _BORDER * over * PIECE_PX)
        cv2.polylines(inside, borders, False, (0,), width, shift=SUBPIXEL_BITS)
        depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3) / (over * PIECE_PX)
        clear = (depth > _INSET / 2).astype(np.float32)[..., None]
        # Normalised convolution keeps the table's colour out of the rim.
        own, weight = (
            cv2.resize(each, (side, side), interpolation=cv2.INTER_AREA)
            for each in (colours * clear, clear)
        )
        self._weight = cv2.GaussianBlur(weight, (0, 0), _BLUR_PX)[..., None] + np.float32(1e-6)
        self._image, self._middle = features(own) / self._weight, half * (1 + 1j)
        self._inside = (depth[over // 2 :: over, over // 2 :: over] > _INSET).astype(np.float32)
        rows, cols = np.nonzero(self._inside)
        self.points: Points = ((cols + 1j * rows - self._middle) / PIECE_PX).astype(np.complex64)

    @cached_property
    def _high_passed(self) -> Floats:
        mask = self._inside[..., None]
        return (self._image - self._masked_blur(self._image, DETAIL)) * mask

    @cached_property
    def contrast(self) -> float:
        """The RMS of its detail, in grey levels."""
        return float(np.sqrt((self._high_passed**2).sum() / max(1, len(self.points))))

    def coarse_at(self, points: Points) -> Floats:
        """Return its normalised detail at (m, n) points, and zero outside the piece."""
        detail = self._high_passed
        energy = self._masked_blur((detail**2).sum(axis=2, keepdims=True), CONTRAST)
        flat = detail / np.sqrt(energy + NOISE**2 + self.contrast**2 / 4)
        return sampled(cv2.GaussianBlur(flat, (0, 0), 0.7), points * PIECE_PX + self._middle)

    def colours_at(self, points: Points) -> Floats:
        return sampled(self._image, points * PIECE_PX + self._middle)

    def _masked_blur(self, image: Floats, sigma: float) -> Floats:
        mask = self._inside[..., None]
        total, weight = (
            cv2.GaussianBlur(a, (0, 0), sigma * PIECE_PX) for a in (image * mask, mask)
        )
        return total.reshape(image.shape) / (weight[..., None] + np.float32(1e-6))


def _straight_sides(piece: Outlined) -> list[Points]:
    if piece.sides is None:
        return []
    return list(piece.sides[~is_tabbed(describe(piece.sides / piece.size))])
