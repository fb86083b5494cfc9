"""Plane curves as arrays of complex numbers.

A point is x + iy, with x to the right and y up, so multiplying by exp(i*angle) turns it
counter-clockwise. An outline is a closed counter-clockwise curve whose first point is not
repeated at its end.
"""

from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complexfloating[Any, Any]]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Image = NDArray[np.uint8]
"""(height, width) grey or (height, width, 3) blue, green, red."""

SUBPIXEL_BITS = 4

_Value = TypeVar("_Value", bound=np.generic)


def to_xy(points: Points) -> Floats:
    """Return the points with a last axis of (x, y)."""
    return np.stack([points.real, points.imag], axis=-1)


def from_xy(xy: NDArray[Any]) -> Points:
    """Return the points of an array whose last axis is (x, y)."""
    return np.asarray(xy[..., 0] + 1j * xy[..., 1], dtype=complex)


def fixed_point(pixels: Points) -> Ints:
    """Return points that are column + i * row as OpenCV draws them, with `SUBPIXEL_BITS`."""
    scaled = np.multiply(pixels, 2**SUBPIXEL_BITS, dtype=complex, order="C")
    return np.rint(scaled[..., None].view(float)).astype(np.int32)


def shifted(outline: NDArray[_Value], steps: int) -> NDArray[_Value]:
    """Return, for each point of a closed curve, the one that lies `steps` farther along."""
    return np.concatenate((outline[steps:], outline[:steps]))


def edges_of(corners: Points) -> Points:
    """Return the step from each point of closed curves, along the last axis, to the next."""
    return np.concatenate((corners[..., 1:], corners[..., :1]), axis=-1) - corners


def length_of(curve: Points) -> float:
    """Return the length of a closed curve."""
    return float(np.abs(edges_of(curve)).sum())


def mirrored(curves: Points) -> Points:
    """Return curves flipped left to right. Each is also reversed, which keeps its winding."""
    return -curves.conj()[..., ::-1]


def signed_area(outline: Points) -> float:
    """Return the enclosed area, negative if the curve runs clockwise."""
    return float(np.vdot(outline, shifted(outline, 1)).imag / 2)


def centroid(outline: Points) -> complex:
    """Return the centre of the enclosed area."""
    here = outline - outline[0]
    ahead = shifted(here, 1)
    cross = (here.conj() * ahead).imag
    return complex(outline[0] + (here + ahead) @ cross / (3 * cross.sum()))


def unit(vectors: Points) -> Points:
    """Return the vectors scaled to length one. A zero vector stays zero."""
    return vectors / np.maximum(np.abs(vectors), 1e-30)


def outward_normals(outline: Points) -> Points:
    """Return the unit normal at each point of an outline."""
    return unit(-1j * (shifted(outline, 1) - shifted(outline, -1)))


def resample_open(curve: Points, count: int) -> Points:
    """Return `count` points at equal arc lengths along a curve, both ends included."""
    along = np.zeros(len(curve))
    np.cumsum(np.abs(curve[1:] - curve[:-1]), out=along[1:])
    return np.interp(np.arange(count) * (along[-1] / (count - 1)), along, curve)


def resample_closed(outline: Points, count: int) -> Points:
    """Return `count` points at equal arc lengths around an outline, from its first point."""
    return resample_open(np.concatenate((outline, outline[:1])), count + 1)[:-1]


@lru_cache(maxsize=64)
def _gaussian(sigma: float) -> Floats:
    reach = int(3 * sigma) + 1
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.asarray(weights / weights.sum())


def smooth_closed(values: NDArray[Any], sigma: float) -> NDArray[Any]:
    """Return cyclic values blurred by a Gaussian of `sigma` samples."""
    kernel = _gaussian(round(sigma, 1))
    reach = len(kernel) // 2
    return np.convolve(np.concatenate((values[-reach:], values, values[:reach])), kernel, "valid")


def fit_rigid(moving: Points, fixed: Points) -> tuple[Points, Points]:
    """Return the (rotation, shift) for which `rotation * moving + shift` is nearest to `fixed`.

    Points pair up along the last axis, and any axes before it are separate fits.
    """
    moving_mean, fixed_mean = moving.mean(axis=-1), fixed.mean(axis=-1)
    rotation = unit(((moving - moving_mean[..., None]).conj() * fixed).sum(axis=-1))
    return rotation, fixed_mean - rotation * moving_mean
