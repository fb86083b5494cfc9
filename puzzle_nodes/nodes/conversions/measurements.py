"""Queries about a shot, and their answers, as requests and responses."""

from itertools import chain, repeat
from typing import Any

import numpy as np
from puzzle_robot.srv import Measure

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import signed_area
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.measuring import Answer, Ask, Face, Measurement, Query
from puzzle_nodes.nodes.conversions.messages import (
    MM,
    curves_from,
    flat_curves,
    flat_poses,
    packed,
    point_from,
    point_message,
    poses_from,
)
from puzzle_nodes.nodes.conversions.prints import cutout_from, cutout_message

_LEAST_POINTS = 48
_SIZES_MM = (2.0, 500.0)
_STEPS_MM = (0.005, 5.0)
_LONGEST_REACH = 2.0
"""In the sizes of the outline that is sought."""


def query_request(query: Query, scan: int, sequence: int) -> Any:
    outlines, counts = flat_curves(query.outlines)
    return Measure.Request(
        scan=scan,
        sequence=sequence,
        ask=int(query.ask),
        low=point_message(query.area.low),
        high=point_message(query.area.high),
        outlines=outlines,
        counts=counts,
        sought=query.sought,
        reach=query.reach_mm / MM,
        turn=float(query.turn),
        ground=float(query.ground),
        ground_colour=packed(query.ground_colour, "d"),
        faces=[cutout_message(face.cutout if face else None) for face in query.faces],
        face_poses=flat_poses([face.table_from_piece if face else Pose() for face in query.faces]),
    )


def query_from(request: Any) -> Query:
    """Raises `BadInput` if the request asks for what cannot be measured."""
    area, reach_mm = Box(point_from(request.low), point_from(request.high)), request.reach * MM
    numbers = [area.low, area.high, reach_mm, request.turn, request.ground, *request.outlines]
    numbers += [*request.ground_colour, *request.face_poses]
    if request.ask not in set(Ask) or not np.isfinite(numbers).all():
        raise BadInput("ask must be one of the constants, and every number finite")
    if min(area.size.real, area.size.imag, reach_mm, request.turn) < 0:
        raise BadInput("high must not be below low, nor reach or turn negative")
    ask, outlines = Ask(request.ask), curves_from(request.outlines, request.counts)
    if (ask in (Ask.SEARCH, Ask.GRIPS) and not outlines) or (ask == Ask.DOTS and not reach_mm):
        raise BadInput("a search and grips need an outline, and dots need a radius")
    for outline in outlines[:1] if ask == Ask.SEARCH else outlines:
        area_mm2 = signed_area(outline) if len(outline) >= _LEAST_POINTS else 0
        if (
            area_mm2 < max(_SIZES_MM[0], reach_mm / _LONGEST_REACH) ** 2
            or abs(Box.around(outline).size) > _SIZES_MM[1]
        ):
            raise BadInput(
                f"an outline needs {_LEAST_POINTS} points or more, counter-clockwise, round a "
                f"piece of {_SIZES_MM[0]:g} to {_SIZES_MM[1]:g} mm that is over half the reach"
            )
    if len(request.ground_colour) not in (0, 3) or 3 * len(request.faces) != len(
        request.face_poses
    ):
        raise BadInput("a colour and each face's pose must have three numbers")
    poses, colour = poses_from(request.face_poses), tuple(request.ground_colour)
    faces = list(map(_face, request.faces, poses))[: len(outlines)]
    return Query(
        ask, area, outlines, request.sought, reach_mm, request.turn, request.ground, colour, faces
    )


def _face(message: Any, pose: Pose) -> Face | None:
    if not (cutout := cutout_from(message)):
        return None
    try:
        Patch.of(cutout)
    except ValueError as error:
        raise BadInput("a face's picture must be a JPEG") from error
    if not (_STEPS_MM[0] < cutout.step < _STEPS_MM[1] and np.isfinite(cutout.first_pixel)):
        raise BadInput("a face's pixels must be from {:g} to {:g} mm".format(*_STEPS_MM))
    return Face(cutout, pose)


def fill_response(response: Any, answer: Answer) -> None:
    found = answer.findings
    response.points, response.counts = flat_curves([each.points for each in found])
    response.moves, response.ground = flat_poses([each.move for each in found]), answer.ground
    response.ground_colour = packed(answer.ground_colour, "d")
    response.supports = packed([each.support for each in found], "d")
    response.plains = packed([each.plain for each in found], "d")
    response.bevels = packed([each.bevel for each in found], "d")
    response.pictures = [cutout_message(each.picture) for each in found]


def answer_from(response: Any) -> Answer:
    points, moves = curves_from(response.points, response.counts), poses_from(response.moves)
    # Another node that offers this service may know nothing of the last two.
    bevels, pictures = chain(response.bevels, repeat(0.0)), map(cutout_from, response.pictures)
    rest = response.supports, response.plains, bevels, chain(pictures, repeat(None))
    findings = list(map(Measurement, points, moves, *rest))
    return Answer(findings, response.ground, tuple(response.ground_colour))
