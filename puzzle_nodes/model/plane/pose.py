"""Rigid transforms of the plane, and upright boxes in it."""

import cmath
import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from puzzle_nodes.model.plane.geometry import Points

_Where = TypeVar("_Where", complex, Points)


def wrap_angle(angle: float) -> float:
    """Return the same direction within half a turn of zero."""
    return math.remainder(angle, math.tau)


@dataclass(frozen=True)
class Pose:
    """A counter-clockwise turn about the origin, then a shift.

    Name a pose for its frames: `table_from_camera @ camera_from_piece` is `table_from_piece`.
    """

    position: complex = 0j
    angle: float = 0.0

    def apply(self, points: _Where) -> _Where:
        """Return the points, given in this pose's inner frame, in its outer frame."""
        return points * cmath.rect(1, self.angle) + self.position

    def inverse(self) -> "Pose":
        return Pose(-self.position * cmath.rect(1, -self.angle), -self.angle)

    def __matmul__(self, inner: "Pose") -> "Pose":
        return Pose(self.apply(inner.position), wrap_angle(self.angle + inner.angle))


@dataclass(frozen=True)
class Box:
    """An upright rectangle, by its lower left and upper right corners."""

    low: complex
    high: complex

    @staticmethod
    def around(points: Points) -> "Box":
        x, y = points.real, points.imag
        return Box(complex(x.min(), y.min()), complex(x.max(), y.max()))

    @property
    def size(self) -> complex:
        return self.high - self.low

    @property
    def centre(self) -> complex:
        return (self.low + self.high) / 2

    def grown(self, margin: float) -> "Box":
        return Box(self.low - margin * (1 + 1j), self.high + margin * (1 + 1j))

    def corners(self) -> Points:
        """Return its outline."""
        return self.low + np.array([0, self.size.real, self.size, 1j * self.size.imag])

    def nearest(self, point: complex) -> complex:
        """Return its point that is nearest to another."""
        x = min(max(point.real, self.low.real), self.high.real)
        return complex(x, min(max(point.imag, self.low.imag), self.high.imag))

    def covers(self, other: "Box") -> bool:
        return self.contains(other.low) and self.contains(other.high)

    def meets(self, other: "Box") -> bool:
        return other.contains(self.nearest(other.centre))

    def contains(self, point: complex) -> bool:
        return (
            self.low.real <= point.real <= self.high.real
            and self.low.imag <= point.imag <= self.high.imag
        )
