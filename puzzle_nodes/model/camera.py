"""A camera that looks down at the table or up from it, and the pictures that it takes."""

import cmath
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.geometry import Image, Points
from puzzle_nodes.model.pose import Pose, wrap_angle

_UNDISTORTING_ROUNDS = 10
_STEEPEST_TILT = math.radians(45)
"""A pose that leans more is taken for one whose sender gave only a yaw."""


@dataclass(frozen=True)
class Lens:
    """A pinhole camera with ROS's plumb_bob distortion. Pixels are column - i * row."""

    width: int
    height: int
    focal_px: float
    centre_px: complex
    distortion: tuple[float, ...] = (0.0,) * 5
    """k1, k2, p1, p2, k3."""

    @staticmethod
    def centred(width: int, height: int, focal_px: float) -> "Lens":
        return Lens(width, height, focal_px, complex(width - 1, 1 - height) / 2)

    @staticmethod
    def from_info(info: Any) -> "Lens":
        """Return the lens of a CameraInfo message."""
        distortion = (*map(float, info.d), *[0.0] * 5)[:5]
        centre = complex(info.k[2], -info.k[5])
        return Lens(info.width, info.height, float(info.k[0]), centre, distortion)

    def matrices(self) -> dict[str, list[float]]:
        """Return the d, k, r and p of a CameraInfo message."""
        f, x, y = float(self.focal_px), float(self.centre_px.real), -float(self.centre_px.imag)
        return {
            "d": list(map(float, self.distortion)),
            "k": [f, 0.0, x, 0.0, f, y, 0.0, 0.0, 1.0],
            "r": [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
            "p": [f, 0.0, x, 0.0, 0.0, f, y, 0.0, 0.0, 0.0, 1.0, 0.0],
        }

    def pixels_from_rays(self, rays: Points) -> Points:
        """A ray is where it passes at a distance of one: to the right + i * up."""
        return self._distorted(rays) * self.focal_px + self.centre_px

    def rays_from_pixels(self, pixels: Points) -> Points:
        rays = seen = (pixels - self.centre_px) / self.focal_px
        for _ in range(_UNDISTORTING_ROUNDS * any(self.distortion)):
            rays = rays + seen - self._distorted(rays)
        return rays

    def _distorted(self, rays: Points) -> Points:
        if not any(self.distortion):
            return rays
        k1, k2, p1, p2, k3 = self.distortion
        square, decentring = rays.real**2 + rays.imag**2, complex(p2, -p1)
        radial = 1 + square * (k1 + square * (k2 + square * k3))
        return rays * (radial + rays * decentring.conjugate()) + 2 * decentring * square


@dataclass(frozen=True)
class View:
    """Where a camera is. Its frame has x to the right of the picture."""

    table_from_camera: Pose
    height_mm: float
    """Above the faces that it measures. It is negative for a camera that looks up at them."""
    tilt: complex = 0j
    """A rotation vector in its frame, in radians, by which it leans from the vertical."""

    @staticmethod
    def from_pose(pose: Any) -> "View":
        """Return the view of a Pose message, which is that of the optical frame, in metres."""
        q, place = pose.orientation, pose.position
        twist, swing = complex(q.w, q.z), complex(q.x, q.y)
        if place.z >= 0:
            twist, swing = swing, -twist
        lean, yaw = 2 * math.atan2(abs(swing), abs(twist)), cmath.phase(twist)
        tilt = cmath.rect(lean * (lean < _STEEPEST_TILT), cmath.phase(swing) - yaw)
        position = complex(place.x, place.y) * 1000
        return View(Pose(position, wrap_angle(2 * yaw)), place.z * 1000, tilt)

    def quaternion(self) -> tuple[float, float, float, float]:
        """Return the (x, y, z, w) of the optical frame. Looking down adds a half turn about x."""
        yaw, half = self.table_from_camera.angle / 2, abs(self.tilt) / 2
        twist = cmath.rect(math.cos(half), yaw)
        swing = cmath.rect(math.sin(half), yaw + cmath.phase(self.tilt))
        if self.height_mm >= 0:
            twist, swing = -swing, twist
        return swing.real, swing.imag, twist.imag, twist.real

    def shifted(self, shift_mm: complex) -> "View":
        return replace(self, table_from_camera=Pose(shift_mm) @ self.table_from_camera)

    def onto(self, rise_mm: float) -> "View":
        """Return the same camera, measuring faces that lie this much higher."""
        return replace(self, height_mm=self.height_mm - rise_mm)

    def table_from_pixels(self, lens: Lens, pixels: Points) -> Points:
        rays = self._leaned(self._handed(lens.rays_from_pixels(pixels)), 1)
        return self.table_from_camera.apply(rays * abs(self.height_mm))

    def pixels_from_table(self, lens: Lens, points_mm: Points) -> Points:
        rays = self.table_from_camera.inverse().apply(points_mm) / abs(self.height_mm)
        return lens.pixels_from_rays(self._handed(self._leaned(rays, -1)))

    def _handed(self, rays: Points) -> Points:
        """From below, the table is seen mirrored."""
        return rays if self.height_mm >= 0 else rays.conj()

    def _leaned(self, rays: Points, way: int) -> Points:
        if not self.tilt:
            return rays
        axis = self.tilt / abs(self.tilt)
        angle = way * abs(self.tilt) * math.copysign(1, self.height_mm)
        cos, sin, own = math.cos(angle), math.sin(angle), rays / axis
        return np.asarray(axis * (own.real + 1j * (own.imag * cos + sin)) / (cos - own.imag * sin))


@dataclass(frozen=True)
class Mount:
    """A camera and where it sits: on the table, or from the nozzle's axis if it is on the head."""

    lens: Lens
    view: View

    @property
    def field_mm(self) -> complex:
        """The width and the height of what it sees."""
        scale = abs(self.view.height_mm) / self.lens.focal_px
        return complex(self.lens.width, self.lens.height) * scale

    @property
    def aim_mm(self) -> complex:
        """What it has in the middle of its picture."""
        middle = np.array([complex(self.lens.width - 1, 1 - self.lens.height) / 2])
        return complex(self.view.table_from_pixels(self.lens, middle)[0])


@dataclass(frozen=True, eq=False)
class Shot:
    """One picture."""

    image: Image
    lens: Lens | None
    view: View | None
    """Both are None for a plain picture, which is measured in pixels."""
    sequence: int
    """Counts from zero within its scan."""

    @property
    def camera_mm(self) -> complex:
        return self.view.table_from_camera.position if self.view else 0j


def placement_of(shot: Any) -> tuple[Lens | None, View | None]:
    """Return the lens and the view in a Shot message, be it from rclpy or from a bag."""
    if not shot.info.k[0]:
        return None, None
    lens, view = Lens.from_info(shot.info), View.from_pose(shot.pose)
    place = view.table_from_camera
    numbers = lens.centre_px, lens.focal_px, *lens.distortion, place.position, place.angle
    # A scan, whose purpose is zero, is always taken from above.
    height = abs(view.height_mm) if shot.purpose else view.height_mm
    if not (cmath.isfinite(sum(numbers)) and lens.focal_px > 0 and 0 < height < math.inf):
        raise BadInput(f"shot {shot.sequence} lacks a focal length, a position or a height")
    return lens, view
