"""Tell the sharp edges of things from the soft ones of shadows and uneven light."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import Floats, Image

_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [1, -0.5, -0.5]], np.float32)


def sharp_edges(image: Image) -> Floats:
    """Return the colour's gradient magnitude, less that of soft shadows, by a top-hat filter."""
    colours = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 0.7)
    if colours.ndim == 3:
        colours = cv2.transform(colours, _OPPONENTS)
    squares: NDArray[Any] = cv2.Sobel(colours, -1, 1, 0) ** 2 + cv2.Sobel(colours, -1, 0, 1) ** 2
    if squares.ndim == 3:
        squares = cv2.transform(squares, np.ones((1, 3)))
    gradient = cv2.sqrt(squares) / 8
    ridges = cv2.morphologyEx(gradient, cv2.MORPH_TOPHAT, np.ones((7, 7), np.uint8))
    # Where print meets the cut, neither is a ridge.
    ridges = np.maximum(ridges, gradient / 4)
    return np.asarray(cv2.morphologyEx(ridges, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)))
