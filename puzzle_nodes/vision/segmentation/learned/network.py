"""Ask the U-Net which pixels show the face of a piece, where two touch, and where they join."""

import math
from functools import cache
from importlib.resources import files
from itertools import product

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image
from puzzle_nodes.vision.segmentation.quick.background import rim_colour

_STRIDE = 16
"""The network halves a picture four times."""

_LEAST_PX = 160
"""The size of the pictures that it learnt from."""

_TILE_PX, _CONTEXT_PX = 768, 64
"""Large pictures are taken in tiles, which is quicker and bounds the memory."""


_SPARE_PIXELS = 1_000_000

_FLIPS = np.s_[:, :], np.s_[::-1, ::-1], np.s_[::-1, :], np.s_[:, ::-1]


def logits_of(image: Image, thorough: bool = False) -> Floats:
    """Return (3, rows, columns): the logits of face, of contact and of seam.

    To be `thorough` is to average over as many flips as cost little: test-time augmentation.
    """
    flips = _FLIPS[: max(1, thorough * _SPARE_PIXELS // (image.shape[0] * image.shape[1]))]
    first, *others = (_tiled(image[flip])[:, flip[0], flip[1]] for flip in flips)
    return np.asarray(sum(others, first) / len(flips), np.float32) if others else first


def _tiled(image: Image) -> Floats:
    height, width = image.shape[:2]
    colours = np.ascontiguousarray(image) if image.ndim == 3 else np.dstack([image] * 3)
    # A close crop lacks the ground that the network is used to seeing around a piece.
    margin = _STRIDE * (max(height, width) < _LEAST_PX)
    around, ground = (margin,) * 4, rim_colour(colours).tolist()
    padded = cv2.copyMakeBorder(colours, *around, cv2.BORDER_CONSTANT, None, ground)
    padded = cv2.copyMakeBorder(
        padded, 0, -height % _STRIDE, 0, -width % _STRIDE, cv2.BORDER_REPLICATE
    )
    logits = np.empty((3, *padded.shape[:2]), np.float32)
    for rows, columns in product(*map(_tiles, padded.shape[:2])):
        # Each tile leaves its own context to the one before, and overwrites that one's.
        up, back = min(rows.start, _CONTEXT_PX), min(columns.start, _CONTEXT_PX)
        tile = _forward(np.asarray(padded[rows, columns], np.uint8))
        logits[:, rows, columns][:, up:, back:] = tile[:, up:, back:]
    return logits[:, margin : margin + height, margin : margin + width]


def _tiles(length: int) -> list[slice]:
    """They are of one size, because OpenCV sets the network up afresh whenever that changes."""
    overlap = 2 * _CONTEXT_PX
    count = max(1, math.ceil((length - overlap) / _TILE_PX))
    step = math.ceil((length - overlap) / count / _STRIDE) * _STRIDE
    starts = (min(number * step, length - step - overlap) for number in range(count))
    return [slice(start, start + step + overlap) for start in starts]


def _forward(image: Image) -> Floats:
    network = _network()
    network.setInput(cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5, 127.5, 127.5)))
    # Each logit comes at half size, with a channel for each of four pixels.
    halves = network.forward().reshape(3, 2, 2, len(image) // 2, -1)
    return np.asarray(halves.transpose(0, 3, 1, 4, 2).reshape(3, len(image), -1))


@cache
def _network() -> cv2.dnn.Net:
    weights = files(__package__).joinpath("pieces.onnx").read_bytes()
    return cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))
