"""A camera's intrinsics, as `sensor_msgs/CameraInfo` has them."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Flags, Floats, Image, Points

MODELS = {5: "plumb_bob", 8: "rational_polynomial"}
"""ROS's names of the distortion models, by their number of terms."""

_MOST_ROUNDS, _CONVERGED = 40, 1e-9
_NEGLIGIBLE_SKEW = 1e-4
"""As a share of the focal length. It shifts a point by a tenth of a pixel at most."""


class Window(NamedTuple):
    """A region of interest in a picture."""

    left: int
    top: int
    width: int
    height: int

    def of(self, image: Image) -> Image:
        return image[self.top : self.top + self.height, self.left : self.left + self.width]

    def shows(self, pixels: Points) -> Flags:
        x, y = pixels.real - self.left, -pixels.imag - self.top
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera with OpenCV's distortion. Pixels are column - i * row."""

    width: int
    height: int
    focal_px: float
    """fx."""
    centre_px: complex
    distortion: tuple[float, ...] = (0.0,) * 5
    """k1, k2, p1, p2, k3, and in the rational model k4, k5, k6."""
    aspect: float = 1.0
    """fy / fx."""

    @staticmethod
    def centred(width: int, height: int, focal_px: float) -> "Intrinsics":
        return Intrinsics(width, height, focal_px, complex(width - 1, 1 - height) / 2)

    @staticmethod
    def from_info(info: Any, rectified: bool = False) -> "Intrinsics":
        """Return the lens of a CameraInfo message, for its raw pictures or its rectified ones.

        Raises `BadInput` for whatever it says that a `Intrinsics` cannot hold.
        """
        matrix = np.reshape(info.p if rectified else info.k, (3, -1)).tolist()
        (fx, skew, x), (_, fy, y) = matrix[0][:3], matrix[1][:3]
        terms = [] if rectified else list(map(float, info.d))
        if not (min(fx, fy) > 0 and math.isfinite(sum(terms, fx + fy + x + y))):
            raise BadInput("its CameraInfo is uncalibrated: it lacks a focal length or a centre")
        # A fisheye is no pinhole, even if its terms are all zero.
        if not rectified and info.distortion_model not in ("", *MODELS.values()):
            raise BadInput(
                f"its distortion model is {info.distortion_model}; calibrate it as "
                f"{' or '.join(MODELS.values())}, or use its rectified pictures"
            )
        if any(terms[max(MODELS) :]) or abs(skew) > _NEGLIGIBLE_SKEW * fx:
            raise BadInput("its CameraInfo has skew, thin-prism or tilt terms; calibrate without")
        window = info.roi.width or info.width, info.roi.height or info.height
        if max(info.binning_x, info.binning_y) > 1 or window != (info.width, info.height):
            raise BadInput("its CameraInfo has binning or a region of interest; use whole pictures")
        count = max(MODELS) if any(terms[min(MODELS) :]) else min(MODELS)
        distortion = (*terms, *[0.0] * count)[:count]
        return Intrinsics(info.width, info.height, fx, complex(x, -y), distortion, fy / fx)

    @property
    def model(self) -> str:
        return MODELS[len(self.distortion)]

    def matrices(self) -> dict[str, list[float]]:
        """Return the d, k, r and p of a CameraInfo message."""
        fx, fy = float(self.focal_px), float(self.focal_px * self.aspect)
        x, y = float(self.centre_px.real), -float(self.centre_px.imag)
        return {
            "d": list(map(float, self.distortion)),
            "k": [fx, 0.0, x, 0.0, fy, y, 0.0, 0.0, 1.0],
            "r": [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
            "p": [fx, 0.0, x, 0.0, 0.0, fy, y, 0.0, 0.0, 0.0, 1.0, 0.0],
        }

    def cropped(self, window: Window | None) -> "Intrinsics":
        """Return the lens of a part of its pictures. Raises `BadInput` if there is none such."""
        if window is None:
            return self
        left, top, width, height = window
        if not (0 <= left < left + width <= self.width and 0 <= top < top + height <= self.height):
            raise BadInput(f"the window must lie within {self.width} x {self.height} pixels")
        centre = self.centre_px - complex(left, -top)
        return replace(self, width=width, height=height, centre_px=centre)

    def turned(self, quarters: int) -> "Intrinsics":
        """Return the lens of its pictures once they are turned counter-clockwise."""
        if not quarters % 4:
            return self
        k1, k2, p1, p2, *rest = self.distortion
        centre = 1j * (self.centre_px - (self.width - 1))
        lens = Intrinsics(self.height, self.width, self.focal_px * self.aspect, centre)
        lens = replace(lens, distortion=(k1, k2, -p2, p1, *rest), aspect=1 / self.aspect)
        return lens.turned(quarters - 1)

    def pixels_from_rays(self, rays: Points) -> Points:
        """A ray is where it passes at a distance of one: to the right + i * up.

        `cv2.projectPoints` gives the same, but its Jacobians make it ten times as slow on a raster.
        """
        if any(self.distortion):
            radial, tangential = self._distortion_at(rays)
            rays = rays * radial + tangential
        return (rays.real + 1j * self.aspect * rays.imag) * self.focal_px + self.centre_px

    def rays_from_pixels(self, pixels: Points) -> Points:
        """The distortion is undone by fixed-point iteration."""
        offsets = (pixels - self.centre_px) / self.focal_px
        rays = seen = offsets.real + 1j / self.aspect * offsets.imag
        for _ in range(_MOST_ROUNDS * any(self.distortion)):
            radial, tangential = self._distortion_at(rays)
            rays, last = (seen - tangential) / radial, rays
            if np.all(np.abs(rays - last) < _CONVERGED):
                break
        return rays

    def _distortion_at(self, rays: Points) -> tuple[Floats, Points]:
        """Return the radial factor and the tangential shift."""
        k1, k2, p1, p2, k3, *divisor = self.distortion
        square, decentring = rays.real**2 + rays.imag**2, complex(p2, -p1)
        radial = 1 + square * (k1 + square * (k2 + square * k3))
        if divisor:
            k4, k5, k6 = divisor
            radial = radial / (1 + square * (k4 + square * (k5 + square * k6)))
        return radial, rays * rays * decentring.conjugate() + 2 * decentring * square
