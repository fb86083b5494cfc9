"""Draw pieces as a scanner would see them.

`imaging` has a quicker painter. This one stays, so that a seed keeps giving the same pictures.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from puzzle_nodes.model.plane.canvas import Colour
from puzzle_nodes.model.plane.geometry import (
    SUBPIXEL_BITS,
    Floats,
    Image,
    Points,
    fixed_point,
    from_xy,
    outward_normals,
    to_xy,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box

_FINE = 4
"""Pieces are drawn this many times too large and shrunk, so that edges are true to 0.02 px."""

TABLE_GREY, PIECE_GREY = 45.0, 232.0
BLUR_PX = 0.7
GRAIN = 2.0
_FALL_OFF = 0.12
"""How much darker the corners are than the middle."""


AXES: Points = np.array([0, 1, 1j])


@dataclass(frozen=True, eq=False)
class Laid:
    """A piece's print as it lies in a picture."""

    face: Patch
    axes_px: Points
    """Where the points `AXES` of the piece's frame are seen."""

    def seen_from(self, left: int, top: int, shape: tuple[int, ...]) -> Image:
        """Return the print on the part of the picture that begins at this pixel."""
        own = ((AXES - self.face.first_pixel) / self.face.step).conj()
        seen = self.axes_px.conj() - complex(left, top)
        matrix = np.linalg.solve(np.column_stack([to_xy(seen), np.ones(3)]), to_xy(own)).T
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REFLECT
        size = shape[1], shape[0]
        return np.asarray(
            cv2.warpAffine(self.face.image, matrix, size, None, flags, border), np.uint8
        )


def photograph(
    outlines_px: Sequence[Points],
    width: int,
    height: int,
    rng: np.random.Generator,
    printed: tuple[Sequence[Laid], Colour] | None = None,
) -> Image:
    """Return white pieces on a dark table, with blur, grain and uneven light.

    Outlines are in pixels, as column - i * row. `printed` gives their faces and the table's colour.
    """
    if printed:
        scene = _printed((height, width), outlines_px, *printed)
    else:
        cover = np.zeros((height, width), np.uint8)
        for outline in outlines_px:
            _paint(cover, outline)
        scene = cover * np.float32((PIECE_GREY - TABLE_GREY) / 255) + np.float32(TABLE_GREY)
    light = np.asarray(cv2.GaussianBlur(scene, (0, 0), BLUR_PX), np.float32).reshape(
        height, width, -1
    )
    light *= dimming(height)[:, None, None]
    light *= dimming(width)[:, None]
    light += GRAIN * rng.standard_normal(light.shape, np.float32)
    return np.asarray(cv2.convertScaleAbs(light), np.uint8).reshape(scene.shape)


def _printed(
    shape: tuple[int, int], outlines_px: Sequence[Points], faces: Sequence[Laid], ground: Colour
) -> Floats:
    scene = np.full((*shape, 3), ground, np.float32)
    for outline, face in zip(outlines_px, faces, strict=True):
        box = Box.around(outline.conj()).grown(2)
        left, top = max(0, int(box.low.real)), max(0, int(box.low.imag))
        patch = scene[top : max(0, int(box.high.imag)), left : max(0, int(box.high.real))]
        if patch.size:
            own = np.zeros(patch.shape[:2], np.uint8)
            _paint(own, outline - complex(left, -top))
            patch += (face.seen_from(left, top, own.shape) - patch) * (
                own[..., None] / np.float32(255)
            )
    return scene


def dimming(count: int) -> Floats:
    return 1 - _FALL_OFF / 2 * np.linspace(-1, 1, count, dtype=np.float32) ** 2


def _paint(cover: Image, outline: Points) -> None:
    # A filled polygon takes in the pixels that its edge passes through, so it is drawn inset.
    points = to_xy((outline - outward_normals(outline) * 0.45 / _FINE).conj())
    left, top = np.maximum(np.floor(points.min(axis=0)).astype(int) - 1, 0)
    right, bottom = np.minimum(np.ceil(points.max(axis=0)).astype(int) + 2, cover.shape[::-1])
    if right <= left or bottom <= top:
        return
    fine = np.zeros(((bottom - top) * _FINE, (right - left) * _FINE), np.uint8)
    vertices = fixed_point(from_xy((points - (left, top) + 0.5) * _FINE - 0.5))
    cv2.fillPoly(fine, [vertices], (255,), cv2.LINE_8, SUBPIXEL_BITS)
    patch = cover[top:bottom, left:right]
    shrunk = cv2.resize(fine, patch.shape[::-1], interpolation=cv2.INTER_AREA)
    patch[:] = cv2.add(patch, shrunk)
