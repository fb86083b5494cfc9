"""What years in a box do to a piece. Each function takes an outline and returns the harmed one."""

from collections.abc import Callable

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Floats, Points, outward_normals, smooth_closed, to_xy
from puzzle_nodes.model.plane.shapes import outline_of, shape_of


def _fuzz(outline_mm: Points, rng: np.random.Generator) -> Points:
    """A ragged cut, with a few fibres of 1 to 3 mm."""
    normals = outward_normals(outline_mm)
    ragged = np.abs(smooth_closed(rng.standard_normal(len(outline_mm)), 0.7)) * 0.5
    roots = rng.integers(len(outline_mm), size=5)
    reach = normals[roots] * rng.uniform(1, 3, 5) * np.exp(1j * rng.uniform(-1, 1, 5))
    fibres = shapely.linestrings(to_xy(outline_mm[roots, None] + reach[:, None] * [0, 1]))
    body = _shape(outline_mm + normals * ragged * _stretch(outline_mm, 0.6, rng))
    return outline_of(shapely.union_all([body, *shapely.buffer(fibres, 0.12)]))


def _worn_corners(outline_mm: Points, rng: np.random.Generator) -> Points:
    radius, shape = rng.uniform(1.5, 2.2), _shape(outline_mm)
    # Necks and tabs are thin, and would go too if the whole piece were rounded.
    tips = [np.argmax((outline_mm * way).real) for way in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)]
    near = shapely.multipoints(to_xy(outline_mm[tips])).buffer(1.2 * radius)
    return outline_of(shape - ((shape - shape.buffer(-radius).buffer(radius)) & near))


def _paint(outline_mm: Points, rng: np.random.Generator) -> Points:
    """Dark paint on the edge, which a scan takes for background."""
    runs = 1 + 2 * smooth_closed(rng.standard_normal(len(outline_mm)), 3)
    depth = rng.uniform(0.3, 0.6) * np.maximum(runs, 0) * _stretch(outline_mm, 0.4, rng)
    return outline_of(_shape(outline_mm - outward_normals(outline_mm) * depth))


def _torn_tab(outline_mm: Points, rng: np.random.Generator) -> Points:
    """The tab that stands out most is gone. A piece with no tab loses some of an edge."""
    reach = np.maximum(np.abs(outline_mm.real), np.abs(outline_mm.imag))
    tip = outline_mm[reach.argmax()]
    return outline_of(
        _shape(outline_mm) - shapely.Point(tip.real, tip.imag).buffer(rng.uniform(3, 4.5))
    )


def _crossed(outline_mm: Points, rng: np.random.Generator) -> Points:
    """A strip of the face has peeled and twisted, so that the outline crosses itself."""
    outline = np.roll(outline_mm, rng.integers(len(outline_mm)))
    strip = slice(4, int(rng.integers(14, 22)))
    outline[strip] = (outline + outward_normals(outline) * rng.uniform(0.8, 1.5))[strip][::-1]
    return outline


DAMAGE: dict[str, Callable[[Points, np.random.Generator], Points]] = {
    "fuzz": _fuzz,
    "worn": _worn_corners,
    "paint": _paint,
    "torn": _torn_tab,
    "crossed": _crossed,
}


def _shape(outline: Points) -> shapely.Geometry:
    return shape_of(outline).buffer(0)


def _stretch(outline: Points, share: float, rng: np.random.Generator) -> Floats:
    """Return weights that are one along this share of an outline, and fade to zero beyond."""
    within = np.arange(len(outline)) < share * len(outline)
    return smooth_closed(np.roll(within, rng.integers(len(outline))).astype(float), 3)
