"""Gather what one picture shows of its own slant: markers, a sheet, the pieces and their rows."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, edges_of, length_of, resample_closed
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS, of_a_grid
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.observing import size_of
from puzzle_nodes.vision.rectification.distortion import distortion_of
from puzzle_nodes.vision.rectification.lines import Lines, grid_lines
from puzzle_nodes.vision.rectification.perspective import (
    Rectification,
    corners_of_quadrilateral,
    find_rectification,
    sides_of_sheet,
)
from puzzle_nodes.vision.rectification.sheet import find_sheet
from puzzle_nodes.vision.segmentation.region import Region

Cornered = tuple[Points, Points | None]
"""A piece's outline, and its corners if it has four."""

_CORNERED = 0.9
"""Pieces of very different sizes are of one grid only if this share of them has corners."""

_RIM_STEP = OUTLINE_POINTS // 24
"""Two dozen points of a piece's outline tell whether it lies on a sheet."""

_LEAST_DISTORTION = 0.04
"""The pieces of one die differ by less than this from one end of a sheet to the other."""

_STEEP = 0.3
"""Where equal lengths differ by this share, corners are mistaken, and so are sought again."""

_CUT_STEP = 0.02
"""In piece sizes. A group's edge is sampled about as densely as its seams."""

_RIM = 16
"""In piece sizes. A shorter edge may follow four lines by chance."""

_FORESHORTENED = 2.0
"""No slant makes one side of a rim this many times as long as the opposite one."""

_CROOKED = 3.0
"""Lines show a slant if one is off square by so many standard deviations."""


def find_slant(
    image: Image,
    pieces: Sequence[Cornered],
    groups: Sequence[Region],
    markers: Points,
    plain: bool,
) -> Rectification | None:
    """Return what undoes a picture's slant, if it shows one."""
    outlines, corners = [outline for outline, _ in pieces], corners_in(pieces)
    # A slant makes a grid's pieces unequal too, so it is their corners that tell.
    alike = len(corners) > _CORNERED * len(pieces) or are_alike(pieces)
    every = [*outlines, *(group.rings[0] for group in groups)]
    lines = list(filter(None, map(_lines_of, groups)))
    shown = len(markers) > 2 or any(np.abs(each.askew()).max() > _CROOKED for each in lines)
    if not plain and len(markers) < 3 and every:
        # By its middle alone, one plain piece would pass for the sheet on which it lies.
        sheet = find_sheet(image, np.concatenate([each[::_RIM_STEP] for each in every]))
        if sheet is not None:
            lines, shown = [*lines, sides_of_sheet(sheet)], True
    distortion = distortion_of(corners)
    if distortion > _STEEP and (rough := find_rectification(image.shape, markers, lines, corners)):
        laid = [resample_closed(rough.apply(outline), len(outline)) for outline in outlines]
        again = [(outline, find_corners(outline)) for outline in laid]
        if are_alike(again):
            corners, alike = rough.undo(corners_in(again)), True
    if not (shown or (alike and distortion > _LEAST_DISTORTION)):
        return None
    if not alike or not len(corners):
        corners, alike = np.array([Box.around(each).corners() for each in every]), False
    return find_rectification(image.shape, markers, lines, corners, alike)


def _lines_of(group: Region) -> Lines | None:
    """Return its rim if that is whole, or else the rows and columns that its seams show."""
    step = _CUT_STEP * group.size
    edges = [resample_closed(ring, 3 + int(length_of(ring) / step)) for ring in group.rings]
    if len(edges[0]) * _CUT_STEP > _RIM and (rim := corners_of_quadrilateral(edges[0])) is not None:
        sides = np.abs(edges_of(rim))
        if (sides < _FORESHORTENED * np.roll(sides, 2)).all():
            return sides_of_sheet(rim)
    return grid_lines(group.seams, np.concatenate(edges), group.size)


def corners_in(pieces: Sequence[Cornered]) -> Points:
    return np.array([corners for _, corners in pieces if corners is not None]).reshape(-1, 4)


def are_alike(pieces: Sequence[Cornered]) -> bool:
    cornered = [corners is not None for _, corners in pieces]
    return of_a_grid(cornered, [size_of(outline) for outline, _ in pieces])
