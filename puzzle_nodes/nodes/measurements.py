"""Queries about a shot, and their answers, as requests and responses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from puzzle_robot.srv import Measure

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.geometry import Points, from_xy, signed_area, to_xy
from puzzle_nodes.model.measuring import Answer, Ask, Finding, Query
from puzzle_nodes.model.pose import Box, Pose
from puzzle_nodes.nodes.conversion import MM, packed, point_from, point_message

_LEAST_POINTS = 48
_SIZES_MM = (2.0, 500.0)
_LONGEST_REACH = 2.0
"""In the sizes of the outline that is sought."""


def query_request(query: Query, scan: int, sequence: int) -> Any:
    outlines, counts = _joined(query.outlines)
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
    )


def query_from(request: Any) -> Query:
    """Raises `BadInput` if the request asks for what cannot be measured."""
    area, reach_mm = Box(point_from(request.low), point_from(request.high)), request.reach * MM
    numbers = [area.low, area.high, reach_mm, request.turn, request.ground, *request.outlines]
    if request.ask not in set(Ask) or not np.isfinite(numbers).all():
        raise BadInput("ask must be one of the constants, and every number finite")
    if min(area.size.real, area.size.imag, reach_mm, request.turn) < 0:
        raise BadInput("high must not be below low, nor reach or turn negative")
    if 2 * sum(request.counts) != len(request.outlines):
        raise BadInput("the counts must add up to the points of the outlines")
    ask, outlines = Ask(request.ask), _split(request.outlines, request.counts)
    if (ask == Ask.SEARCH and not outlines) or (ask == Ask.DOTS and not reach_mm):
        raise BadInput("a search needs an outline, and dots need a radius")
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
    return Query(ask, area, outlines, request.sought, reach_mm, request.turn, request.ground)


def fill_response(response: Any, answer: Answer) -> None:
    found = answer.findings
    response.points, response.counts = _joined([each.points for each in found])
    moves = [(f.move.position.real / MM, f.move.position.imag / MM, f.move.angle) for f in found]
    response.moves, response.ground = packed(moves, "d"), answer.ground
    response.supports = packed([each.support for each in found], "d")
    response.plains = packed([each.plain for each in found], "d")


def answer_from(response: Any) -> Answer:
    moves = (
        Pose(complex(x, y) * MM, a) for x, y, a in np.reshape(response.moves, (-1, 3)).tolist()
    )
    points = _split(response.points, response.counts)
    return Answer(
        list(map(Finding, points, moves, response.supports, response.plains)), response.ground
    )


def _joined(curves: Sequence[Points]) -> tuple[Any, Any]:
    points = np.concatenate([np.zeros(0, complex), *curves])
    return packed(to_xy(points) / MM, "d"), packed(list(map(len, curves)), "I")


def _split(flat: Any, counts: Any) -> list[Points]:
    points = from_xy(np.asarray(flat, float).reshape(-1, 2)) * MM
    return np.split(points, np.cumsum(counts, dtype=int))[:-1]
