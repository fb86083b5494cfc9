"""Lay flat things of some thickness on a ground: their shadows, side walls and rounded edges."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.sim.photos.paint import (
    Rng,
    blurred,
    colour,
    cover_of,
    flat,
    heading,
    lay,
    moved,
    noise,
    sampled,
    spread,
    thrice,
)
from puzzle_nodes.sim.photos.prints import PIECE_PX, Border

_AMBIENT = 0.25


@dataclass(frozen=True)
class Shadow:
    """Lengths are in piece sizes."""

    offset: complex
    softness: float
    depth: float


@dataclass(frozen=True, eq=False)
class Lighting:
    """What is the same for all the pieces of a photo. Lengths are in piece sizes."""

    shadows: tuple[Shadow, ...] = ()
    lean: complex = 0j
    """How far a piece's foot is seen from its face, in the middle of the picture."""
    parallax: float = 0.0
    """How much more that is at the picture's corners, towards the middle."""
    board: Floats | None = None
    """The colour of the side walls."""
    bevel: float = 0.0
    """The width of the rim that the die pressed down."""
    relief: complex = 0j
    """How the rim is lighter on one side, and darker on the other."""
    rim: float = 0.0
    """How much lighter the rim is all round."""
    shine: float = 0.0

    @staticmethod
    def any(rng: Rng) -> "Lighting":
        away = heading(rng)
        shadows = [Shadow(0j, spread(rng, 0.01, 0.06), rng.uniform(0, 0.6))]
        for way in (away, heading(rng))[: rng.choice(3, p=[0.15, 0.65, 0.2])]:
            reach = spread(rng, 0.015, 0.16)
            shadows.append(
                Shadow(reach * way, reach * spread(rng, 0.08, 0.9), rng.uniform(0.1, 0.75))
            )
        # Some light comes from all around, however many lamps there are.
        dimming = min(1, math.log(_AMBIENT) / sum(math.log(1 - each.depth) for each in shadows))
        shadows = [replace(each, depth=1 - (1 - each.depth) ** dimming) for each in shadows]
        board = rng.uniform(25, 200) * (1 + rng.normal(0, 0.15) * np.array([1, 0, -1]))
        return Lighting(
            tuple(shadows),
            heading(rng) * rng.choice([0, spread(rng, 0.005, 0.06)]),
            rng.uniform(0, 0.05),
            (board if rng.random() < 0.85 else colour(rng)).astype(np.float32),
            spread(rng, 0.006, 0.05),
            away * rng.uniform(0, 0.6),
            rng.uniform(-0.6, 0.25),
            rng.choice([0, rng.uniform(0, 220)]),
        )


def put_down(
    scene: Floats,
    things: list[tuple[Points, Floats]],
    size: float,
    light: Lighting,
    rng: Rng,
    border: Border | None = None,
) -> None:
    """Draw (outline of the face, print) on a scene. Outlines are in pixels, as column - i * row."""
    middle, placed = complex(scene.shape[1], -scene.shape[0]) / 2, []
    for outline, face in things:
        box = Box.around(outline.conj()).grown(0.35 * size + 2)
        left, top = max(0, int(box.low.real)), max(0, int(box.low.imag))
        part = scene[top : max(0, int(box.high.imag)), left : max(0, int(box.high.real))]
        if min(part.shape[:2]) < 2:
            continue
        cover = cover_of(outline - complex(left, -top), part.shape[:2])
        foot = size * (light.lean + light.parallax * (middle - outline.mean()) / abs(middle))
        body = _swept(cover, foot)
        for shadow in light.shadows:
            cast = blurred(_swept(moved(cover, foot), size * shadow.offset), size * shadow.softness)
            part *= thrice(1 - np.float32(shadow.depth) * cast)
        placed.append((part, cover, body, face, outline - complex(left, -top)))
    for part, _, body, *_ in placed if light.board is not None else ():
        fibres = 1 + 0.12 * noise(rng, body.shape, size / 20)
        lay(part, flat(np.asarray(light.board), body.shape) * thrice(fibres), body * body)
    zoom = spread(rng, 0.4, 1.1)
    for part, cover, _, face, outline in placed:
        step = heading(rng) * PIECE_PX / size * zoom
        seen = sampled(face, cover.shape, rng, step, 1j * step)
        if border:
            border.paint(seen, outline, size)
        lay(part, _bevelled(seen, cover, size, light) if light.bevel else seen, cover)


def _swept(cover: Floats, by: complex) -> Floats:
    steps = min(4, math.ceil(abs(by) / 2))
    return np.asarray(
        np.max([cover, *(moved(cover, by * (n + 1) / steps) for n in range(steps))], 0)
    )


def _bevelled(face: Floats, cover: Floats, size: float, light: Lighting) -> Floats:
    width = max(0.4, light.bevel * size)
    height = blurred(cover, width)
    across, down = (cv2.Sobel(height, -1, *order) * (width / 3) for order in ((1, 0), (0, 1)))
    way = light.relief / (abs(light.relief) + 1e-9)
    facing = way.real * across - way.imag * down
    gain = 1 + abs(light.relief) * facing + 2 * light.rim * (1 - height)
    glint = light.shine * np.maximum(facing, 0) ** 3
    return np.asarray(face * thrice(gain.astype(np.float32)) + thrice(glint.astype(np.float32)))
