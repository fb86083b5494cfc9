"""Share out the table between the puzzle and the loose pieces, in sections if it is too small."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from puzzle_nodes.job.planning.site import bare_centre, largest_bare
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.plan import Room, Section
from puzzle_nodes.model.errors import OutOfReach
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.target import sheet_mm

_WINDOW_MM = 25.0
"""Kept clear around the upward camera."""

_STATION = 0.75
"""The station reaches this share of the longest piece each way."""

_NARROWEST_TRAY = 2.0
"""In longest pieces."""

_SMALLEST_SECTION = 3.0
"""In the widths of the widest piece."""

_SPREAD = 3.0
"""A loose piece takes about this many times its area."""


def room_in_words(room: Room) -> str:
    needs = f"The puzzle needs {_size(room.puzzle_mm)} of bare table."
    if len(room.sections) == 1:
        return f"{needs} It is built {where(room.site)}."
    return f"{needs} It is built in {len(room.sections)} sections, each {where(room.site)}."


def station(settings: JobSettings) -> Box:
    return Box(settings.station_mm, settings.station_mm).grown(_STATION * settings.longest_piece_mm)


def fixtures(rig: Rig) -> list[Box]:
    """Return what no piece may be put on: the target, and the upward camera."""
    known = rig.calibration
    window = [Box(known.up.aim_mm, known.up.aim_mm).grown(_WINDOW_MM)] if known.up else []
    return [sheet_mm(known.target_mm).grown(rig.settings.clearance_mm), *window]


def forecast(settings: JobSettings, reach: Box) -> str:
    """Return what room a puzzle like the one on the box will need, before any piece is seen."""
    area = settings.expected_pieces * settings.expected_pitch_mm**2
    size = complex(1.2, 1 / 1.2) * math.sqrt(area)
    loose = f", and {_size((1 + 1j) * math.sqrt(_SPREAD * area))} more to be spread on"
    return (
        f"{settings.expected_pieces:,} pieces need about {_size(size)} to be built on"
        f"{loose * (settings.supply == 'spread')}. The nozzle reaches {_size(reach.size)}."
    )


def plan_room(
    solved: Mapping[int, Points],
    taken: Sequence[Box],
    reach: Box,
    near: complex,
    settings: JobSettings,
) -> Room:
    """Return where to build, as near to a point as can be. Raises `OutOfReach` if nowhere.

    `solved` are the outlines in the layout's frame.
    """
    clearance, turns = settings.clearance_mm, (Pose(), Pose(angle=math.pi / 2))
    boxes = [np.array([_ends(turn.apply(o), clearance) for o in solved.values()]) for turn in turns]
    size, numbers = Box.around(boxes[0]).size, np.array(list(solved))
    if settings.supply != "batches":
        rooms = []
        for turn, ends in zip(turns, boxes, strict=True):
            whole = Box.around(ends)
            if (centre := bare_centre(whole.size, taken, reach, near)) is not None:
                section = Section(list(solved), Pose(centre - whole.centre) @ turn)
                rooms.append(
                    Room(size, Box(centre - whole.size / 2, centre + whole.size / 2), [section])
                )
        if rooms:
            return min(rooms, key=lambda room: abs(room.site.centre - near))

    bare, rooms = largest_bare(taken, reach), []
    narrowest = (_NARROWEST_TRAY * settings.longest_piece_mm + clearance) * (
        settings.supply == "batches"
    )
    for (turn, ends), beside in product(zip(turns, boxes, strict=True), (1, 1j)):
        if not (tiles := _tiles(ends, bare.size - narrowest * beside)):
            continue
        parts = [Box.around(ends[tile]) for tile in tiles]
        extent = Box.around(np.array([0, *(part.size for part in parts)])).size
        site = Box(bare.high - extent, bare.high)
        sections = [
            Section(numbers[tile].tolist(), Pose(site.centre - part.centre) @ turn)
            for tile, part in zip(tiles, parts, strict=True)
        ]
        used = (extent.real if beside == 1 else extent.imag) + clearance
        tray = Box(bare.low, bare.high - used * beside) if narrowest else None
        rooms.append(Room(size, site, sections, tray))
    if not rooms:
        raise OutOfReach(
            f"the puzzle needs {_size(size)} of bare table, and {_size(bare.size)} is too little "
            "even for a section; clear more, or supply the pieces in another way"
        )
    return min(rooms, key=lambda room: (len(room.sections), -_area(room.tray)))


def where(area: Box) -> str:
    low, high = area.low, area.high
    return f"from X{low.real:.0f} Y{low.imag:.0f} to X{high.real:.0f} Y{high.imag:.0f}"


def _tiles(ends: Points, most: complex) -> list[Ints]:
    """Return which pieces make each section, row by row, given the two corners of each piece."""
    across, down = _strips(ends.real, most.real), _strips(-ends.imag[:, ::-1], most.imag)
    if across is None or down is None:
        return []
    tiles = down * len(ends) + across
    return [np.flatnonzero(tiles == tile) for tile in np.unique(tiles)]


def _strips(ends: Floats, most: float) -> Ints | None:
    """Return each piece's strip, of the fewest that are no wider than this."""
    middles, widest = ends.mean(axis=1), float(np.ptp(ends, axis=1).max())
    order, length = np.sort(middles), float(np.ptp(ends))
    if most < min(length, _SMALLEST_SECTION * widest):
        return None
    gaps, between = np.diff(order), (order[1:] + order[:-1]) / 2
    for count in range(math.ceil(length / most), len(ends)):
        # A cut keeps to the widest gap nearby, which runs between two rows of a grid.
        even = np.linspace(ends.min(), ends.max(), count + 1)[1:-1, None]
        cuts = between[(gaps - np.abs(between - even) / 2).argmax(axis=1)]
        strips = np.searchsorted(cuts, middles)
        if all(np.ptp(ends[strips == strip]) <= most for strip in np.unique(strips)):
            return strips
    return None


def _ends(outline: Points, clearance_mm: float) -> tuple[complex, complex]:
    box = Box.around(outline).grown(clearance_mm)
    return box.low, box.high


def _area(box: Box | None) -> float:
    return box.size.real * box.size.imag if box else 0.0


def _size(size: complex) -> str:
    return f"{size.real:,.0f} x {size.imag:,.0f} mm"
