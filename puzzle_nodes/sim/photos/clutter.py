"""Things that lie about and are no pieces. Outlines are in piece sizes, about the origin."""

import cv2
import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Floats, Points, smooth_closed, to_xy
from puzzle_nodes.model.plane.shapes import outline_of
from puzzle_nodes.sim.photos.paint import Rng, colour, heading, lay, one_of, spread
from puzzle_nodes.sim.photos.prints import write

_RING = np.exp(2j * np.pi * np.arange(96) / 96)


def any_thing(rng: Rng) -> Points:
    kinds = (
        (2, _disc),
        (3, _card),
        (2, _pen),
        (1.5, _cable),
        (2, _lump),
        (1.5, _heap),
        (1, _shard),
    )
    return np.asarray(one_of(rng, kinds)(rng) * heading(rng))


def mark(ground: Floats, rng: Rng, size: float) -> None:
    """Put lettering, square markers or crumbs on a ground."""
    ink = np.zeros(ground.shape[:2], np.uint8)
    many = max(1, int(ink.size / size**2 / 8))
    if (kind := rng.random()) < 0.5:
        height = size * spread(rng, 0.15, 1.2)
        for _ in range(rng.integers(1, min(many, 30) + 2)):
            write(ink, rng, height, (255,))
    elif kind < 0.7:
        cell = max(1, round(size * spread(rng, 0.08, 0.25)))
        for _ in range(rng.integers(1, 5)):
            bits = np.pad(255 * rng.integers(0, 2, (4, 4), np.uint8), 1, constant_values=255)
            top, left = rng.integers(ink.shape)
            spot = ink[top : top + 6 * cell, left : left + 6 * cell]
            spot[:] = np.kron(bits, np.ones((cell, cell), np.uint8))[: len(spot), : spot.shape[1]]
    else:
        for _ in range(rng.integers(1, 4 * many + 1)):
            at, axes = rng.integers(ink.shape[::-1]), size * rng.lognormal(-3.8, 0.7, 2)
            cv2.ellipse(
                ink, at.tolist(), axes.astype(int).tolist(), rng.uniform(0, 180), 0, 360, (255,), -1
            )
    opposite = np.full(3, 255 * (ground[::16, ::16].mean() < 128), np.float32)
    lay(
        ground,
        opposite if rng.random() < 0.6 else colour(rng),
        ink * np.float32(rng.uniform(0.6, 1) / 255),
    )


def _disc(rng: Rng) -> Points:
    return spread(rng, 0.2, 3) * (_RING.real + 1j * _RING.imag * min(1, rng.uniform(0.4, 1.6)))


def _card(rng: Rng) -> Points:
    half = spread(rng, 0.25, 2.5) * np.array([1, spread(rng, 0.4, 1)])
    rounding = half[1] * spread(rng, 0.02, 0.6)
    return outline_of(shapely.box(*(rounding - half), *(half - rounding)).buffer(rounding))


def _pen(rng: Rng) -> Points:
    long, wide = rng.uniform(1, 4), rng.uniform(0.08, 0.3)
    half = np.array([-long + 1j * wide, long + 1j * wide])
    corners = np.concatenate([half, [long + wide * rng.uniform(0, 5)], half[::-1].conj()])
    return outline_of(shapely.polygons(to_xy(corners)))


def _cable(rng: Rng) -> Points:
    turns = smooth_closed(rng.normal(0, 0.25, 60), 3)
    path = np.cumsum(np.exp(1j * np.cumsum(turns))) * spread(rng, 0.03, 0.15)
    line = shapely.linestrings(to_xy(path - path.mean()))
    return outline_of(line.buffer(spread(rng, 0.03, 0.3), 4))


def _lump(rng: Rng) -> Points:
    """Return a leaf, a stain or a crumpled rag."""
    waves = smooth_closed(rng.standard_normal(len(_RING)), spread(rng, 1, 8))
    return np.asarray(
        spread(rng, 0.25, 2.5) * _RING * np.exp(rng.uniform(0.08, 0.3) * waves / waves.std())
    )


def _heap(rng: Rng) -> Points:
    """Return several things as one, such as a tool, a hand or a robot's arm."""
    parts = [
        one_of(rng, ((1, _disc), (2, _card), (2, _pen)))(rng) for _ in range(rng.integers(2, 5))
    ]
    parts = [part * heading(rng) + rng.uniform(0, 1) * heading(rng) for part in parts]
    return outline_of(
        shapely.union_all([shapely.polygons(to_xy(part)) for part in parts])
    ) * spread(rng, 0.4, 1)


def _shard(rng: Rng) -> Points:
    corners = _RING[np.sort(rng.permutation(len(_RING))[: rng.integers(4, 9)])]
    return outline_of(shapely.polygons(to_xy(corners * spread(rng, 0.4, 2))))
