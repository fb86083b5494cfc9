"""What pieces are laid on: paper, wood, cloth, carpet and stone. `size` is a piece's, in pixels."""

from colorsys import hsv_to_rgb

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats
from puzzle_nodes.sim.photos.paint import (
    Rng,
    Shape,
    colour,
    flat,
    fractal,
    heading,
    lay,
    noise,
    one_of,
    spread,
    thrice,
)


def any_ground(rng: Rng, shape: Shape, size: float) -> Floats:
    kinds = ((5, paper), (3, _wood), (1.5, _cloth), (1, _carpet), (1, _stone), (0.7, _ruled))
    return one_of(rng, kinds)(rng, shape, size)


def sheet_colour(rng: Rng) -> Floats:
    """White and black are the commonest, and then the vivid colours of card and felt."""
    level = rng.choice([rng.uniform(170, 255), rng.uniform(0, 70)], p=[0.6, 0.4])
    tinted = np.clip(level * (1 + rng.normal(0, 0.03, 3)), 0, 255).astype(np.float32)
    vivid = np.array(
        hsv_to_rgb(rng.random(), rng.uniform(0.6, 1), rng.uniform(90, 255)), np.float32
    )
    return (tinted, colour(rng), vivid)[rng.choice(3, p=[0.5, 0.2, 0.3])]


def paper(rng: Rng, shape: Shape, size: float) -> Floats:
    shade = spread(rng, 0.002, 0.03) * fractal(rng, shape, size, rng.uniform(0.5, 1.2))
    for _ in range(rng.poisson(0.6)):
        fold = _along(shape, heading(rng)) - rng.uniform(-0.5, 0.5) * max(shape)
        fold /= size * spread(rng, 0.015, 0.2)
        shade += rng.uniform(-0.3, 0.3) * (fold + rng.uniform(-1, 1)) / (1 + fold * fold)
    return _shaded(sheet_colour(rng), shade)


def _wood(rng: Rng, shape: Shape, size: float) -> Floats:
    way, ring = heading(rng), size * spread(rng, 0.08, 1)
    bent = noise(rng, shape, size * spread(rng, 0.6, 3), rng.uniform(2, 8), way)
    rings = (_along(shape, 1j * way) / ring + rng.uniform(0.3, 2.5) * bent) % 1
    shade = -spread(rng, 0.03, 0.45) * rings ** spread(rng, 1, 6)
    for width in (0.03, 0.12, 0.8):
        streaks = noise(rng, shape, size * width * spread(rng, 0.5, 2), spread(rng, 3, 30), way)
        shade += spread(rng, 0.01, 0.12) * streaks
    if rng.random() < 0.3:
        boards = _along(shape, 1j * way) / (size * rng.uniform(1.5, 6))
        shade += 0.1 * np.sin(2.4 * np.floor(boards)) - 0.5 * (boards % 1 < 0.02)
    tone = 1 - rng.uniform(0, 0.75) * np.array([1, rng.uniform(0.4, 0.65), 0])
    return _shaded(rng.uniform(40, 240) * tone, shade)


def _cloth(rng: Rng, shape: Shape, size: float) -> Floats:
    way, pitch = heading(rng), max(2.2, size * spread(rng, 0.03, 0.2))
    drift = noise(rng, shape, size)
    warp, weft = (np.sin(_along(shape, way * at) * (2 * np.pi / pitch) + drift) for at in (1, 1j))
    weave = warp * weft if rng.random() < 0.5 else warp + rng.random() * weft
    shade = spread(rng, 0.02, 0.2) * weave + spread(rng, 0.01, 0.1) * noise(rng, shape, pitch / 2)
    folds = noise(rng, shape, size * spread(rng, 0.4, 2), 4, heading(rng))
    return _shaded(sheet_colour(rng), shade + spread(rng, 0.01, 0.2) * np.abs(folds))


def _carpet(rng: Rng, shape: Shape, size: float) -> Floats:
    tufts = noise(rng, shape, size * spread(rng, 0.02, 0.12))
    shade = spread(rng, 0.05, 0.3) * tufts + spread(rng, 0.02, 0.1) * noise(rng, shape, size / 2)
    return _shaded(colour(rng), shade)


def _stone(rng: Rng, shape: Shape, size: float) -> Floats:
    cloud = fractal(rng, shape, size * spread(rng, 0.3, 3), rng.uniform(0.4, 0.9))
    veins = 1 / (1 + (cloud / spread(rng, 0.05, 1)) ** 2)
    ground = _shaded(sheet_colour(rng), spread(rng, 0.01, 0.12) * cloud)
    lay(ground, colour(rng), rng.uniform(0, 0.4) * veins)
    return ground


def _ruled(rng: Rng, shape: Shape, size: float) -> Floats:
    """Return lined paper, a cutting mat or a checked cloth."""
    ground, ink, way = paper(rng, shape, size), colour(rng), heading(rng)
    pitch, strength = size * spread(rng, 0.2, 2), rng.uniform(0.15, 0.7)
    half = pitch * (0.25 if rng.random() < 0.25 else spread(rng, 0.01, 0.06))
    for turn in (1, 1j)[: rng.integers(1, 3)]:
        off = np.abs(_along(shape, way * turn) % pitch - pitch / 2)
        lay(ground, ink, strength * np.clip(half + 0.5 - off, 0, 1))
    return ground


def _along(shape: Shape, way: complex) -> Floats:
    """Return how far each pixel lies from the middle, in a direction."""
    y, x = (np.arange(count, dtype=np.float32) - count / 2 for count in shape)
    return np.asarray(np.float32(way.real) * x + np.float32(way.imag) * y[:, None])


def _shaded(tone: Floats, shade: Floats) -> Floats:
    shade = shade.astype(np.float32)
    # A dark surface shows its grain by its sheen.
    return flat(tone + 25, shade.shape) * thrice(1 + shade) - 25
