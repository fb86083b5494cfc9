"""The part of a picture around one piece."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import Floats, Image, Points
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import Cutout


@dataclass(frozen=True, eq=False)
class Patch:
    """Its rows run along the x axis of some frame with y up."""

    image: NDArray[Any]
    first_pixel: complex
    """The centre of its top left pixel."""
    step: float
    """The size of its pixels."""

    @staticmethod
    def around(image: Image, outline_px: Points, margin_px: float, most_step: float) -> "Patch":
        """Return what lies around an outline, halved while its pixels stay within `most_step`."""
        halvings = int(math.log2(max(1, most_step)))
        step = 2**halvings
        box = Box.around(outline_px.conj()).grown(margin_px + 2 * step)
        left, top = max(0, int(box.low.real)), max(0, int(box.low.imag))
        part = image[top : int(box.high.imag), left : int(box.high.real)]
        height, width = part.shape[0] // step, part.shape[1] // step
        small: NDArray[Any] = part[: height * step, : width * step]
        for _ in range(halvings):
            small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return Patch(small, (complex(left, top) + (step - 1) / 2 * (1 + 1j)).conjugate(), step)

    @staticmethod
    def of(cutout: Cutout) -> "Patch":
        image = cv2.imdecode(np.frombuffer(cutout.jpeg, np.uint8), cv2.IMREAD_COLOR)
        if image is None:
            raise ValueError("a cutout is not a JPEG")
        return Patch(np.asarray(image, np.uint8), cutout.first_pixel, cutout.step)

    def as_cutout(self) -> Cutout:
        jpeg = cv2.imencode(".jpg", self.image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
        return Cutout(jpeg, self.first_pixel, self.step)

    def colours_at(self, points: Points) -> Floats:
        """Return the colours at these points, along a new last axis of one value or three."""
        pixels = (points.reshape(len(points), -1) - self.first_pixel) / self.step
        x, y = pixels.real.astype(np.float32), -pixels.imag.astype(np.float32)
        found = cv2.remap(self.image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return found.reshape(*points.shape, -1).astype(np.float32)
