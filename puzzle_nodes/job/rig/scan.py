"""Photograph a part of the table in overlapping shots."""

import math
from dataclasses import replace

import numpy as np

from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.matching.association.catalogue import Catalogue
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.colours import coloured
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.robot.measuring import Ask, Measurement, Query
from puzzle_nodes.vision import observing
from puzzle_nodes.vision.contours.corners import find_corners

R2 = (0.7548776662, 0.5698402910)
"""These strides cover an area best, but the first is nearly 3/4, so a few X form four clusters."""

METALLIC = ((math.sqrt(5) - 1) / 2, math.sqrt(2) - 1)
"""The golden and the silver ratio. No simple fraction is near either, so they form no clusters."""


def plan_scan(area: Box, field_mm: complex, overlap_mm: float) -> list[complex]:
    """Return where the camera stops, back and forth along its shorter step, starting near home.

    Whatever has its middle in the area, and is no longer than the overlap, is whole in a shot.
    """
    step = field_mm - overlap_mm * (1 + 1j)
    if min(step.real, step.imag) < 0.1 * overlap_mm:
        raise BadInput(
            f"the camera sees {field_mm.real:.0f} x {field_mm.imag:.0f} mm, which is too little "
            f"for pieces of longest_piece_mm = {overlap_mm:g}"
        )
    xs = _stops(area.low.real, area.high.real, step.real)
    ys = _stops(area.low.imag, area.high.imag, step.imag)
    if step.imag < step.real:
        return [complex(x, y) for n, x in enumerate(xs) for y in (ys[::-1] if n % 2 else ys)]
    return [complex(x, y) for row, y in enumerate(ys) for x in (xs[::-1] if row % 2 else xs)]


def stops_over(rig: Rig, area: Box) -> list[complex]:
    return plan_scan(area, rig.field_mm, rig.settings.longest_piece_mm)


def scattered(
    count: int, first: int, half: complex, strides: tuple[float, float] = R2
) -> list[complex]:
    """Return points within this way of the origin, from left to right.

    They are of a Kronecker sequence, so their X and Y share no period.
    """
    x, y = (2 * (np.arange(first, first + count) * share % 1) - 1 for share in strides)
    return list(np.sort_complex(x * half.real + 1j * y * half.imag).tolist())


def raster_scan(rig: Rig, area: Box) -> list[Observation]:
    """Return the pieces in an area, apart from the job's catalogue."""
    catalogue, query = Catalogue(), Query(Ask.WHOLE, area.grown(rig.settings.clearance_mm))
    for sequence, stop in enumerate(stops_over(rig, area)):
        catalogue.add(sequence, stop, list(map(piece_of, rig.look_down(query, rig.aim(stop)))))
    return [piece.seen for piece in catalogue.pieces()]


def things_at(rig: Rig, point: complex) -> list[Measurement]:
    """Return all that the head camera sees from over a point."""
    area = Box(point - rig.field_mm, point + rig.field_mm)
    return rig.look_down(Query(Ask.THINGS, area), rig.aim(point))


def piece_of(finding: Measurement) -> Observation:
    centre = finding.centre
    if not finding.picture:
        return Observation(finding.points - centre, None, "", (0, 0), centre)
    piece = observing.piece_of(finding.points, find_corners(finding.points), "", centre)
    piece = replace(piece, position_mm=centre, cutout=finding.picture)
    return coloured(piece, Patch.of(finding.picture))


def _stops(low: float, high: float, step: float) -> list[float]:
    count = max(1, math.ceil((high - low) / step))
    return list((high - (np.arange(count) + 0.5) * (high - low) / count).tolist())
