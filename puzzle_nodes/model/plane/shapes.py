"""Outlines as Shapely's polygons, and back."""

import shapely

from puzzle_nodes.model.plane.geometry import Points, from_xy, resample_closed, signed_area, to_xy
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS


def shape_of(outline: Points) -> shapely.Polygon:
    return shapely.polygons(to_xy(outline))


def outline_of(shape: shapely.Geometry) -> Points:
    """Return the evenly sampled outline of a shape's largest part."""
    part = max(shapely.get_parts(shape), key=lambda polygon: polygon.area)
    ring = from_xy(shapely.get_coordinates(part.exterior))[:-1]
    return resample_closed(ring if signed_area(ring) > 0 else ring[::-1], OUTLINE_POINTS)
