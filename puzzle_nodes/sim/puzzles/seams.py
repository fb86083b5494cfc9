"""A tiling as the lines between its pieces, so that both sides of a seam always agree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Points, from_xy, to_xy


@dataclass(frozen=True, eq=False)
class Seam:
    curve: Points
    pieces: tuple[int, ...]
    """The one on its left, and then the one on its right. The rim has only the first."""
    plain: bool = False
    """Whether it is to have no tab."""


def length_of(curve: Points) -> float:
    return float(np.abs(np.diff(curve)).sum())


def faces_of(lines: Sequence[shapely.Geometry], rim: shapely.Polygon) -> list[shapely.Polygon]:
    """Return the parts into which lines cut a shape. Neighbours share their vertices exactly."""
    noded = shapely.node(shapely.geometrycollections([*lines, rim.exterior]))
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(noded)))
    shapely.prepare(rim)
    return list(faces[shapely.contains(rim, shapely.point_on_surface(faces))])


def seams_of(shapes: Sequence[shapely.Polygon]) -> list[Seam]:
    """Return the seams between shapes that share their vertices exactly, and their rim."""
    left_of: dict[tuple[complex, complex], int] = {}
    for number, shape in enumerate(shapes):
        ring = from_xy(shapely.get_coordinates(shape.exterior)).tolist()
        ring = ring if shape.exterior.is_ccw else ring[::-1]
        left_of.update(dict.fromkeys(pairwise(ring), number))
    steps = defaultdict(list)
    for (start, end), left in left_of.items():
        right = left_of.get((end, start))
        if right is None or left < right:
            steps[(left,) if right is None else (left, right)].append((start, end))
    seams = []
    for pieces, own in steps.items():
        lines = shapely.line_merge(shapely.multilinestrings(to_xy(np.array(own))), directed=True)
        curves = (from_xy(shapely.get_coordinates(line)) for line in shapely.get_parts(lines))
        seams += [Seam(curve, pieces, plain=len(pieces) == 1) for curve in curves]
    return seams


def shapes_of(seams: Sequence[Seam]) -> list[shapely.Geometry]:
    """Return the piece that the seams enclose, for each number."""
    ahead: dict[int, dict[complex, Points]] = defaultdict(dict)
    for seam in seams:
        for piece, curve in zip(seam.pieces, (seam.curve, seam.curve[::-1]), strict=False):
            ahead[piece][curve[0]] = curve
    shapes = []
    for piece in range(len(ahead)):
        curves = [ahead[piece].popitem()[1]]
        while curves[-1][-1] in ahead[piece]:
            curves.append(ahead[piece].pop(curves[-1][-1]))
        shapes.append(shapely.polygons(to_xy(np.concatenate([curve[:-1] for curve in curves]))))
    return shapes
