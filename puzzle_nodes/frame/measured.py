"""Make a puzzle of pieces that a camera measured, and lay out those that a robot saw."""

import math
from collections.abc import Sequence

import numpy as np

from puzzle_nodes.frame.packing import pack
from puzzle_nodes.frame.puzzle import FramePuzzle, area_of
from puzzle_nodes.frame.straightening import polygon_of
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Points, centroid
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece

_CAMERA_ERROR = 0.06
"""In piece sizes. It covers a saw's cut, and a slant of some degrees that nothing undid."""

_MOST_ERROR = 0.12
"""In sizes of the smallest piece."""

_FILLED = (0.9, 1.02)
"""The share of the frame that true pieces cover, as a robot measures them."""


def measured_puzzle(
    frame: Points, polygons: Sequence[Points], flip: bool, tolerance: float | None = None
) -> FramePuzzle:
    """The pieces are centred, and scaled so that their areas add up to the frame's."""
    areas = np.array(list(map(area_of, polygons)))
    scale = math.sqrt(area_of(frame) / areas.sum())
    if tolerance is None:
        usual, least = math.sqrt(areas.mean()), math.sqrt(areas.min())
        tolerance = scale * min(_CAMERA_ERROR * usual, _MOST_ERROR * least)
    pieces = [(polygon - centroid(polygon)) * scale for polygon in polygons]
    return FramePuzzle(frame, pieces, flip, tolerance)


def frame_layout(frame_mm: Points, pieces: Sequence[Piece], progress: Progress) -> Layout:
    """Return where pieces on a table belong in a frame. None is turned over, for an arm cannot."""

    def none_placed(reason: str) -> Layout:
        return Layout({}, left_out=dict.fromkeys(range(len(pieces)), reason), shortfall=reason)

    polygons = []
    for number, piece in enumerate(pieces):
        if (polygon := polygon_of(piece.outline.astype(complex))) is None:
            return none_placed(f"piece {number} does not have straight sides")
        polygons.append(polygon)
    filled = sum(map(area_of, polygons)) / area_of(frame_mm)
    if not _FILLED[0] < filled < _FILLED[1]:
        return none_placed(
            f"the areas do not add up, for the pieces cover {filled:.0%} of the frame"
        )
    try:
        packing = pack(measured_puzzle(frame_mm, polygons, flip=False), progress)
    except BadInput as error:
        return none_placed(str(error))
    if not packing.solutions:
        return none_placed(packing.shortfall)
    # At their true size the pieces share out the frame's play. They are never squeezed.
    spread, poses = math.sqrt(max(1, filled)), {}
    for number, pose in enumerate(packing.solutions[0].poses):
        poses[number] = Pose(spread * pose.position, pose.angle) @ Pose(-centroid(polygons[number]))
    return Layout(poses)
