"""The figure-shaped pieces, or whimsies, that some makers hide in a puzzle."""

import math

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import centroid, from_xy, signed_area, to_xy
from puzzle_nodes.sim.puzzles.die import bounded_normal

# fmt: off
_FIGURES = {
    "bird": [0, 5, 3, 4, 5, 2, 9, 2, 11, 4, 12, 6, 15, 7, 12, 9, 10, 8, 9, 7, 7, 11, 3, 12, 5, 7,
             0, 8],
    "cat": [2, 0, 10, 0, 13, 2, 13, 7, 11, 7, 11, 3, 9, 3, 8, 6, 6, 8, 7, 10, 7, 14, 5, 12, 3, 12,
            1, 14, 1, 10, 2, 8, 1, 4],
    "fish": [0, 1, 4, 4, 7, 2, 7, 0, 11, 2, 15, 5, 11, 8, 7, 11, 7, 8, 4, 6, 0, 9, 1, 5],
    "star": [2, 0, 6, 3, 10, 0, 9, 5, 13, 8, 8, 8, 6, 13, 4, 8, -1, 8, 3, 5],
    "tree": [4, 0, 8, 0, 7, 3, 12, 3, 8, 7, 11, 7, 6, 14, 1, 7, 4, 7, 0, 3, 5, 3],
}
# fmt: on

_VERTEX_DRIFT = 0.025
"""In pitches. It keeps two figures of one kind from being twins."""

_ROUNDING = 0.05
_AREAS = (1.0, 1.5)


def figure(centre: complex, rng: np.random.Generator) -> shapely.Polygon:
    """Return some figure at some angle, in pitches. It reaches less than 1.5 from its centre."""
    ring = from_xy(np.reshape(_FIGURES[rng.choice(list(_FIGURES))], (-1, 2)))
    ring = (ring - centroid(ring)) * math.sqrt(rng.uniform(*_AREAS) / signed_area(ring))
    ring += _VERTEX_DRIFT * from_xy(bounded_normal(rng, (len(ring), 2)))
    shape = shapely.polygons(to_xy(centre + ring * np.exp(1j * rng.uniform(0, math.tau))))
    rounded = shape.buffer(1.5 * _ROUNDING, quad_segs=4).buffer(-_ROUNDING * 2, quad_segs=4)
    return shapely.Polygon(max(shapely.get_parts(rounded), key=shapely.area).exterior).buffer(
        _ROUNDING / 2, quad_segs=2
    )
