"""Work on a smaller copy of a picture, and take the result back."""

import cv2
import numpy as np

from puzzle_nodes.model.geometry import Image, Points


def shrunk(image: Image, scale: float) -> tuple[Image, complex]:
    """Return a copy that is no larger, and its scale across + i * its scale down."""
    height, width = image.shape[:2]
    if scale >= 1:
        return image, 1 + 1j
    shape = max(1, round(width * scale)), max(1, round(height * scale))
    small = np.asarray(cv2.resize(image, shape, interpolation=cv2.INTER_AREA), np.uint8)
    return small, complex(shape[0] / width, shape[1] / height)


def enlarged(points: Points, zoom: complex) -> Points:
    """Return points of a shrunk copy as points of the original."""
    return (points.real + 0.5) / zoom.real - 0.5 + 1j * ((points.imag - 0.5) / zoom.imag + 0.5)
