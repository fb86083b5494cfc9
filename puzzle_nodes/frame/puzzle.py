"""A frame and its pieces, and the checks that they must pass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import shapely

from puzzle_nodes.frame.polygons import area_error, tidied
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Floats, Points, signed_area
from puzzle_nodes.model.plane.shapes import shape_of

MOST_PIECES = 200
MOST_VERTICES, MOST_IN_ALL = 100, 1_500

EXACT = 1e-8
"""The least tolerance, as a share of the frame's size. It covers the arithmetic's own error."""

_LARGEST, _SMALLEST = 1e12, 1e-9

_ROUNDINGS = 6
"""The errors of rounded coordinates add up to this many units of their last digit at most."""

_COARSEST, _LOOSEST = 0.015, 0.04
"""In sizes of the smallest piece. A last digit that is coarser was meant as it stands."""


@dataclass(frozen=True, eq=False)
class FramePuzzle:
    """Polygons are arrays of x + iy, wound either way. Raises `BadInput` if they make no puzzle."""

    frame: Points
    pieces: Sequence[Points]
    flip: bool = True
    """Whether pieces may be turned over."""
    tolerance: float = 0.0
    """How far apart two points may be that should meet."""

    def __post_init__(self) -> None:
        if not 0 < len(self.pieces) <= MOST_PIECES:
            raise BadInput(f"there must be 1 to {MOST_PIECES} pieces, not {len(self.pieces):,}")
        if (count := sum(map(len, self.pieces))) > MOST_IN_ALL:
            raise BadInput(f"the pieces have {count:,} vertices, and the limit is {MOST_IN_ALL:,}")
        if not 0 <= self.tolerance < math.inf:
            raise BadInput(f"the tolerance must be a length from 0 up, not {self.tolerance:g}")
        check_polygon(self.frame, "the frame")
        for number, piece in enumerate(self.pieces):
            check_polygon(piece, f"piece {number}")
        rings = [self.ring(polygon) for polygon in (self.frame, *self.pieces)]
        for number, ring in enumerate(rings):
            if not len(ring):
                name = f"piece {number - 1}" if number else "the frame"
                raise BadInput(f"{name} is thinner than the tolerance of {self.slack:.3g}")
        room, total = area_of(self.frame), sum(map(area_of, self.pieces))
        if abs(total - room) > math.hypot(*(area_error(ring, self.slack) for ring in rings)):
            raise BadInput(
                f"the areas do not add up: the pieces have {total:.9g} and the frame {room:.9g}, "
                f"which is {abs(total / room - 1):.2%} too {'much' if total > room else 'little'}"
                + "; if the coordinates are rough, give a tolerance"
                * (abs(total / room - 1) < 0.01)
            )

    @cached_property
    def slack(self) -> float:
        """The tolerance that is used, which is never quite zero."""
        return max(self.tolerance, EXACT * math.sqrt(area_of(self.frame)))

    def ring(self, polygon: Points) -> Points:
        """Return the true corners of a polygon, counter-clockwise."""
        ring = np.array(tidied(polygon.tolist(), self.slack / 2), complex)
        return ring if not len(ring) or signed_area(ring - ring[0]) > 0 else ring[::-1]


def area_of(polygon: Points) -> float:
    return abs(signed_area(polygon - polygon[0]))


def rounding_error(frame: Points, pieces: Sequence[Points]) -> float:
    """Return the tolerance that these coordinates need, if they look rounded."""
    values = np.concatenate([frame, *pieces]).view(float)
    if not pieces or min(map(len, (frame, *pieces))) < 3 or not (abs(values) < _LARGEST).all():
        return 0.0
    areas = list(map(area_of, pieces))
    if (values == values.round()).all() or math.isclose(sum(areas), area_of(frame), rel_tol=1e-13):
        return 0.0
    digit, size = _last_digit(values), math.sqrt(min(areas))
    sound = EXACT * size < _ROUNDINGS * digit and digit < _COARSEST * size
    return min(_ROUNDINGS * digit, _LOOSEST * size) * sound


def _last_digit(values: Floats) -> float:
    """They may have been cut to some decimals, to some digits, or to single precision."""
    written = [Decimal(repr(value)).normalize().as_tuple() for value in values.tolist()]
    digit = 10.0 ** int(max((len(each.digits), each.exponent) for each in written)[1])
    single = values.astype(np.float32)
    return max(digit, float(np.spacing(np.abs(single).max())) * bool((single == values).all()))


def check_polygon(polygon: Points, name: str) -> None:
    if len(polygon) > MOST_VERTICES:
        raise BadInput(f"{name} has {len(polygon):,} vertices, and the limit is {MOST_VERTICES}")
    if not (np.abs(polygon) < _LARGEST).all():
        raise BadInput(f"{name} has a coordinate that is no number, or is beyond {_LARGEST:g}")
    if len(set(polygon.tolist())) < 3:
        raise BadInput(f"{name} has fewer than three different vertices")
    shape = shape_of(polygon)
    if math.sqrt(shape.convex_hull.area) < _SMALLEST:
        raise BadInput(f"{name} encloses no area")
    if not shape.is_valid:
        where = shapely.is_valid_reason(shape).partition("[")[2].rstrip("]").replace(" ", ", ")
        raise BadInput(f"{name} crosses or touches itself at ({where}); list its vertices in order")
