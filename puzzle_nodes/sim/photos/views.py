"""Several views of one table, through a real lens, in which the pieces show their side walls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, Points
from puzzle_nodes.sim.photos.camera import expose
from puzzle_nodes.sim.photos.joined import Thing
from puzzle_nodes.sim.photos.layout import Table
from puzzle_nodes.sim.photos.lighting import Lighting, Shadow, put_down
from puzzle_nodes.sim.photos.paint import Rng, Shape, cover_of, lay

_THICKNESS, _LAYERS = 0.09, 3
"""Of a piece, in its sizes. Its side wall is drawn as so many layers."""

_CARD = np.array([110, 130, 145], np.float32)
_LIGHT = Lighting((Shadow(0j, 0.03, 0.2), Shadow(0.03 - 0.04j, 0.03, 0.3)), bevel=0.012, rim=-0.15)

_TRIES = 200


@dataclass(frozen=True)
class Viewpoint:
    """A hand-held camera. Points are column - i * row, in its picture or in the table's plan."""

    shape: Shape
    aim: complex
    """The point of the table in the middle of the picture."""
    zoom: float = 1.0
    tilt: complex = 0j
    """In radians, about each axis."""
    roll: float = 0.0
    focal: float = 0.75
    """In lengths of the picture's long side."""
    barrel: float = 0.03

    def on_table(self, pixels: Points, depth: float = 0.0) -> Points:
        """Return what the pixels see of a plane that lies so far under the pieces' faces."""
        long = max(self.shape)
        seen = (pixels - complex(self.shape[1] - 1, 1 - self.shape[0]) / 2) / long
        seen = seen * (1 + self.barrel * np.abs(seen) ** 2) * np.exp(1j * self.roll)
        turn = cv2.Rodrigues(np.array([self.tilt.real, self.tilt.imag, 0]))[0]
        x, y, z = (row[0] * seen.real + row[1] * seen.imag + row[2] * self.focal for row in turn)
        eye = -turn[:, 2] * self.focal * long / self.zoom
        reach = (depth - eye[2]) / np.maximum(z, 1e-3)
        return np.asarray(self.aim + complex(*eye[:2]) + reach * (x + 1j * y))


@dataclass(frozen=True, eq=False)
class LaidTable:
    plan: Floats
    ground: Floats
    """It goes on beyond the plan."""
    cover: Floats
    size: float
    """Of a piece, in the plan's pixels."""
    things: list[Thing]

    @staticmethod
    def of(
        rng: Rng, ground: Floats, size: float, things: Sequence[Thing], face: Floats
    ) -> "LaidTable":
        """Lay things that are given in piece sizes apart on a ground, in that order."""
        shape, laid = ground.shape[:2], []
        table = Table(shape, size, rng, True, 0)
        for thing in things:
            places = (table.place(thing, touching=False) for _ in range(_TRIES))
            if not (place := next(filter(None, places), None)):
                raise ValueError("the table is full")
            laid.append(place)
        plan, cover = ground.copy(), cover_of([ring for t in laid for ring in t.rings], shape)
        put_down(plan, [(thing, face) for thing in laid], size, _LIGHT, rng)
        return LaidTable(plan, ground, cover, size, laid)

    def seen_from(self, viewpoint: Viewpoint) -> tuple[Floats, Floats]:
        """Return the scene that reaches a camera, and the share of each pixel that is a face."""
        rows, columns = np.indices(viewpoint.shape, np.float32)
        faces, feet = (
            viewpoint.on_table(columns - 1j * rows, depth).astype(np.complex64)
            for depth in (0, _THICKNESS * self.size)
        )

        def read(layer: Floats, at: Points, border: int, under: Floats | None = None) -> Floats:
            x, y = at.real.copy(), -at.imag
            return np.asarray(cv2.remap(layer, x, y, cv2.INTER_LINEAR, under, border), np.float32)

        bare = read(self.ground, feet, cv2.BORDER_REFLECT)
        scene = read(self.plan, feet, cv2.BORDER_TRANSPARENT, bare)
        for share in np.linspace(1, 0, _LAYERS + 1, dtype=np.float32):
            cover = read(self.cover, faces + share * (feet - faces), cv2.BORDER_CONSTANT)
            lay(scene, _CARD if share else read(self.plan, faces, cv2.BORDER_REPLICATE), cover)
        return scene, cover

    def photo(self, viewpoint: Viewpoint, rng: Rng) -> Image:
        """Return a photo in a light, and with faults, of its own."""
        return expose(*self.seen_from(viewpoint), self.size * viewpoint.zoom, rng)

    def by_hand(self, shape: Shape, rng: Rng, step: float = 0.55) -> list[Viewpoint]:
        """Return viewpoints that cover it row by row, each about this share of a side on."""
        across, down = (
            np.linspace(0.3 * own, whole - 0.3 * own, math.ceil((whole / own - 0.6) / step) + 1)
            for own, whole in zip(shape[::-1], self.cover.shape[::-1], strict=True)
        )
        aims = [complex(x, -y) for n, y in enumerate(down) for x in across[:: (-1) ** n]]
        return [
            replace(
                Viewpoint(shape, aim, rng.uniform(0.85, 1)),
                tilt=complex(*rng.normal(0, 0.1, 2)),
                roll=rng.normal(0, 0.08),
            )
            for aim in aims
        ]
