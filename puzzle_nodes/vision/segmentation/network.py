"""Ask the U-Net which pixels show the face of a piece, and where two pieces touch."""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from puzzle_nodes.model.geometry import Floats, Image

_STRIDE = 16
"""The network halves a picture four times."""

_TILE_PX, _CONTEXT_PX = 768, 64
"""Large pictures are taken in tiles, which is quicker and bounds the memory."""


def logits_of(image: Image) -> Floats:
    """Return (2, rows, columns): the logits of face and of contact."""
    height, width = image.shape[:2]
    colours = image if image.ndim == 3 else np.dstack([image] * 3)
    logits = np.empty((2, height, width), np.float32)
    for top in range(0, height, _TILE_PX):
        for left in range(0, width, _TILE_PX):
            up, back = min(top, _CONTEXT_PX), min(left, _CONTEXT_PX)
            reach = _TILE_PX + _CONTEXT_PX
            tile = _forward(colours[top - up : top + reach, left - back : left + reach])
            own = logits[:, top : top + _TILE_PX, left : left + _TILE_PX]
            own[:] = tile[:, up : up + own.shape[1], back : back + own.shape[2]]
    return logits


def _forward(image: Image) -> Floats:
    below, beside = (-length % _STRIDE for length in image.shape[:2])
    padded = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    network = _network()
    network.setInput(cv2.dnn.blobFromImage(padded, 1 / 127.5, mean=(127.5, 127.5, 127.5)))
    # Each logit comes at half size, with a channel for each of four pixels.
    halves = network.forward().reshape(2, 2, 2, len(padded) // 2, -1)
    return np.asarray(halves.transpose(0, 3, 1, 4, 2).reshape(2, len(padded), -1))


@cache
def _network() -> cv2.dnn.Net:
    weights = files(__package__).joinpath("pieces.onnx").read_bytes()
    return cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))
