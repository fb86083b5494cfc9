"""Add pieces to a scatter that touch others or lie on them, as those tipped from a box do."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.plane.shapes import shape_of

_TRIES = 400
_OVERLAP = (0.3, 1.0)
"""How far the middle of a piece lies from that of the one beneath, in the radii of that one."""

_HAIR_MM = 0.02


def tip_onto(
    outlines_mm: Sequence[Points],
    poses: Sequence[Pose],
    on_top: Sequence[bool],
    within: Box,
    hole: Box,
    rng: np.random.Generator,
) -> list[Pose]:
    """Return a pose for each outline after those that have one. Each is `on_top`, or touches."""
    laid = list(poses)
    shapes = [shape_of(pose.apply(own)) for pose, own in zip(poses, outlines_mm, strict=False)]
    tops: list[shapely.Polygon] = []
    hosts = iter(np.resize(rng.permutation(len(poses)), _TRIES * len(on_top)).tolist())
    for outline, raised in zip(outlines_mm[len(poses) :], on_top, strict=True):
        for host in hosts:
            radius, way = np.abs(outlines_mm[host]).max(), 1j ** rng.uniform(0, 4)
            apart = radius * rng.uniform(*_OVERLAP) if raised else radius + np.abs(outline).max()
            pose = Pose(poses[host].position + apart * way, rng.uniform(-math.pi, math.pi))
            if not raised:
                line = shapely.shortest_line(shape_of(pose.apply(outline)), shapes[host])
                gap = complex(np.diff(shapely.get_coordinates(line) @ [1, 1j])[0])
                pose = Pose(gap * (1 - _HAIR_MM / max(abs(gap), _HAIR_MM))) @ pose
            shape, box = shape_of(pose.apply(outline)), Box.around(pose.apply(outline))
            free = not shapely.intersects(shape, tops if raised else shapes + tops).any()
            if free and within.covers(box) and not box.meets(hole):
                break
        (tops if raised else shapes).append(shape)
        laid.append(pose)
    return laid[len(poses) :]
