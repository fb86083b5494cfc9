"""Cut a square into straight-sided pieces, to make frame puzzles that have a solution."""

import cmath
import math

import numpy as np
import shapely
from shapely.ops import split

from puzzle_nodes.model.plane.geometry import Points, centroid, from_xy, to_xy
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.plane.shapes import shape_of

_LEAST_SHARE = 0.25
"""Of a piece's area that a cut leaves on either side."""

_LEAST_WIDTH = 0.03
"""No vertex comes nearer than this share of the side to another, or to an edge."""


def dissect(
    count: int, seed: int, side: float = 100.0, step_deg: float = 0
) -> tuple[Points, list[Points]]:
    """Return a square frame and its pieces, shuffled, turned and flipped.

    The largest is cut again and again. Half the cuts are bent, which makes concave pieces.
    With a step, they are straight and run at multiples of it.
    """
    rng = np.random.default_rng([seed, 5])
    frame = Box(0j, side * (1 + 1j)).corners()
    parts = [shape_of(frame)]
    least = _LEAST_WIDTH * side * min(1, math.sqrt(27 / count))
    while len(parts) < count:
        parts.sort(key=lambda part: part.area)
        whole = parts[-1]
        middle = complex(whole.centroid.x, whole.centroid.y)
        knee = middle + complex(*rng.normal(0, math.sqrt(whole.area) / 6, 2))
        way, bend = rng.uniform(0, math.tau), rng.uniform(0.4, 1.5) * (rng.random() < 0.5)
        if step := math.radians(step_deg):
            way, bend = round(way / step) * step, 0
        ends = knee + 2 * side * np.exp(1j * np.array([way, way + math.pi + bend]))
        line = np.insert(ends, 1, knee) if bend else ends
        halves = list(split(whole, shapely.LineString(to_xy(line))).geoms)
        if len(halves) == 2 and all(
            half.area > _LEAST_SHARE * whole.area and half.minimum_clearance > least
            for half in halves
        ):
            parts[-1:] = halves
    pieces = []
    for number in rng.permutation(count).tolist():
        piece = from_xy(shapely.get_coordinates(parts[number]))[:-1]
        piece = (piece - centroid(piece)) * cmath.rect(1, rng.uniform(0, math.tau))
        pieces.append(piece.conj() if rng.random() < 0.5 else piece)
    return frame, pieces
