"""How sharp a picture is."""

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image


def edge_width_px(image: Image) -> float:
    """Return across how many pixels its sharpest edges go from dark to light, at their steepest."""
    grey = (image if image.ndim == 2 else image.mean(axis=2)).astype(np.float32)
    gradient = np.hypot(*(cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (0, 1)))
    dark, light = np.percentile(grey, (0.1, 99.9))
    return float((light - dark) / max(np.percentile(gradient, 99.95), 1e-6))
