"""See whether pieces have dropped in, and where they and their neighbours now lie."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import compress

import numpy as np

from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.rig.heights import PLAIN, looks_at, stereo_triangulate, triangulate
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import plan_scan
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.camera import Extrinsics
from puzzle_nodes.model.robot.measuring import Measurement

_EDGES_SEEN = 0.2
"""With less support than this, the seams are closed and tell nothing."""

_LEAST_PARALLAX_MM = 0.15
"""One look can tell a raised piece only if that would seem to be displaced by this much."""

_ASIDE = 0.15
"""A piece is looked at from this far to one side, as a share of the camera's height."""

_WORTH_MM, _RIM_MM = 300.0, 4.0
"""How far the head may go for a look to show one piece more, and the margin kept in that look."""

_DROPPED_IN_MM = 0.35
_ASTRAY_MM = 1.2
"""A piece that lies flat, but farther than this from where it was let go, is not in its place."""

_REACH_MM, _TURN = 3.0, 0.14

_MOST_OVERLAP = 0.8
"""Of the patches that are checked. A piece that is longer is judged by most of its outline."""


class Lie(Enum):
    SEATED = auto()
    CROOKED = auto()
    """Seated, but so far from the plan that it would jam later pieces."""
    RAISED = auto()
    ASTRAY = auto()
    MISSING = auto()


def check(
    rig: Rig, table: TableMap, laid: Mapping[int, Sequence[int]], exact: bool
) -> dict[int, Lie]:
    """Look at pieces that were just let go and at their neighbours, and correct the map.

    If the map was `exact` about where, one look will mostly do, and it serves all that it shows.
    """
    lies: dict[int, Lie] = {}
    while waiting := [number for number in laid if number not in lies]:
        aim, shown = _best_aim(rig, table, waiting)
        view = rig.aim(aim)
        middle = rig.head_mm + rig.aim_mm
        frame = Box(middle - rig.field_mm / 2, middle + rig.field_mm / 2).grown(-_RIM_MM)
        beside = {m for n in shown for m in laid[n] if frame.contains(table.poses[m].position)}
        numbers = [*shown, *sorted(beside)]
        seen = dict(zip(numbers, rig.look_down(table.tracking(numbers), view), strict=True))
        for number in shown:
            if exact and _clearly_flat(seen[number], table.poses[number].position, view, rig):
                table.put(number, seen[number].move @ table.poses[number])
                lies[number] = Lie.SEATED
            else:
                lies[number] = examine(rig, table, number)
            if lies[number] != Lie.SEATED:
                beside -= set(laid[number])
        for other in beside:
            if seen[other].support >= _EDGES_SEEN:
                table.put(other, seen[other].move @ table.poses[other])
    return lies


def _best_aim(rig: Rig, table: TableMap, numbers: Sequence[int]) -> tuple[complex, list[int]]:
    """Return the nearest point from which the most of these pieces show with enough parallax."""
    places = np.array([table.poses[number].position for number in numbers])
    margin = max(table.pieces[number].radius for number in numbers) + _RIM_MM
    half = rig.field_mm / 2 - margin * (1 + 1j)
    half, here = complex(max(half.real, 0), max(half.imag, 0)), rig.head_mm + rig.aim_mm
    ways = np.linspace(-1, 1, 13) * half.real + 1j * np.linspace(-1, 1, 5)[:, None] * half.imag
    tried = [here, *(places[:, None] - 0.99 * ways.ravel()).ravel().tolist()]
    aims = np.array([rig.reach.nearest(aim - rig.aim_mm) + rig.aim_mm for aim in tried])
    offsets = places - aims[:, None]
    nadir = rig.calibration.head.view.table_from_camera.position - rig.aim_mm
    shown = (np.abs(offsets.real) <= half.real) & (np.abs(offsets.imag) <= half.imag)
    shown &= np.abs(offsets - nadir) > _ASIDE * rig.calibration.head.view.height_mm
    best = (shown.sum(axis=1) - np.abs(aims - here) / _WORTH_MM).argmax()
    if not shown[best].any():
        best = np.where(shown.any(axis=1), np.abs(aims - here), np.inf).argmin()
    chosen = list(compress(numbers, shown[best]))
    return (complex(aims[best]), chosen) if chosen else (complex(places[0]), list(numbers[:1]))


def examine(rig: Rig, table: TableMap, number: int) -> Lie:
    """Look at a piece from both sides, and correct the map."""
    pose = table.poses[number]
    seen = stereo_triangulate(rig, table.outline(number), _REACH_MM, _TURN, face=table.face(number))
    if seen.plain < PLAIN:
        return Lie.MISSING
    if seen.support < _EDGES_SEEN:
        return Lie.SEATED  # a piece that stuck up would show its walls
    table.put(number, seen.move @ pose)
    if seen.raised(rig):
        return Lie.RAISED
    return (
        Lie.ASTRAY
        if abs(seen.move.apply(pose.position) - pose.position) > _ASTRAY_MM
        else Lie.SEATED
    )


def suspects(rig: Rig, table: TableMap, laid: Sequence[int]) -> Iterator[dict[int, float]]:
    """Look at all these pieces from both sides.

    Yield, patch by patch, those that may not be in, and how high each seems to lie.
    """
    centres, field = (
        np.array([table.poses[n].position for n in laid]),
        rig.field_mm,
    )
    shared = complex(field.real / 2, field.imag)
    span = 2 * max(table.pieces[number].radius for number in laid)
    span = min(span, _MOST_OVERLAP * min(shared.real, shared.imag))
    stops = np.array(plan_scan(Box.around(centres), shared, span))
    patches = np.abs(centres[:, None] - stops).argmin(axis=1)
    for patch in np.unique(patches):
        numbers = [laid[n] for n in np.flatnonzero(patches == patch) if laid[n] in table.poses]
        query = table.tracking(numbers)
        (left, one), (right, other) = looks_at(rig, complex(stops[patch]), query)
        sightings = (
            triangulate(table.poses[number].position, (left, a), (right, b))
            for number, a, b in zip(numbers, one, other, strict=True)
        )
        yield {
            number: seen.rise_mm
            for number, seen in zip(numbers, sightings, strict=True)
            if seen.plain < PLAIN or seen.support < _EDGES_SEEN or seen.raised(rig)
        }


def _clearly_flat(seen: Measurement, centre: complex, view: Extrinsics, rig: Rig) -> bool:
    """A piece that lay on top would have stayed put, and would seem displaced from the axis."""
    parallax = (
        (centre - view.table_from_camera.position) * rig.calibration.thickness_mm / view.height_mm
    )
    shift = seen.move.apply(centre) - centre
    return (
        seen.support >= _EDGES_SEEN
        and seen.plain >= PLAIN
        and abs(parallax) >= _LEAST_PARALLAX_MM
        and abs(shift) < _DROPPED_IN_MM
        and (shift / parallax).real < 0.45
    )
