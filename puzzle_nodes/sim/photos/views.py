"""Several views of one table, through a real lens, in which the pieces show their side walls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, Points, centroid, to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.sim.photos.camera import expose
from puzzle_nodes.sim.photos.joined import Thing
from puzzle_nodes.sim.photos.layout import Table
from puzzle_nodes.sim.photos.lighting import Lighting, Shadow, put_down
from puzzle_nodes.sim.photos.paint import Rng, Shape, cover_of, flat, lay, thrice

_THICKNESS, _LAYERS = 0.09, 3
"""Of a piece, in its sizes. Its side wall is drawn as so many layers."""

_WHITE = np.full(3, 255, np.float32)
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
        turn: Floats = cv2.Rodrigues(np.array([self.tilt.real, self.tilt.imag, 0]))[0].astype(float)
        x, y, z = (a * seen.real + b * seen.imag + c * self.focal for a, b, c in turn)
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
        rng: Rng, ground: Floats, size: float, things: Sequence[Thing], picture: Floats
    ) -> "LaidTable":
        """Lay a puzzle's things apart on a ground, in this order. They are given in their places.

        The `picture` is stretched over the whole puzzle.
        """
        shape, laid, prints = ground.shape[:2], [], np.zeros_like(ground)
        table = Table(shape, size, rng, True, 0)
        whole = Box.around(np.concatenate([thing.outline for thing in things]))
        zoom = min(picture.shape[:2]) / max(whole.size.real, whole.size.imag)
        for thing in things:
            centred = thing.mapped(partial(np.add, -centroid(thing.outline)))
            places = (table.place(centred, touching=False) for _ in range(_TRIES))
            if not (place := next(filter(None, places), None)):
                raise ValueError("the table is full")
            laid.append(place)
            _print(prints, place, picture, zoom * (thing.outline - whole.low))
        plan, cover = ground.copy(), cover_of([ring for t in laid for ring in t.rings], shape)
        put_down(plan, [(thing, flat(_WHITE, (8, 8))) for thing in laid], size, _LIGHT, rng)
        plan -= thrice(cover) * np.minimum(plan, _WHITE) * (1 - prints / 255)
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


def _print(plan: Floats, thing: Thing, picture: Floats, in_picture: Points) -> None:
    """Copy what lies within an outline in a picture to where its thing lies, and just beyond."""
    corners = to_xy(thing.outline.conj()).astype(np.float32)
    left, top, width, height = cv2.boundingRect(corners)
    part = plan[top - 1 : top + height + 1, left - 1 : left + width + 1]
    own = thing.mapped(partial(np.add, complex(1 - left, top - 1)))
    rows, columns = np.indices(part.shape[:2])
    at = np.polyval(np.polyfit(own.outline, in_picture, 1), columns - 1j * rows).astype(
        np.complex64
    )
    seen = cv2.remap(
        picture, at.real.copy(), at.imag.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    inside = cv2.dilate(cover_of(own.rings, part.shape[:2]), np.ones((3, 3))) > 0
    part[inside] = seen[inside]
