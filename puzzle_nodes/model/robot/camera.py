"""A camera that looks down at the table or up from it, and the pictures that it takes."""

import cmath
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from puzzle_nodes.model.errors import BadInput, naming
from puzzle_nodes.model.plane.geometry import Image, Points
from puzzle_nodes.model.plane.pose import Pose, wrap_angle
from puzzle_nodes.model.robot.lens import Intrinsics

_STEEPEST_TILT = math.radians(45)
"""A pose that leans more is taken for one whose sender gave only a yaw."""


@dataclass(frozen=True)
class Extrinsics:
    """Where a camera is. Its frame has x to the right of the picture."""

    table_from_camera: Pose
    height_mm: float
    """Above the faces that it measures. It is negative for a camera that looks up at them."""
    tilt: complex = 0j
    """A rotation vector in its frame, in radians, by which it leans from the vertical."""

    @staticmethod
    def from_pose(pose: Any) -> "Extrinsics":
        """Return the view of a Pose message, which is that of the optical frame, in metres."""
        q, place = pose.orientation, pose.position
        twist, swing = complex(q.w, q.z), complex(q.x, q.y)
        if place.z >= 0:
            twist, swing = swing, -twist
        lean, yaw = 2 * math.atan2(abs(swing), abs(twist)), cmath.phase(twist)
        tilt = cmath.rect(lean * (lean < _STEEPEST_TILT), cmath.phase(swing) - yaw)
        position = complex(place.x, place.y) * 1000
        return Extrinsics(Pose(position, wrap_angle(2 * yaw)), place.z * 1000, tilt)

    def quaternion(self) -> tuple[float, float, float, float]:
        """Return the (x, y, z, w) of the optical frame. Looking down adds a half turn about x."""
        yaw, half = self.table_from_camera.angle / 2, abs(self.tilt) / 2
        twist = cmath.rect(math.cos(half), yaw)
        swing = cmath.rect(math.sin(half), yaw + cmath.phase(self.tilt))
        if self.height_mm >= 0:
            twist, swing = -swing, twist
        return swing.real, swing.imag, twist.imag, twist.real

    def shifted(self, shift_mm: complex) -> "Extrinsics":
        return replace(self, table_from_camera=Pose(shift_mm) @ self.table_from_camera)

    def onto(self, rise_mm: float) -> "Extrinsics":
        """Return the same camera, measuring faces that lie this much higher."""
        return replace(self, height_mm=self.height_mm - rise_mm)

    def table_from_pixels(self, lens: Intrinsics, pixels: Points) -> Points:
        rays = self._leaned(self._handed(lens.rays_from_pixels(pixels)), 1)
        return self.table_from_camera.apply(rays * abs(self.height_mm))

    def pixels_from_table(self, lens: Intrinsics, points_mm: Points) -> Points:
        rays = self.table_from_camera.inverse().apply(points_mm) / abs(self.height_mm)
        return lens.pixels_from_rays(self._handed(self._leaned(rays, -1)))

    def nadir_px(self, lens: Intrinsics) -> complex:
        """Return the pixel that shows what is straight beneath the lens."""
        return complex(self.pixels_from_table(lens, np.array(self.table_from_camera.position)))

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

    lens: Intrinsics
    view: Extrinsics

    @property
    def field_mm(self) -> complex:
        """The width and the height of what it sees."""
        scale = abs(self.view.height_mm) / self.lens.focal_px
        return complex(self.lens.width, self.lens.height / self.lens.aspect) * scale

    @property
    def aim_mm(self) -> complex:
        """What it has in the middle of its picture."""
        middle = np.array([complex(self.lens.width - 1, 1 - self.lens.height) / 2])
        return complex(self.view.table_from_pixels(self.lens, middle)[0])


@dataclass(frozen=True, eq=False)
class Shot:
    """One picture."""

    image: Image
    lens: Intrinsics | None
    view: Extrinsics | None
    """Both are None for a plain picture, which is measured in pixels."""
    sequence: int
    """Counts from zero within its scan."""

    @property
    def camera_mm(self) -> complex:
        return self.view.table_from_camera.position if self.view else 0j


def placement_of(shot: Any) -> tuple[Intrinsics | None, Extrinsics | None]:
    """Return the lens and the view in a Shot message, be it from rclpy or from a bag."""
    if not shot.info.k[0]:
        return None, None
    with naming(f"shot {shot.sequence}"):
        lens, view = Intrinsics.from_info(shot.info), Extrinsics.from_pose(shot.pose)
    place = view.table_from_camera
    # A scan, whose purpose is zero, is always taken from above.
    height = abs(view.height_mm) if shot.purpose else view.height_mm
    if not (cmath.isfinite(place.position + place.angle) and 0 < height < math.inf):
        raise BadInput(f"shot {shot.sequence} lacks a position or a height")
    return lens, view
