"""Lay flat things of some thickness on a ground: their shadows, side walls and rounded edges."""

import math
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, outward_normals
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.sim.photos.joined import Thing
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
_PAPER = np.full(3, 235, np.float32)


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
    worn: float = 0.0
    """How far the rim is faded to white, in patches, whatever the light."""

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
            rng.choice([0, 0, rng.uniform(0, 1)]),
        )


@dataclass(frozen=True, eq=False)
class Seams:
    """How the seams between joined pieces show, if they do."""

    width: float
    """In piece sizes."""
    ink: Floats
    opacity: float
    depth: float
    """How much of a piece's rounded edge shows along them."""
    groove: float
    """The width of that edge, in piece sizes."""
    patchy: float

    @staticmethod
    def any(rng: Rng) -> "Seams":
        dark, pale = (level * np.ones(3) for level in rng.uniform((0, 90), (70, 200)))
        ink = (dark, pale, colour(rng))[rng.choice(3, p=[0.55, 0.3, 0.15])]
        shown = rng.choice([0, spread(rng, 0.2, 1), 1], p=[0.1, 0.45, 0.45])
        opacity, depth = shown * rng.uniform(0.4, 1), shown * rng.random() ** 0.5
        width, groove = spread(rng, 0.006, 0.04), spread(rng, 0.01, 0.06)
        return Seams(width, ink.astype(np.float32), opacity, depth, groove, rng.uniform(0, 0.6))

    def draw(self, face: Floats, group: Thing, cover: Floats, size: float, rng: Rng) -> Floats:
        """Draw them on a group's face, and return the height of that face."""
        # No piece lies quite in its place, so one side of it gapes and the other is tight.
        laid = [
            member
            - size * self.width * (outward_normals(member) / 2 - rng.normal(0, 0.3) * heading(rng))
            for member in group.members
        ]
        gaps = np.clip(cover - cover_of(laid, cover.shape), 0, 1) * (blurred(cover, 1) > 0.9)
        gaps *= np.clip(1 + self.patchy * noise(rng, cover.shape, size / 2), 0, 1.5)
        lay(face, self.ink, np.minimum(self.opacity * gaps, 1).astype(np.float32))
        wide = blurred(gaps, self.groove * size / 2) * (2 + self.groove / self.width)
        return np.asarray(cover * (1 - self.depth * np.minimum(wide, 1)), np.float32)


def put_down(
    scene: Floats,
    things: list[tuple[Thing, Floats]],
    size: float,
    light: Lighting,
    rng: Rng,
    border: Border | None = None,
) -> None:
    """Draw things with their prints on a scene. They are in pixels, as column - i * row."""
    middle, placed = complex(scene.shape[1], -scene.shape[0]) / 2, []
    for thing, face in things:
        outline = thing.outline
        box = Box.around(outline.conj()).grown(0.35 * size + 2)
        left, top = max(0, int(box.low.real)), max(0, int(box.low.imag))
        part = scene[top : max(0, int(box.high.imag)), left : max(0, int(box.high.real))]
        if min(part.shape[:2]) < 2:
            continue
        own = thing.mapped(partial(np.add, complex(-left, top)))
        cover = cover_of(own.rings, part.shape[:2])
        foot = size * (light.lean + light.parallax * (middle - outline.mean()) / abs(middle))
        body = _swept(cover, foot)
        for shadow in light.shadows:
            cast = blurred(_swept(moved(cover, foot), size * shadow.offset), size * shadow.softness)
            part *= thrice(1 - np.float32(shadow.depth) * cast)
        placed.append((part, cover, body, face, own))
    for part, _, body, *_ in placed if light.board is not None else ():
        fibres = 1 + 0.12 * noise(rng, body.shape, size / 20)
        lay(part, flat(np.asarray(light.board), body.shape) * thrice(fibres), body * body)
    zoom = spread(rng, 0.4, 1.6)
    seams = Seams.any(rng) if any(thing.members for thing, _ in things) else None
    for part, cover, _, face, own in placed:
        step = heading(rng) * PIECE_PX / size * zoom
        seen = sampled(face, cover.shape, rng, step, 1j * step)
        if border:
            border.paint(seen, own.outline, size)
        height = seams.draw(seen, own, cover, size, rng) if seams and own.members else cover
        if light.worn:
            rim = 2 * (1 - blurred(height, max(0.4, light.bevel * size)))
            patches = np.clip(0.4 + 0.6 * noise(rng, cover.shape, size / 4), 0, 1)
            lay(seen, _PAPER, np.minimum(light.worn * rim * patches, 1).astype(np.float32))
        lay(part, _bevelled(seen, height, size, light) if light.bevel else seen, cover)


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
