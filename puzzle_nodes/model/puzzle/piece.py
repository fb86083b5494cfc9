"""A physical piece, however often it was seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Floats, Image, Points
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.plane.tabs import count_tabs
from puzzle_nodes.model.puzzle.observation import (
    DUST,
    SMALLEST_SHARE,
    Cutout,
    Observation,
    of_a_grid,
)

_TWO_PIECES = 1.33
"""A thing this many times the typical size has nearly the area of two pieces."""

Track = tuple[Observation, ...]
"""The observations of one piece, the best first."""


@dataclass(frozen=True, eq=False)
class Piece:
    """Its shape, print and frame are those of its best observation."""

    id: int
    """It stays the same when photos are added to a project or removed from it."""
    observations: Track
    """All are at the scale of the puzzle's other pieces."""

    @property
    def seen(self) -> Observation:
        """The best observation, which is also where a person is told to find the piece."""
        return self.observations[0]

    @property
    def image(self) -> str:
        return self.seen.image

    @property
    def centre_px(self) -> tuple[float, float]:
        return self.seen.centre_px

    @property
    def outline(self) -> Points:
        return self.seen.outline

    @property
    def sigmas(self) -> Floats | None:
        return self.seen.sigmas

    @property
    def holes(self) -> tuple[Points, ...]:
        return self.seen.holes

    @property
    def is_group(self) -> bool:
        return self.seen.is_group

    @property
    def pitch(self) -> float | None:
        return self.seen.pitch

    @property
    def sides(self) -> Points | None:
        return self.seen.sides

    @property
    def colours(self) -> Image | None:
        return self.seen.colours

    @property
    def cutout(self) -> Cutout | None:
        return self.seen.cutout

    @property
    def size(self) -> float:
        return self.seen.size

    @property
    def radius(self) -> float:
        return self.seen.radius

    @property
    def on_table(self) -> complex:
        return self.seen.on_table


Outlined = Observation | Piece
"""For code that needs only a shape and a print."""


def as_pieces(observations: Sequence[Observation]) -> list[Piece]:
    """Return a piece for each observation. Its id is its place in the list."""
    return [Piece(number, (seen,)) for number, seen in enumerate(observations)]


def check_ids(pieces: Sequence[Piece]) -> None:
    """Raise `BadInput` unless these are pieces, each with an id of its own."""
    if not all(isinstance(piece, Piece) for piece in pieces):
        raise BadInput("expected pieces, as `read_pieces` gives them, and not their observations")
    if len({piece.id for piece in pieces}) < len(pieces):
        raise BadInput("two pieces have one id; read all the photos in one call")


def typical_size(pieces: Sequence[Outlined]) -> float:
    """Return the median size of the loose pieces. The solver's unit, the piece size, is this."""
    loose = [piece.size for piece in pieces if piece.pitch is None]
    return float(median(loose or [piece.pitch or 0 for piece in pieces]))


def are_several(pieces: Sequence[Outlined]) -> list[bool]:
    """Return which are joined groups, or have nearly the area of two among a grid's pieces."""
    large = _TWO_PIECES * typical_size(pieces) if look_like_a_grid(pieces) else math.inf
    return [piece.is_group or piece.size > large for piece in pieces]


def box_around(laid: Sequence[tuple[Piece, Pose]]) -> Box:
    """Return the box of some pieces at these poses. Only the outermost are looked at closely."""
    centres = np.array([pose.position for _, pose in laid])
    radii = np.array([piece.radius for piece, _ in laid])
    outermost = np.zeros(len(laid), bool)
    for along in (centres.real, -centres.real, centres.imag, -centres.imag):
        outermost |= along + radii >= along.max()
    rim = (laid[number] for number in np.flatnonzero(outermost))
    return Box.around(np.hstack([pose.apply(piece.outline) for piece, pose in rim]))


def look_like_a_grid(pieces: Sequence[Outlined]) -> bool:
    """Return whether most of the loose pieces have four corners and one size."""
    loose = [piece for piece in pieces if not piece.is_group]
    return of_a_grid([piece.sides is not None for piece in loose], [piece.size for piece in loose])


def are_dust(pieces: Sequence[Outlined]) -> list[bool]:
    """Return which are too small for pieces. A small thing with a tab or a blank is a piece."""
    if not pieces:
        return []
    usual = typical_size(pieces)
    grid = look_like_a_grid([piece for piece in pieces if piece.size >= DUST * usual])
    return [
        not piece.is_group
        and piece.size < (DUST if grid else SMALLEST_SHARE) * usual
        and (piece.size < SMALLEST_SHARE * usual or not count_tabs(piece.outline, usual))
        for piece in pieces
    ]
