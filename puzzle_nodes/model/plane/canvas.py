"""A picture of a part of the plane, drawn on in the plane's own units."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import SUBPIXEL_BITS, Image, Points, fixed_point
from puzzle_nodes.model.plane.pose import Box

Colour = tuple[int, int, int]
"""Blue, green, red."""

BACKGROUND: Colour = (62, 54, 48)
_FONT_HEIGHT_PX = 22


class Canvas:
    def __init__(self, box: Box, px_per_unit: float) -> None:
        self._top_left = complex(box.low.real, box.high.imag)
        self.px_per_unit = px_per_unit
        size = box.size * px_per_unit
        row = np.full((1, math.ceil(size.real), 3), BACKGROUND, np.uint8)
        self.image: Image = np.repeat(row, math.ceil(size.imag), axis=0)

    @staticmethod
    def showing(photo: Image, scale: float) -> "Canvas":
        """Return a resized copy of a photo, to be drawn on at column - i * row."""
        photo = np.dstack([photo] * 3) if photo.ndim == 2 else photo
        canvas = Canvas(Box(complex(0.5 / scale - 0.5, -1), complex(1, 0.5 - 0.5 / scale)), 0)
        size = [max(1, round(length * scale)) for length in photo.shape[1::-1]]
        canvas.image = np.asarray(cv2.resize(photo, size, interpolation=cv2.INTER_AREA), np.uint8)
        canvas.px_per_unit = scale
        return canvas

    def pixels(self, points: Points) -> Points:
        """Return points as column + i * row."""
        return ((points - self._top_left) * self.px_per_unit).conj()

    def pixel(self, point: complex) -> complex:
        return ((complex(point) - self._top_left) * self.px_per_unit).conjugate()

    def label(self, text: str, centre: complex, height: float) -> None:
        """Write white on a black patch, which can be read on any print."""
        half = complex(0.45 * len(text) + 0.15, 0.75) * height
        self.fill(Box(centre - half, centre + half).corners(), (0, 0, 0))
        self.write(text, centre, height, (255, 255, 255))

    def fill(self, outline: Points, colour: Colour) -> None:
        vertices = fixed_point(self._thinned(outline))
        cv2.fillPoly(self.image, [vertices], colour, cv2.LINE_8, SUBPIXEL_BITS)

    def hatch(self, outline: Points, colours: tuple[Colour, Colour], width: float) -> None:
        """Fill an outline with slanting stripes."""
        period = max(4, round(2 * width * self.px_per_unit))
        _, mask, patch = self.fitted(self.image[:1, :1], 0j, 1 / self.px_per_unit, outline)
        stripes = np.indices(mask.shape).sum(axis=0) % period * 2 // period
        cv2.copyTo(np.array(colours, np.uint8)[stripes], mask, patch)

    def stroke(self, outlines: Iterable[Points], colour: Colour, width: float) -> None:
        lines = [fixed_point(self._thinned(outline)) for outline in outlines]
        thickness = max(1, round(width * self.px_per_unit))
        cv2.polylines(self.image, lines, True, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)

    def write(self, text: str, centre: complex, height: float, colour: Colour) -> None:
        at = self.pixel(centre)
        scale = max(0.3, height * self.px_per_unit / _FONT_HEIGHT_PX)
        font = cv2.FONT_HERSHEY_SIMPLEX
        (width, rise), _ = cv2.getTextSize(text, font, scale, math.ceil(scale))
        origin = round(at.real - width / 2), round(at.imag + rise / 2)
        cv2.putText(self.image, text, origin, font, scale, colour, math.ceil(scale), cv2.LINE_AA)

    def paste(self, photo: Image, first_pixel: complex, step: complex, outline: Points) -> None:
        """Draw what lies within an outline of a photo. `step` leads along its rows."""
        cv2.copyTo(*self.fitted(photo, first_pixel, step, outline))

    def fitted(
        self, photo: Image, first_pixel: complex, step: complex, outline: Points
    ) -> tuple[Image, Image, Image]:
        """Return what `paste` would copy, through which mask and onto what."""
        vertices = fixed_point(self._thinned(outline))
        x, y, width, height = cv2.boundingRect(vertices >> SUBPIXEL_BITS)
        left, top = max(0, x - 1), max(0, y - 1)
        patch = self.image[top : y + height + 1, left : x + width + 1]
        at = self.pixel(first_pixel) - complex(left, top)
        along = (step * self.px_per_unit).conjugate()
        matrix = np.array([[along.real, -along.imag, at.real], [along.imag, along.real, at.imag]])
        mask = np.zeros(patch.shape[:2], np.uint8)
        vertices = vertices - (np.array([left, top], np.int32) << SUBPIXEL_BITS)
        cv2.fillPoly(mask, [vertices], (255,), cv2.LINE_8, SUBPIXEL_BITS)
        face = cv2.warpAffine(photo, matrix, mask.shape[::-1])
        face = face if face.ndim == 3 else cv2.cvtColor(face, cv2.COLOR_GRAY2BGR)
        return np.asarray(face, np.uint8), mask, patch

    def _thinned(self, points: Points) -> Points:
        """Return points as column + i * row, thinned to about three pixels apart."""
        spacing = np.abs(points[1:] - points[:-1]).max() * self.px_per_unit
        stride = min(max(1, int(3 / max(spacing, 1e-9))), max(1, len(points) // 48))
        return self.pixels(points[::stride])
