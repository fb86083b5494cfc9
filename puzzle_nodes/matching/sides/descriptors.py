"""The 128 numbers that describe a side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points, unit
from puzzle_nodes.model.puzzle.observation import SIDE_POINTS
from puzzle_nodes.model.puzzle.piece import Outlined, typical_size

DESCRIPTOR_SIZE = 2 * SIDE_POINTS

_STRAIGHT = 0.012
"""A side that strays less than this from its line (RMS, in piece sizes) has no shape to match."""

_TABBED = 0.05
"""A side that strays more than this has a tab or a blank, and cannot be a worn border."""


def describe(sides: Points) -> Floats:
    """Return (n, 128) descriptors of (n, 64) sides: 64 x values, then 64 y values.

    Each side is centred and turned to run along +x, with its piece above it. The direction is
    fitted to all its points, so it hardly depends on the corners.
    """
    level = sides - sides.mean(axis=-1, keepdims=True)
    level *= _directions(sides).conj()[..., None]
    return np.concatenate([level.real, level.imag], axis=-1, dtype=np.float32)


def as_curves(descriptors: Floats) -> Points:
    return np.asarray(descriptors[..., :SIDE_POINTS] + 1j * descriptors[..., SIDE_POINTS:])


def _directions(sides: Points) -> Points:
    return unit(sides @ np.linspace(-1, 1, SIDE_POINTS, dtype=np.float32))


def corner_excess(sides: Points) -> Floats:
    """Return how much more than a right angle each side turns at its end, to the next side."""
    directions = _directions(sides).reshape(-1, 4)
    return np.angle(np.roll(directions, -1, axis=1) * directions.conj() * -1j).ravel()


def roughness(sides: Points) -> Floats:
    """Return, for each side, how much its piece's whole edge ripples. Wear shows in this."""
    ripples = np.abs(np.diff(sides, 4, axis=1))
    return np.repeat(np.quantile(ripples.reshape(-1, 4 * ripples.shape[1]), 0.75, 1), 4) + 1e-6


def next_side(sides: Ints, steps: int | Ints = 1) -> Ints:
    """Return the numbers of the sides that come `steps` later round the same pieces."""
    return sides - sides % 4 + (sides + steps) % 4


def side_numbers(pieces: Ints) -> Ints:
    """Return the numbers of these pieces' sides, four for each in turn."""
    return (4 * pieces[:, None] + np.arange(4)).ravel()


def overwritten(values: NDArray[Any], sides: Ints, new: Any) -> NDArray[Any]:
    """Return a copy of an array by side with some rows replaced. It grows to hold them."""
    result = np.empty((max(len(values), sides.max(initial=0) + 1), *values.shape[1:]), values.dtype)
    result[: len(values)], result[sides] = values, new
    return result


def sides_of(pieces: Sequence[Outlined]) -> Points:
    """Return all (4n, 64) sides in piece sizes. A piece without corners has four of length zero."""
    sides = np.zeros((len(pieces), 4, SIDE_POINTS), np.complex64)
    for number, piece in enumerate(pieces):
        if piece.sides is not None:
            sides[number] = piece.sides
    return sides.reshape(-1, SIDE_POINTS) / np.float32(typical_size(pieces))


def from_other_side(descriptors: Floats) -> Floats:
    """Return the descriptors that perfect mates would have."""
    halves = descriptors.reshape(-1, 2, SIDE_POINTS)
    return -halves[:, :, ::-1].reshape(descriptors.shape)


def bulge(descriptors: Floats) -> Floats:
    """Return how far each side stands out of its piece: positive for a tab."""
    return np.asarray((descriptors[..., SIDE_POINTS] + descriptors[..., -1]) / 2)


def is_straight(descriptors: Floats) -> Flags:
    """Return which sides are too straight to tell apart. Most of them are on the border."""
    return _stray(descriptors) < _STRAIGHT


def shaped_sides(descriptors: Floats) -> Ints:
    """Return the numbers of the sides that are not straight."""
    return np.flatnonzero(~is_straight(descriptors))


def is_tabbed(descriptors: Floats) -> Flags:
    """Return which sides surely have a mate."""
    return _stray(descriptors) > _TABBED


def _stray(descriptors: Floats) -> Floats:
    return np.asarray(np.sqrt((descriptors[..., SIDE_POINTS:] ** 2).mean(axis=-1)))
