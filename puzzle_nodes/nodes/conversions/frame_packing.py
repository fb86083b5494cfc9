"""The solver's action for frame puzzles."""

from collections.abc import Sequence
from typing import Any

from puzzle_robot.action import PackFrame
from puzzle_robot.msg import Polygons

from puzzle_nodes.frame import TIME_LIMIT_S
from puzzle_nodes.frame.packing import pack
from puzzle_nodes.frame.puzzle import FramePuzzle, rounding_error
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.nodes.conversions.messages import MM, curves_from, flat_curves, layout_message


def pack_frame(request: Any, progress: Progress) -> Any:
    (frame,) = curves_from(request.frame, [len(request.frame) // 2], unit=1)
    pieces = polygons_from(request.pieces)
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
    points, counts = flat_curves(polygons, unit=1)
    return Polygons(points=points, counts=counts)


def polygons_from(message: Polygons) -> list[Points]:
    """They stay in metres, so that their digits still tell how they were rounded."""
    return curves_from(message.points, message.counts, unit=1)
