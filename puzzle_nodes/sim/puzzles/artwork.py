"""The picture that is printed on a made-up puzzle."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from puzzle_nodes.model.plane.canvas import Colour
from puzzle_nodes.model.plane.geometry import Floats, Image
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.colours import contrasting
from puzzle_nodes.sim import MADE_UP
from puzzle_nodes.sim.puzzles.box import FACE_DOWN, STRANGER
from puzzle_nodes.sim.puzzles.die import PITCH_MM, CutPiece
from puzzle_nodes.vision.io.files import decode_image, read_file

_PX_A_PIECE = 128
_MOST_PIXELS = 24_000_000

_GROUNDS = ((45, 45, 45), (235, 235, 235), (60, 170, 20), (190, 30, 220), (220, 110, 20))
"""Cloths and cards, of which a person would take the one that is least like the picture."""

BACK = Patch(np.full((1, 1, 3), (150, 170, 185), np.uint8), 0j, 1.0)
_SHAPES_A_PIECE = 1.5


@dataclass(frozen=True, eq=False)
class Artwork:
    image: Image
    px_per_mm: float
    ground: Colour
    """The colour to photograph its pieces on."""

    def face_of(self, piece: CutPiece) -> Patch:
        """Return the print in a piece's own frame, in millimetres."""
        if piece.flaw == FACE_DOWN:
            return BACK
        image, step = self.image, 1 / self.px_per_mm
        image = ~image if piece.flaw == STRANGER else image
        return Patch(image, step * (0.5 - 0.5j) - piece.centre_mm, step)


def load_artwork(source: str, rows: int, cols: int, seed: int) -> Artwork | None:
    """Return a file's picture cropped to a puzzle, or a made-up one. An empty source gives none."""
    if not source:
        return None
    pitch = int(min(_PX_A_PIECE, (_MOST_PIXELS / rows / cols) ** 0.5))
    height, width = rows * pitch, cols * pitch
    if source == MADE_UP:
        image = _made_up(rows, cols, pitch, np.random.default_rng([seed, 3]))
    else:
        image = _cropped(decode_image(read_file(Path(source)), source), height, width)
    return Artwork(image, pitch / PITCH_MM, contrasting(image.reshape(-1, 3), _GROUNDS))


def _cropped(photo: Image, height: int, width: int) -> Image:
    photo = np.dstack([photo] * 3) if photo.ndim == 2 else photo
    photo = np.rot90(photo) if photo.shape[0] > photo.shape[1] else photo
    scale = min(photo.shape[0] / height, photo.shape[1] / width)
    tall, wide = (max(1, round(length * scale)) for length in (height, width))
    top, left = (photo.shape[0] - tall) // 2, (photo.shape[1] - wide) // 2
    part = np.ascontiguousarray(photo[top : top + tall, left : left + wide])
    how = cv2.INTER_AREA if scale > 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(part, (width, height), interpolation=how), np.uint8)


def _made_up(rows: int, cols: int, pitch: int, rng: np.random.Generator) -> Image:
    """Return washes of colour, with sharp shapes of all sizes on them and a fine mottle."""
    size = cols * pitch, rows * pitch

    def wash(pieces: float, channels: int) -> Floats:
        shape = int(rows / pieces) + 2, int(cols / pieces) + 2, channels
        coarse = rng.standard_normal(shape, np.float32)
        fine = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
        return np.asarray(fine, np.float32).reshape(*size[::-1], -1)

    shapes = np.zeros((*size[::-1], 3), np.int16)
    for radius in np.sort(rng.lognormal(-1.3, 0.7, int(_SHAPES_A_PIECE * rows * cols)))[::-1]:
        centre, axes = rng.integers(size).tolist(), pitch * radius * rng.uniform(0.2, 1.5, 2)
        tint = (rng.normal(0, 28, 3) + rng.normal(0, 25)).tolist()
        cv2.ellipse(
            shapes, centre, axes.astype(int).tolist(), rng.uniform(0, 180), 0, 360, tint, -1
        )
    image = 140 + 40 * wash(4, 3) + 15 * wash(1, 3) + 6 * wash(0.2, 1) + shapes
    return np.asarray(cv2.GaussianBlur(image.clip(0, 255), (0, 0), pitch / 150), np.uint8)
