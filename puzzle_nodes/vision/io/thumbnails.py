"""Keep a small copy of each image, in which the guide can point at its pieces."""

import struct
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import Observation, Photo, Spot
from puzzle_nodes.model.puzzle.piece import typical_size

_LEAST_SIZE_PX = 44
"""The copy is halved for as long as its pieces stay this large."""

_QUALITY = 65


def with_spots(image: Image, pieces: Sequence[Observation]) -> list[Observation]:
    """Return the pieces of an image, each with its place in one copy of it."""
    if not pieces:
        return []
    size, cutout = typical_size(pieces), pieces[0].cutout
    if len(pieces) == 1 and cutout and max(image.shape) < 4 * size:
        # A portrait of one piece shows no more than its cutout does.
        first = cutout.first_pixel + pieces[0].seen_at
        jpeg, step = cutout.jpeg, cutout.step
    else:
        whole = Box(complex(0, -image.shape[0]), complex(image.shape[1])).corners()
        small = Patch.around(image, whole, 0, size / _LEAST_SIZE_PX)
        jpeg = cv2.imencode(".jpg", small.image, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
        first, step = small.first_pixel, small.step
    photo = Photo(jpeg, *_dimensions(jpeg))
    centres = np.array([complex(*piece.centre_px) for piece in pieces]) - first.conjugate()
    return [
        replace(piece, spot=Spot(photo, "", (at.real + 0.5, at.imag + 0.5), piece.radius / step))
        for piece, at in zip(pieces, (centres / step).tolist(), strict=True)
    ]


def _dimensions(jpeg: bytes) -> tuple[int, int]:
    """Return those of a JPEG that OpenCV wrote, from its frame header."""
    height, width = struct.unpack_from(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5)
    return width, height
