"""One rendered photo, with everything about it drawn at random."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import SUBPIXEL_BITS, Floats, Image, Points, fixed_point
from puzzle_nodes.sim.photos.camera import expose
from puzzle_nodes.sim.photos.clutter import any_thing, mark
from puzzle_nodes.sim.photos.grounds import any_ground, sheet_colour
from puzzle_nodes.sim.photos.joined import Thing
from puzzle_nodes.sim.photos.layout import Table
from puzzle_nodes.sim.photos.lighting import Lighting, put_down
from puzzle_nodes.sim.photos.paint import (
    Rng,
    Shape,
    cover_of,
    flat,
    fractal,
    heading,
    lay,
    sampled,
    spread,
)
from puzzle_nodes.sim.photos.prints import PIECE_PX, Border, motifs, plain_print

_THICKNESS = 0.2
"""Of the thickest pieces, in their sizes."""


@dataclass(frozen=True, eq=False)
class RenderedPhoto:
    image: Image
    things: list[Thing]
    """The faces of the pieces and groups, as column - i * row. Each may hide earlier ones."""

    @property
    def outlines(self) -> list[Points]:
        return [thing.outline for thing in self.things]


@dataclass(frozen=True)
class Troubles:
    """What a photo may have, beyond the usual shadows, clutter and pieces that touch."""

    cut_by_frame: bool = False
    slant: float = 0.45
    """The most, in radians."""
    overlap: float = 0.0
    """A piece that finds no room lies on others, with up to this share of itself."""
    board: bool = False
    """Whether a board or a mat lies under some of the pieces."""
    wooden_rim: bool = False


def render_photo(
    rng: Rng,
    shape: Shape,
    size: float,
    things: Sequence[Thing],
    prints: Sequence[Floats],
    troubles: Troubles = Troubles(),
) -> RenderedPhoto:
    """Return a photo of as many of the `things` as find room. A piece is `size` pixels wide.

    Of the two `prints`, the first is the pieces' and the second stands for the room around.
    """
    table = Table(shape, size, rng, not troubles.cut_by_frame, troubles.slant)
    cut_out, count = rng.random() < 0.08, len(things)
    scene = flat(sheet_colour(rng), shape) if cut_out else any_ground(rng, shape, size)
    if not count and rng.random() < 0.3:
        scene = _room(rng, shape, size, prints[1])
    light = Lighting() if cut_out else Lighting.any(rng)
    if troubles.board:
        board = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]).repeat(4) * spread(rng, 1.5, 4)
        put_down(scene, [(table.drop(Thing(board)), plain_print(rng))], size, light, rng)
    if (steep := abs(table.tilt) - Troubles.slant) > 0:
        walls = _THICKNESS * rng.random() * steep * table.tilt / abs(table.tilt)
        light = replace(light, lean=light.lean + walls)
    ground = np.median(scene[::8, ::8], axis=(0, 1))
    if rng.random() < 0.3:
        mark(scene, rng, size)
    if rng.random() < (0.3 if count else 0.8) and min(shape) > 3 * size:
        _surround(scene, table, size, rng, prints[1])
    face = _face(rng, ground, prints[0], light)
    if rng.random() < (0.4 if count else 0.8) and min(shape) > 3 * size:
        for _ in range(rng.integers(1, 6)):
            outline = any_thing(rng) * size + table.anywhere()
            table.occupy(outline)
            look = prints[int(rng.integers(2))] if rng.random() < 0.4 else plain_print(rng)
            put_down(scene, [(Thing(outline), look)], size, light, rng)
    touching = rng.choice([0, 0.15, 0.6], p=[0.55, 0.3, 0.15])
    placed = [table.place(each, rng.random() < touching) for each in things]
    laid = [thing for thing in placed if thing]
    faces = [face, plain_print(rng) if rng.random() < 0.15 else face]
    pieces = [(thing, faces[rng.random() < 0.3]) for thing in laid]
    border = Border.any(rng) if rng.random() < 0.3 else None
    border = Border.wooden(rng) if troubles.wooden_rim else border
    put_down(scene, pieces, size, light, rng, border)
    for thing, found in zip(things, placed, strict=True) if troubles.overlap else ():
        if not found and not thing.members and (above := table.overlap(thing, troubles.overlap)):
            put_down(scene, [(above, face)], size, light, rng, border)
            laid.append(above)
    if cut_out:
        return RenderedPhoto(np.clip(scene + 0.5, 0, 255).astype(np.uint8), laid)
    gloss = np.zeros(shape, np.uint8)
    for thing in laid:
        rings = [fixed_point(ring.conj()) for ring in thing.rings]
        cv2.fillPoly(gloss, rings, (1,), cv2.LINE_8, SUBPIXEL_BITS)
    return RenderedPhoto(expose(scene, gloss.astype(np.float32), size, rng), laid)


def _face(rng: Rng, ground: Floats, picture: Floats, light: Lighting) -> Floats:
    """Return the pieces' print. Patches of it may have the ground's colour."""
    face = plain_print(rng) if rng.random() < 0.2 else picture.copy()
    if rng.random() < 0.3:
        face = 255 * (face.clip(0) / 255) ** np.float32(rng.uniform(1.5, 4))  # a dark picture
    if not light.shadows and np.abs(face - ground).max(axis=2).mean() < 30:
        # With no shadow either, nothing at all would show the pieces.
        face = (face + 128) % 256
    like = (ground + rng.normal(0, 5, 3) + rng.normal(0, 10)).astype(np.float32)
    if (kind := rng.random()) < 0.2:
        width = PIECE_PX * spread(rng, 0.25, 1)
        patches = fractal(rng, face.shape[:2], width, rng.uniform(0.2, 0.6))
        share = np.clip((patches - rng.uniform(0.5, 1.6)) * spread(rng, 1.5, 20), 0, 1)
        lay(face, like, share.astype(np.float32))
    elif kind < 0.45:
        lay(face, like, motifs(rng, face.shape[:2]))
    return face


def _surround(scene: Floats, table: Table, size: float, rng: Rng, picture: Floats) -> None:
    """Let the ground end at straight edges, beyond which lies another one, or the room."""
    shape = scene.shape[:2]
    room = rng.random() < 0.5
    beyond = _room(rng, shape, size, picture) if room else any_ground(rng, shape, size)
    middle, skew = complex(shape[1], -shape[0]) / 2, np.exp(1j * rng.normal(0, 0.1))
    for way in rng.permutation([1, 1j, -1, -1j])[: rng.integers(1, 5)]:
        inset = abs((middle / way).real) * rng.uniform(0.55, 1)
        strip = inset + 2 * abs(middle) * np.array([-1j, 1 - 1j, 1 + 1j, 1j])
        outline = middle + strip * way * skew * np.exp(1j * rng.normal(0, 0.03))
        lay(scene, beyond, cover_of([outline], shape))
        if room or rng.random() < 0.6:
            table.occupy(outline.repeat(4))


def _room(rng: Rng, shape: Shape, size: float, picture: Floats) -> Floats:
    step = heading(rng) * PIECE_PX / size * spread(rng, 0.15, 1.2)
    return sampled(picture, shape, rng, step, 1j * step)
