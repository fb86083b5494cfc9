"""Draw the unfolded cube, and write what was read."""

import json
from pathlib import Path

from puzzle_nodes.cube import FACES
from puzzle_nodes.cube.corners import sticker_name
from puzzle_nodes.cube.reading import CubeReading
from puzzle_nodes.model.files.saving import make_folder, save, save_image
from puzzle_nodes.model.plane.canvas import Canvas, Colour
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.pose import Box

FORMAT_VERSION = 1
READING, PICTURE = "cube.json", "cube.png"

_PAINT: dict[str, Colour] = {
    "W": (245, 245, 245),
    "O": (20, 140, 255),
    "G": (70, 175, 30),
    "R": (45, 35, 215),
    "B": (220, 105, 25),
    "Y": (40, 225, 250),
}
_INK: Colour = (20, 20, 20)
_NET = dict(zip(FACES, (1 + 1j, 0, 1, 2, 3, 1 - 1j), strict=True))
_PITCH, _PX_PER_STICKER = 2.15, 80


def reading_json(reading: CubeReading, moves: list[str]) -> str:
    """A refused cube has no faces and no moves, so that no program takes a guess for the answer."""
    return json.dumps(
        {
            "format_version": FORMAT_VERSION,
            "faces": None if reading.refusal else reading.faces,
            "moves": None if reading.refusal else moves,
            "confidence": round(reading.confidence, 4),
            "refusal": reading.refusal,
            "look_again": list(map(sticker_name, reading.doubtful)),
        }
    )


def write_reading(reading: CubeReading, moves: list[str], folder: Path) -> None:
    make_folder(folder)
    save(folder / READING, f"{reading_json(reading, moves)}\n".encode())
    save_image(folder / PICTURE, draw_net(reading, moves))


def draw_net(reading: CubeReading, moves: list[str]) -> Image:
    canvas = Canvas(Box(-1.4 - 4.3j, 7.85 + 3.55j), _PX_PER_STICKER)
    for sticker, colour in enumerate(reading.stickers):
        middle = _NET[FACES[sticker // 4]] * _PITCH
        centre = middle + complex(sticker % 2 - 0.5, 0.5 - sticker % 4 // 2)
        canvas.fill(Box(centre, centre).grown(0.52).corners(), _INK)
        canvas.fill(Box(centre, centre).grown(0.45).corners(), _PAINT[colour])
        canvas.write(colour + "?" * (sticker in reading.doubtful), centre, 0.25, _INK)
    for face, place in _NET.items():
        canvas.label(face, place * _PITCH, 0.2)
    words = "Refused: this is only a guess" if reading.refusal else " ".join(moves) or "Solved"
    canvas.write(words, 1.5 * _PITCH - 3.75j, 0.28, _PAINT["W"])
    return canvas.image
