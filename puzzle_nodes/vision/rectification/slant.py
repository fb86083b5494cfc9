"""Gather what one picture shows of its own slant: markers, a sheet, a rim and the pieces."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points, resample_closed, signed_area
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import OUTLINE_POINTS, of_a_grid
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.observing import size_of
from puzzle_nodes.vision.rectification.distortion import distortion_of
from puzzle_nodes.vision.rectification.perspective import (
    Rectification,
    corners_of_quadrilateral,
    find_rectification,
)
from puzzle_nodes.vision.rectification.sheet import find_sheet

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

_ONE_PIECE = 0.22
"""A member's size is within this of the usual, as a logarithm. That of two is 0.35 more."""

_MOST_MEMBERS = 300


def members_with_corners(members: Sequence[Points]) -> list[Cornered]:
    """Return a sample of the pieces whose seams show, less those that a faint seam has merged."""
    sizes = np.sqrt(np.abs(list(map(signed_area, members))))
    usual = np.median(sizes) if members else 1
    single = list(compress(members, np.abs(np.log(sizes / usual + 1e-9)) < _ONE_PIECE))
    some = single[:: 1 + len(single) // _MOST_MEMBERS]
    outlines = (resample_closed(each, OUTLINE_POINTS // 2) for each in some)
    return [(outline, find_corners(outline)) for outline in outlines]


def find_slant(
    image: Image, pieces: Sequence[Cornered], groups: Sequence[Points], markers: Points, plain: bool
) -> Rectification | None:
    """Return what undoes a picture's slant, if it shows one. `pieces` may be loose or joined."""
    outlines, corners = [outline for outline, _ in pieces], corners_in(pieces)
    # A slant makes a grid's pieces unequal too, so it is their corners that tell.
    alike = len(corners) > _CORNERED * len(pieces) or are_alike(pieces)
    sheet = None
    if not plain and len(markers) < 3 and (every := [*outlines, *groups]):
        rims = (rim for rim in map(corners_of_quadrilateral, groups) if rim is not None)
        if (sheet := next(rims, None)) is None:
            # By its middle alone, one plain piece would pass for the sheet on which it lies.
            sheet = find_sheet(image, np.concatenate([each[::_RIM_STEP] for each in every]))
    distortion = distortion_of(corners)
    if sheet is None and len(markers) < 3 and distortion < _LEAST_DISTORTION:
        return None
    if distortion > _STEEP and (rough := find_rectification(image.shape, markers, sheet, corners)):
        laid = [resample_closed(rough.apply(outline), len(outline)) for outline in outlines]
        again = [(outline, find_corners(outline)) for outline in laid]
        if are_alike(again):
            corners, alike = rough.undo(corners_in(again)), True
    if not alike or not len(corners):
        if sheet is None and len(markers) < 3:
            return None
        boxes = [Box.around(each).corners() for each in outlines or groups]
        corners, alike = np.array(boxes), False
    return find_rectification(image.shape, markers, sheet, corners, alike)


def corners_in(pieces: Sequence[Cornered]) -> Points:
    return np.array([corners for _, corners in pieces if corners is not None]).reshape(-1, 4)


def are_alike(pieces: Sequence[Cornered]) -> bool:
    cornered = [corners is not None for _, corners in pieces]
    return of_a_grid(cornered, [size_of(outline) for outline, _ in pieces])
