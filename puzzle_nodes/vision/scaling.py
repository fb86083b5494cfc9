"""Work on a smaller copy of a picture, and take the result back."""

import math

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points


def shrunk(image: Image, scale: float) -> tuple[Image, complex]:
    """Return a copy that is no larger, and its scale across + i * its scale down."""
    height, width = image.shape[:2]
    if scale >= 1:
        return image, 1 + 1j
    shape = max(1, round(width * scale)), max(1, round(height * scale))
    small = np.asarray(cv2.resize(image, shape, interpolation=cv2.INTER_AREA), np.uint8)
    return small, complex(shape[0] / width, shape[1] / height)


def shrunk_quickly(image: Image, scale: float) -> tuple[Image, complex]:
    """As `shrunk`, in a fifth of the time, but more of the grain is left."""
    if scale >= 1 or min(image.shape[:2]) * scale < 2:
        return shrunk(image, scale)
    halvings = int(-math.log2(scale))
    small = image[: len(image) >> halvings << halvings, : image.shape[1] >> halvings << halvings]
    for each in [0.5] * halvings + [scale * 2**halvings]:
        small = np.asarray(cv2.resize(small, None, fx=each, fy=each), np.uint8)
    return small, scale * (1 + 1j)


def enlarged(points: Points, zoom: complex) -> Points:
    """Return points of a shrunk copy as points of the original."""
    return (points.real + 0.5) / zoom.real - 0.5 + 1j * ((points.imag - 0.5) / zoom.imag + 0.5)
