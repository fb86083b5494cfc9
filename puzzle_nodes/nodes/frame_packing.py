"""The solver's action for frame puzzles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from puzzle_robot.action import PackFrame
from puzzle_robot.msg import Polygons

from puzzle_nodes.frame import TIME_LIMIT_S
from puzzle_nodes.frame.packing import pack
from puzzle_nodes.frame.puzzle import FramePuzzle, rounding_error
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.geometry import Points, from_xy, to_xy
from puzzle_nodes.model.layout import Layout
from puzzle_nodes.model.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.nodes.conversion import MM, layout_message, packed


def pack_frame(request: Any, progress: Progress) -> Any:
    frame, pieces = _points(request.frame), polygons_from(request.pieces)
    if not request.time_limit >= 0:
        raise BadInput(f"the time limit must be seconds from 0 up, not {request.time_limit:g}")
    tolerance = request.tolerance or rounding_error(frame, pieces)
    packing = pack(
        FramePuzzle(frame, pieces, request.flip, tolerance),
        progress,
        every=request.all,
        time_limit_s=request.time_limit or TIME_LIMIT_S,
    )
    result = PackFrame.Result(shortfall=packing.shortfall)
    result.solutions = [polygons_message(solution.polygons) for solution in packing.solutions]
    for first in packing.solutions[:1]:
        poses_mm = (Pose(pose.position * MM, pose.angle) for pose in first.poses)
        result.layout = layout_message(Layout(dict(enumerate(poses_mm))), 0, 0)
        result.flipped = first.flipped
    return result


def polygons_message(polygons: Sequence[Points]) -> Polygons:
    points = packed(to_xy(np.concatenate(polygons)), "d")
    return Polygons(points=points, counts=packed(list(map(len, polygons)), "I"))


def polygons_from(message: Polygons) -> list[Points]:
    points = _points(message.points)
    if sum(message.counts) != len(points):
        raise BadInput(f"the counts add up to {sum(message.counts)} points, not {len(points)}")
    return np.split(points, np.cumsum(message.counts, dtype=int))[:-1]


def _points(flat: Any) -> Points:
    if len(flat) % 2:
        raise BadInput("a polygon must be x, y, x, y, ..., and one has an x too many")
    return from_xy(np.reshape(flat, (-1, 2)))
