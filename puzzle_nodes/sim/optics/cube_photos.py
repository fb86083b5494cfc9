"""Photograph a cube from the side, before clutter, under light that changes from shot to shot."""

import math
from typing import Any

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, to_xy
from puzzle_nodes.sim.puzzles.cube import AXES, Cube, sticker_places

WIDTH, HEIGHT, FOCAL_PX = 640, 480, 800.0

_MAKES = (
    # The classic stickers, bright ones, and pale plastic. Red, green and blue.
    {"W": (240, 240, 238), "O": (250, 100, 15), "G": (10, 150, 75), "R": (190, 25, 50),
     "B": (10, 70, 170), "Y": (250, 210, 20)},
    {"W": (245, 245, 245), "O": (255, 130, 25), "G": (60, 205, 60), "R": (230, 35, 35),
     "B": (25, 120, 230), "Y": (230, 240, 45)},
    {"W": (235, 232, 220), "O": (240, 135, 60), "G": (55, 165, 105), "R": (210, 60, 60),
     "B": (55, 110, 195), "Y": (240, 220, 95)},
)  # fmt: skip

_GAMMA = 2.2
_EXPOSURES = (0.12, 1.5)
"""In light, of a shot in which white just fills the range."""

_LAMP, _DRIFT = 0.35, 0.18
"""How far red and blue stray from green, as logarithms of light: in all shots, and in one."""

_GLARING = 0.25
"""The share of the shots in which a lamp is mirrored in the face."""

_CLUTTER = 40
_ROUNDED = np.exp(1j * np.pi / 8 * (np.arange(5) + 4 * np.arange(4)[:, None]))
_QUADRANTS = np.array([[1 + 1j], [-1 + 1j], [-1 - 1j], [1 - 1j]])


class CubeStudio:
    """One cube of some make, one camera, and one lamp."""

    def __init__(self, cube: Cube, seed: int) -> None:
        self.cube = cube
        self._rng = rng = np.random.default_rng([seed, 7])
        make = _MAKES[rng.integers(len(_MAKES))]
        self._inks = {
            colour: np.clip(np.array(rgb[::-1]) + rng.normal(0, 7, 3), 0, 255)
            for colour, rgb in make.items()
        }
        self._body = rng.choice(["black", "stickerless"], p=(0.7, 0.3))
        self._lamp = rng.uniform(-_LAMP, _LAMP, 3) * (1, 0, 1)
        self._at = np.array([*rng.uniform(-1.6, 1.6, 2), rng.uniform(13, 26)])
        self._lean = _turn(rng.uniform(-0.2, 0.2, 3))
        self._room = self._cluttered()

    def photograph(self, angle: float) -> Image:
        """L faces the camera at an angle of zero, which is counter-clockwise from above."""
        rng, scene = self._rng, self._room.copy()
        turn = self._lean @ _turn(np.array([0, angle + math.pi / 2, 0]))
        for face, colours in self.cube.faces.items():
            out, right = map(np.array, AXES[face])
            if turn @ out @ (self._at * (-1, -1, 1) - 2 * turn @ out) > 0:
                self._paint_face(
                    scene, turn, face, colours, np.array([right, np.cross(out, right)])
                )
        light: Any = cv2.LUT(scene, ((np.arange(256) / 255) ** _GAMMA).astype(np.float32))
        x = np.linspace(-1, 1, WIDTH, dtype=np.float32)
        y = np.linspace(-0.75, 0.75, HEIGHT, dtype=np.float32)[:, None]
        across, down = rng.uniform(-0.6, 0.6, 2).tolist()
        light *= (np.exp(across * x) * np.exp(down * y))[..., None]
        stray = np.full((HEIGHT, WIDTH), rng.uniform(0, 0.02), np.float32)
        if rng.random() < _GLARING:
            u, v = (
                self._pixels(turn, rng.uniform(-1.5, 1.5, (1, 3)))[0] / WIDTH * 2 - (1, 0.75)
            ).tolist()
            width = rng.uniform(0.02, 0.08)
            stray += (
                rng.uniform(0.05, 0.3)
                * np.exp(-(((x - u) / width) ** 2))
                * np.exp(-(((y - v) / width) ** 2))
            )
        tint = self._lamp + rng.uniform(-_DRIFT, _DRIFT, 3) * (1, 0, 1)
        gains = np.exp(tint + rng.uniform(*np.log(_EXPOSURES))).astype(np.float32)
        light = cv2.GaussianBlur((light + stray[..., None]) * gains, (0, 0), rng.uniform(0.6, 1.6))
        levels = 255 * cv2.pow(light, 1 / _GAMMA)
        levels += rng.uniform(1, 4) * rng.standard_normal(levels.shape, np.float32)
        return np.asarray(cv2.convertScaleAbs(levels.clip(0, 255)), np.uint8)

    def _paint_face(
        self, scene: Image, turn: Floats, face: str, colours: str, axes: Floats
    ) -> None:
        def square(middle: Floats, half: float, radius: float, colour: Floats) -> None:
            outline = to_xy((_QUADRANTS * (half - radius) + radius * _ROUNDED).ravel()) @ axes
            vertices = np.rint(16 * self._pixels(turn, middle + outline)).astype(np.int32)
            cv2.fillPoly(scene, [vertices], colour.tolist(), cv2.LINE_AA, 4)

        places = sticker_places(face)
        square(places.mean(axis=0), 2, 0.15, np.full(3, 22.0))
        for place, colour in zip(places, colours, strict=True):
            square(place, 0.86 if self._body == "black" else 0.975, 0.22, self._inks[colour])

    def _pixels(self, turn: Floats, points: Floats) -> Floats:
        x, y, z = (points @ turn.T + self._at * (1, 1, -1)).T
        return np.stack([WIDTH / 2 - FOCAL_PX * x / z, HEIGHT / 2 + FOCAL_PX * y / z], axis=1)

    def _cluttered(self) -> Image:
        rng = self._rng
        room = np.full((HEIGHT, WIDTH, 3), rng.uniform(30, 200), np.uint8)
        for _ in range(_CLUTTER):
            box = rng.uniform(0, (WIDTH, HEIGHT)), rng.uniform(8, 160, 2), rng.uniform(0, 90)
            colour = rng.uniform(0, 255, 3) * (mix := rng.random()) + (1 - mix) * rng.uniform(
                0, 255
            )
            corners = cv2.boxPoints((box[0].tolist(), box[1].tolist(), box[2]))
            cv2.fillPoly(room, [corners.astype(np.int32)], colour.tolist(), cv2.LINE_AA)
        return room


def _turn(vector: Floats) -> Floats:
    return np.asarray(cv2.Rodrigues(vector)[0], float)
