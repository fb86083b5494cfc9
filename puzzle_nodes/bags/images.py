"""The pixels of a `sensor_msgs/Image`, where there is no cv_bridge."""

import re
from typing import Any

import cv2
import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.vision.io.files import eight_bits
from puzzle_nodes.vision.io.limits import MOST_PIXELS

# Channels, and how to make them blue, green and red. OpenCV names a Bayer pattern by its second
# row, and ROS by its first.
_LAYOUTS = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
}
_ALIASES = {
    "8uc1": "mono8", "16uc1": "mono16", "8uc3": "bgr8", "8uc4": "bgra8",
    "yuv422": "uyvy", "yuv422_yuy2": "yuyv",
}  # fmt: skip


def pixels_of(message: Any, name: str) -> Image:
    encoding = _ALIASES.get(message.encoding.lower(), message.encoding.lower())
    layout = re.sub("(8|16)$", "", encoding)
    if layout not in _LAYOUTS:
        raise BadInput(
            f"{name}: the encoding {message.encoding!r} is not one of a camera's picture"
        )
    (channels, conversion), height, width = _LAYOUTS[layout], message.height, message.width
    kind = np.dtype(f"{'<>'[bool(message.is_bigendian)]}u{1 + encoding.endswith('16')}")
    used = width * channels * kind.itemsize
    if not 0 < height * width <= MOST_PIXELS:
        raise BadInput(f"{name}: an image must have from 1 to {MOST_PIXELS:,} pixels")
    if message.step < used or len(message.data) < height * message.step:
        raise BadInput(f"{name}: the image is cut short")
    rows = np.frombuffer(message.data, np.uint8, height * message.step).reshape(height, -1)[
        :, :used
    ]
    pixels = np.ascontiguousarray(rows).view(kind)
    image = eight_bits(pixels) if kind.itemsize > 1 else pixels
    image = image.reshape(height, width, channels) if channels > 1 else image
    return image if conversion is None else np.asarray(cv2.cvtColor(image, conversion), np.uint8)
