"""What can be asked of a shot that is not part of a scan, and what vision answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from puzzle_nodes.model.plane.geometry import Points, centroid
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.observation import Cutout


class Ask(IntEnum):
    DOTS = 0
    """The centres of the dots within the area that have a radius of about `reach_mm`."""
    WHOLE = 1
    """The outlines of whatever lies whole and apart within the area."""
    TRACK = 2
    """Where each outline really is. The first `sought` may be off by `reach_mm` and `turn`."""
    SEARCH = 3
    """Where in the area the first outline lies, at any angle, on or among the others."""
    THINGS = 4
    """As `WHOLE`, but with whatever the frame cuts, which has no support, and with the bevels."""
    GRIPS = 5
    """Points within the first outline at which a cup of radius `reach_mm` may lift, best first."""


@dataclass(frozen=True)
class Face:
    """A printed piece's picture, and where it is expected."""

    cutout: Cutout
    table_from_piece: Pose

    def moved(self, move: Pose) -> "Face":
        return Face(self.cutout, move @ self.table_from_piece)


@dataclass(frozen=True, eq=False)
class Query:
    """Lengths are in millimetres on the table."""

    ask: Ask
    area: Box = field(default_factory=lambda: Box(0j, 0j))
    outlines: Sequence[Points] = ()
    sought: int = 0
    reach_mm: float = 0.0
    turn: float = 0.0
    ground: float = -1.0
    """The grey of the bare table. If it is negative, most of the picture must be bare."""
    ground_colour: tuple[float, ...] = ()
    """Its blue, green and red, in a colour picture. Without them, only grey is looked at."""
    faces: Sequence[Face | None] = ()
    """Those of the first outlines, if the pieces are printed."""


@dataclass(frozen=True, eq=False)
class Measurement:
    points: Points
    """A dot's centre, or an outline that was not given."""
    move: Pose = field(default_factory=Pose)
    """What takes a given outline to where it is seen."""
    support: float = 1.0
    """The share of the outline along which its edge is seen."""
    plain: float = 1.0
    """The share of the inside that shows a face, or its known print, and no edge or table."""
    bevel: float = 0.0
    """The share of the light that is lost just inside its edge, as it is round a face."""
    picture: Cutout | None = None
    """Of an outline that was not given, about its centroid, if it may be printed."""

    @cached_property
    def centre(self) -> complex:
        """Of such an outline."""
        return centroid(self.points)


@dataclass(frozen=True, eq=False)
class Answer:
    findings: list[Measurement]
    ground: float
    """The picture's median grey."""
    ground_colour: tuple[float, ...] = ()
    """Its median colour, if it has any."""
