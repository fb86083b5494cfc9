"""Render the photos to learn from, with what the network should answer for each pixel."""

from collections.abc import Sequence

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, centroid
from puzzle_nodes.sim.photos.joined import Thing, Tiling
from puzzle_nodes.sim.photos.paint import Rng, cover_of, lines_of, spread
from puzzle_nodes.sim.photos.prints import any_print, ruled_print
from puzzle_nodes.sim.photos.scene import Troubles, render_photo
from puzzle_nodes.sim.photos.shapes import any_shapes, any_tiling

PHOTO_PX = 256

CONTACT, SEAM, EDGE = 1, 2, 4
"""The bits of a sample's last channel."""

_STREAM = 1
"""It keeps these seeds apart from those of the benchmarks and the tests."""

_REUSED = 6
"""Shapes and prints take long to make, so each serves so many photos."""

_BAND_PX = 3
_SHAPE = PHOTO_PX, PHOTO_PX


def render_samples(seed: int, count: int, pictures: Sequence[Image]) -> Image:
    """Return (count, rows, columns, 5): blue, green, red, face and the bits."""
    cv2.setNumThreads(1)
    rng = np.random.default_rng([_STREAM, seed])
    dies = [list(map(Thing, any_shapes(rng, 8))) for _ in range(1 + count // _REUSED // 2)]
    tilings = [
        any_tiling(rng, *rng.integers(2, rng.integers(3, 10), 2))
        for _ in range(1 + count // _REUSED // 2)
    ]
    prints = [any_print(rng, pictures) for _ in range(1 + 2 * count // _REUSED)]
    prints = [ruled_print(rng, each) if rng.random() < 0.2 else each for each in prints]
    cuts = [*dies, *tilings]
    return np.array([_sample(rng, cuts[n % len(cuts)], prints) for n in range(count)])


def _sample(rng: Rng, cut: list[Thing] | Tiling, prints: Sequence[Floats]) -> Image:
    size = spread(rng, 42, 70) if rng.random() < 0.7 else spread(rng, 20, 90)
    room = (PHOTO_PX / size + 1) ** 2 / 2.6
    count = 0 if rng.random() < 0.08 else 1 + int(room * rng.random() ** 0.6)
    overlap = rng.choice([0, spread(rng, 0.02, 0.12), 0.6], p=[0.7, 0.26, 0.04])
    count = count and count + int(room * bool(overlap))
    if isinstance(cut, Tiling):
        things = _of_a_tiling(rng, cut, count)
    else:
        things = [cut[n] for n in rng.integers(len(cut), size=count)]
    slant, board, rim = (rng.random(3) < (0.3, 0.12, 0.1)).tolist()
    troubles = Troubles(True, 0.9 if slant else Troubles.slant, overlap, board, rim)
    two = [prints[n] for n in rng.integers(len(prints), size=2)]
    photo = render_photo(rng, _SHAPE, size, things, two, troubles)
    return np.dstack([photo.image, *_labels(photo.things)])


def _of_a_tiling(rng: Rng, tiling: Tiling, count: int) -> list[Thing]:
    """Return perhaps a built part, then some scraps, then loose pieces."""
    whole = len(tiling.outlines)
    built = [min(whole, int(whole * rng.uniform(0.5, 1.1)))] * (rng.random() < 0.45)
    scraps = [int(spread(rng, 2, 9)) for _ in range(rng.integers(4))]
    groups = [tiling.any_group(rng, size) for size in (built + scraps)[:count]]
    loose = [tiling.outlines[n] for n in rng.integers(whole, size=count - len(groups))]
    return groups + [Thing(outline - centroid(outline)) for outline in loose]


def _labels(things: list[Thing]) -> tuple[Image, Image]:
    """A contact is where two things are both seen within a pixel or two. A seam is within one."""
    face, bits = np.zeros(_SHAPE, np.float32), np.zeros(_SHAPE, np.uint8)
    near, hidden = np.zeros(_SHAPE, np.uint8), np.zeros(_SHAPE, bool)
    square = np.ones((_BAND_PX, _BAND_PX), np.uint8)
    for thing in reversed(things):
        cover = cover_of(thing.rings, _SHAPE)
        seen = (cover > 0.25) & ~hidden
        near += cv2.morphologyEx(seen.view(np.uint8), cv2.MORPH_GRADIENT, square)
        bits[seen & (lines_of(thing.members, _SHAPE, _BAND_PX - 1) > 1)] = SEAM
        hidden |= cover > 0.5
        face += cover
    bits |= (CONTACT * (near > 1) + EDGE * (near > 0)).astype(np.uint8)
    return np.rint(255 * np.minimum(face, 1)).astype(np.uint8), bits
