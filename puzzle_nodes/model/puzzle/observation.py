"""One sighting of a piece: its outline, its print, and where it was seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Image, Points, resample_open, signed_area

OUTLINE_POINTS = 384
"""Keeps the chords within about 0.01 mm of the curve on a 19 mm piece."""

SIDE_POINTS = 64

GROUP_SPACING = 0.02
"""Between the points of a joined group's outlines, in piece sizes."""

SMALLEST_PIECE_PX = 16
"""The limit of resolution: across fewer pixels than this, a tab cannot be made out."""

DUST = 0.45
"""A speck is smaller than this share of a typical piece's size."""

SMALLEST_SHARE = 0.25
"""Pieces that are no grid differ widely, but none is smaller than this share of a typical one."""

_MOSTLY_CORNERED, _ONE_SIZE = 0.75, 1.2
"""Many pieces of any cut have four points that pass for corners. In a grid more than this share
have, and the quartiles of their sizes are within this ratio."""

_CORNER_WEAR = 0.04
"""How far from a corner, in piece sizes, the outline is rounded by wear and blur."""


@dataclass(frozen=True)
class Cutout:
    """A small picture of a piece. Its rows run along the piece's x axis."""

    jpeg: bytes
    first_pixel: complex
    """The centre of its top left pixel, in the piece's frame."""
    step: float
    """The size of its pixels."""


@dataclass(frozen=True, eq=False)
class Photo:
    """A small copy of an image, which its pieces share."""

    jpeg: bytes
    width: int
    height: int


@dataclass(frozen=True)
class Spot:
    """Where a person finds a piece. Lengths are in the photo's pixels: x right, y down."""

    photo: Photo
    image: str
    """The photo's name, if it is not the piece's own image."""
    centre: tuple[float, float]
    radius: float
    angle: float = 0.0
    """How far the piece's frame lies turned there, counter-clockwise."""
    back: bool = False
    """Whether the photo shows the back of a piece whose frame is as seen from the front."""


@dataclass(frozen=True, eq=False)
class Observation:
    """One piece in one image.

    Its frame has the origin at the centroid, and the axes as it was seen, with y up.
    The unit is the pixel for pieces from files, and the millimetre for pieces on a table.
    """

    outline: Points
    sides: Points | None
    """(corners, SIDE_POINTS), counter-clockwise from corner to corner. None without corners."""
    image: str
    centre_px: tuple[float, float]
    """The centroid in that image as a viewer shows it: x right, y down."""
    position_mm: complex | None = None
    """The centroid on the table, if a robot saw it. The piece's axes are then the table's."""
    cutout: Cutout | None = None
    digest: str = ""
    """Stands for its file's content and the release that traced it. Empty if tracing that file
    again would tell more than its pieces do."""
    colours: Image | None = None
    """The print just inside each side, as `colours.side_colours` gives it. None if not seen."""
    spot: Spot | None = None
    scale: float = 1.0
    """By how much it was resized, to suit the pieces of other images."""
    pitch: float | None = None
    """If this is a built part, which is many pieces already joined: roughly the size of one of
    them. Its outline then has as many points as its length needs."""
    holes: tuple[Points, ...] = ()
    """The outlines of a built part's holes. They too run counter-clockwise."""
    sigmas: Floats | None = None
    """How unsure each point of the outline is: its standard deviation across the outline, in
    shares of the piece's size. None if a threshold traced it, which leaves no such doubt."""
    table: str = ""
    """Names the registered views that its image is one of. They are at one scale."""

    @property
    def plane(self) -> str:
        """Names all that was seen at one scale with it."""
        return self.table or self.image

    @property
    def is_group(self) -> bool:
        """Whether this is a built part."""
        return self.pitch is not None

    @property
    def on_table(self) -> complex:
        """`position_mm`, for code that deals only in pieces that a robot saw."""
        if self.position_mm is None:
            raise ValueError(f"a piece from {self.image} has no position on the table")
        return self.position_mm

    @property
    def seen_at(self) -> complex:
        """`centre_px` as column - i * row."""
        return complex(*self.centre_px).conjugate()

    @cached_property
    def size(self) -> float:
        """The side of a square of the same area, which is about the puzzle's pitch."""
        return math.sqrt(abs(signed_area(self.outline)))

    @cached_property
    def radius(self) -> float:
        """How far it reaches from its centroid."""
        return float(np.abs(self.outline).max())

    def resized(self, scale: float) -> "Observation":
        """Return it with every length of its own frame multiplied by `scale`."""
        if scale == 1:
            return self
        cutout = self.cutout
        return replace(
            self,
            outline=self.outline * scale,
            sides=None if self.sides is None else self.sides * scale,
            cutout=cutout
            and replace(cutout, first_pixel=cutout.first_pixel * scale, step=cutout.step * scale),
            digest="",
            scale=self.scale * scale,
            pitch=self.pitch and self.pitch * scale,
            holes=tuple(hole * scale for hole in self.holes),
        )


def of_a_grid(cornered: Sequence[bool], sizes: Sequence[float]) -> bool:
    """Return whether pieces look like those of a grid: most have four corners, and one size."""
    if sum(cornered) <= _MOSTLY_CORNERED * len(cornered):
        return False
    ordered, quarter = sorted(sizes), len(sizes) // 4
    return ordered[-1 - quarter] < _ONE_SIZE * ordered[quarter]


def cut_sides(outline: Points, corners: Points) -> Points | None:
    """Return the sides between an outline's corners, or None if those do not come in its order.

    Each side is sampled by arc length, since tabs overhang. It runs straight to the corner over
    its last stretch, so that a worn corner and a sharp one give the same side.
    """
    count = len(outline)
    distance = np.abs(outline - corners[:, None])
    nearest = distance.argmin(axis=1)
    spans = (np.roll(nearest, -1) - nearest) % count
    step = abs(outline[1] - outline[0])
    worn = max(1, round(_CORNER_WEAR * math.sqrt(abs(signed_area(outline))) / step))
    if spans.sum() != count or spans.min() <= 2 * worn:
        return None
    twice = np.concatenate((outline, outline))
    sides = np.empty((len(corners), SIDE_POINTS), complex)
    for k, (start, span) in enumerate(zip(nearest, spans, strict=True)):
        sound = twice[start + worn : start + span - worn + 1]
        curve = np.concatenate(([corners[k]], sound, [corners[(k + 1) % len(corners)]]))
        sides[k] = resample_open(curve, SIDE_POINTS)
    return sides
