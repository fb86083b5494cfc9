"""The outlines of a joined group, and how it differs from a heap, a mat or one large piece."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from puzzle_nodes.model.plane.geometry import (
    Floats,
    Points,
    edges_of,
    length_of,
    shifted,
    signed_area,
    smooth_closed,
)
from puzzle_nodes.model.plane.tabs import PITCH_IN_RADII, tab_radii, usual_tabs
from puzzle_nodes.model.puzzle.observation import GROUP_SPACING, of_a_grid
from puzzle_nodes.vision.contours.corners import find_corners
from puzzle_nodes.vision.contours.tracer import spaced
from puzzle_nodes.vision.rectification.perspective import corners_of_quadrilateral

PAIR, LARGEST_PIECE = 1.6, 8.0
"""In usual pieces' areas. With no seam to show it, a thing is several from the first among the
pieces of a grid, and from the second among any."""

FEWEST_PIECES = 4
"""With no loose pieces beside it, a thing of less area is taken for one large piece."""

FEWEST_TABS = 3

_PIECE_PERIMETER, _MOST_EXPOSED, _ENDS = 6.0, 0.6, 0.6
"""A piece's edge is this many sizes long. A row hides over a third of that, but for its ends."""

_CUSP_ARM, _CUSP, _MOST_CUSPS = 0.1, 2.0, 0.2
"""Pieces that merely touch leave a cusp on either side: a turn of this many radians within this
many sizes. A heap has more than so many to a piece size of its edge."""

_STRAIGHT, _LEAST_TABS = 0.97, 0.25
"""A stretch of one piece size is straight if its chord is this long. The rest of a cut has at
least so many tabs to a piece size, and a stain or a shadow has fewer."""

_FEWEST_ON_A_MAT = 6
"""Fewer holes of another cut may pass for a grid's pieces by chance."""

_SQUARELY = (0.6, 0.95)
"""The least cosine of four times the angle between holes and rim: if light, and if dark."""


@dataclass(frozen=True, eq=False)
class Part:
    """In pixels, as column - i * row. Every curve runs counter-clockwise."""

    outline: Points
    holes: tuple[Points, ...]
    pitch: float

    @property
    def walls(self) -> list[Points]:
        """Its outline and its holes, each with the part on its left."""
        return [self.outline, *(hole[::-1] for hole in self.holes)]

    @staticmethod
    def of_walls(walls: list[Points], pitch: float) -> "Part":
        """Return the part with these walls, evenly sampled."""
        outline, *holes = (spaced(wall, pitch) for wall in walls)
        return Part(outline, tuple(hole[::-1] for hole in holes), pitch)

    @cached_property
    def pieces(self) -> float:
        """About how many it has."""
        return sum(map(signed_area, self.walls)) / self.pitch**2

    @cached_property
    def _tabs(self) -> list[Floats]:
        return [_tabs_of(wall, self.pitch) for wall in self.walls]

    def tab_pitch(self) -> float:
        """Return the pitch that the tabs of all its walls give."""
        return PITCH_IN_RADII * float(usual_tabs(self._tabs).mean())

    def has_tabs(self) -> bool:
        """Return whether it has as many as a cut of its length would, unlike a stain."""
        tabs = sum(map(len, self._tabs))
        return tabs >= FEWEST_TABS and tabs > _LEAST_TABS * sum(map(_winding_length, self.walls))

    def interlocks(self) -> bool:
        """Return whether its edge is that of joined pieces, and not of a heap or a stain."""
        length = sum(map(length_of, self.walls)) / self.pitch
        return (
            self.has_tabs()
            and length < _PIECE_PERIMETER * (_MOST_EXPOSED * self.pieces + _ENDS)
            and sum(map(_cusps, self.walls)) < _MOST_CUSPS * length
        )

    def may_be_a_mat(self, dark: bool) -> bool:
        """Return whether its holes may be loose pieces, on a mat of another colour than the table.

        The holes of a grid lie square to its rim. Without corners only habit tells: a mat is
        `dark`, and a mask or the back of a puzzle is light.
        """
        if len(self._tabs[0]) > _LEAST_TABS * _winding_length(self.outline) + 1:
            return False
        if any(signed_area(hole) > FEWEST_PIECES * self.pitch**2 for hole in self.holes):
            return False
        rim = corners_of_quadrilateral(self.outline)
        corners = [find_corners(hole) for hole in self.holes]
        sizes = [math.sqrt(signed_area(hole)) for hole in self.holes]
        if rim is None or not of_a_grid([each is not None for each in corners], sizes):
            return dark
        if not dark and len(corners) < _FEWEST_ON_A_MAT:
            return False
        found = [each for each in corners if each is not None]
        turns = np.exp(4j * np.angle(edges_of(np.array(found)) / (rim[1] - rim[0]))).sum(axis=1)
        return bool(np.median(np.cos(np.angle(turns))) < _SQUARELY[dark])


def _tabs_of(wall: Points, pitch: float) -> Floats:
    radius = pitch / PITCH_IN_RADII
    return tab_radii(wall, radius / 2, radius * 2)


def _winding_length(wall: Points) -> float:
    """Return how much of an evenly sampled wall is not straight, in piece sizes."""
    span = min(round(1 / GROUP_SPACING), len(wall) // 2)
    chords = np.abs(shifted(wall, span) - wall) / (span * length_of(wall) / len(wall))
    return GROUP_SPACING * int((chords < _STRAIGHT).sum())


def _cusps(wall: Points) -> int:
    arm, soft = math.ceil(_CUSP_ARM / GROUP_SPACING), smooth_closed(wall, 0.5)
    turn = np.angle((shifted(soft, arm) - soft) * (soft - shifted(soft, -arm)).conj())
    sharp = (turn < -_CUSP) | (turn > (math.pi + _CUSP) / 2)
    return int((sharp & ~shifted(sharp, 1)).sum())
