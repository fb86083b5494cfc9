"""Render the photos to learn from, with what the network should answer for each pixel."""

from collections.abc import Sequence

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import (
    SUBPIXEL_BITS,
    Floats,
    Image,
    Points,
    fixed_point,
    shifted,
)
from puzzle_nodes.sim.optics.imaging import coverage
from puzzle_nodes.sim.photos.paint import Rng, spread
from puzzle_nodes.sim.photos.prints import any_print
from puzzle_nodes.sim.photos.scene import render_photo
from puzzle_nodes.sim.photos.shapes import any_shapes

PHOTO_PX = 256

_STREAM = 1
"""It keeps these seeds apart from those of the benchmarks and the tests."""

_REUSED = 6
"""Shapes and prints take long to make, so each serves so many photos."""

_CONTACT_PX = 3


def render_samples(seed: int, count: int, pictures: Sequence[Image]) -> Image:
    """Return (count, rows, columns, 6): blue, green, red, face, contact and nearness to an edge."""
    cv2.setNumThreads(1)
    rng = np.random.default_rng([_STREAM, seed])
    dies = [any_shapes(rng, 8) for _ in range(1 + count // _REUSED)]
    prints = [any_print(rng, pictures) for _ in range(1 + 2 * count // _REUSED)]
    return np.array([_sample(rng, dies[n % len(dies)], prints) for n in range(count)])


def _sample(rng: Rng, die: list[Points], prints: Sequence[Floats]) -> Image:
    size = spread(rng, 42, 70) if rng.random() < 0.75 else spread(rng, 20, 90)
    room = (PHOTO_PX / size + 1) ** 2 / 2.6
    count = 0 if rng.random() < 0.12 else 1 + int(room * rng.random() ** 0.6)
    shapes = [die[n] for n in rng.integers(len(die), size=count)]
    two = [prints[n] for n in rng.integers(len(prints), size=2)]
    photo = render_photo(rng, (PHOTO_PX, PHOTO_PX), size, shapes, two, whole=False)
    return np.dstack([photo.image, *_labels(photo.outlines)])


def _labels(outlines: list[Points]) -> tuple[Image, Image, Image]:
    """A contact is where two pieces are both within a pixel or two."""
    face, near = np.zeros((2, PHOTO_PX, PHOTO_PX), np.uint8)
    if outlines:
        rings = [outline.conj() + 0.5 + 0.5j for outline in outlines]
        ends = np.concatenate([shifted(ring, 1) for ring in rings])
        face = coverage(np.concatenate(rings), ends, PHOTO_PX, PHOTO_PX)
    for outline in outlines:
        band, vertices = np.zeros_like(near), [fixed_point(outline[::3].conj())]
        near += cv2.polylines(band, vertices, True, (1,), _CONTACT_PX, cv2.LINE_8, SUBPIXEL_BITS)
    return face, 255 * (near > 1).view(np.uint8), 255 * (near > 0).view(np.uint8)
