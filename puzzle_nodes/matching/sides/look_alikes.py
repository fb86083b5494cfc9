"""Compare whole pieces with four corners, whichever way they are turned: by shape, and by print."""

import cmath
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from puzzle_nodes.matching.hashing import HASH_ABOVE, hashed_nearest
from puzzle_nodes.matching.nearest import nearest
from puzzle_nodes.matching.sides.descriptors import next_side, sides_of
from puzzle_nodes.model.plane.geometry import Flags, Floats, Image, Ints, Points, fit_rigid, unit
from puzzle_nodes.model.puzzle.colours import COLOURS_SHAPE, are_printed
from puzzle_nodes.model.puzzle.piece import Outlined

SAME_SHAPE = 0.025
"""Twins, or two pictures of one piece, differ by less than this (RMS, in piece sizes)."""

_NEAR_SHAPE = 0.04
"""Print hides parts of an outline, so where it names a piece, the shape need only be this near."""

SAME_PRINT = 0.35
"""Two pictures of one piece differ by less than this share of its pattern."""

_LEVEL_WEIGHT = 0.2
"""A piece's mean colour changes with the light far more than its pattern does."""

_GRAIN = 3.0
"""Grey levels. A pattern no stronger than this is noise."""

_COMPONENTS, _SAMPLE, _SHORTLIST = 30, 2_000, 5
"""Shapes are searched in this many principal components, of this many pieces, for the best few."""

_TABLES = 5
"""Twins are so near each other that hashing seldom parts them."""


class LookAlikes(NamedTuple):
    pairs: Ints
    """(n, 2) pieces, the later first."""
    turns: Points
    """From the one to the other."""
    same_shape: Flags
    same_print: Flags


def most_alike(shapes: Points, count: int) -> tuple[Ints, Floats]:
    """Return the most alike of (n, 4, 64) shapes for each, nearest first, and the RMS distances.

    Each is named by its side that matches the other's first.
    """
    keys = np.stack([_signatures(np.roll(shapes, -turn, axis=1)) for turn in range(4)], axis=1)
    keys = keys.reshape(4 * len(shapes), -1)
    keys -= keys.mean(axis=0)
    axes = np.linalg.eigh(keys[: 4 * _SAMPLE].T @ keys[: 4 * _SAMPLE])[1][:, -_COMPONENTS:]
    search = partial(hashed_nearest, tables=_TABLES) if len(keys) > HASH_ABOVE else nearest
    found, _ = search(keys[::4] @ axes, keys @ axes, count)
    distance = np.stack([np.linalg.norm(keys[n] - keys[::4], axis=1) for n in found.T], axis=1)
    order = np.argsort(distance, axis=1)
    return np.take_along_axis(found, order, 1), np.take_along_axis(distance, order, 1)


def _signatures(sides: Points) -> Floats:
    """Return points round each piece, centred and levelled, scaled so that distance is RMS."""
    points = sides[:, :, 2::4].reshape(len(sides), -1)
    points = points - points.mean(axis=1, keepdims=True)
    circle = np.exp(2j * np.pi * np.arange(points.shape[1]) / points.shape[1])
    points = points * unit(points.conj() @ circle)[:, None] / np.sqrt(points.shape[1])
    return np.hstack([points.real, points.imag]).astype(np.float32)


def _patterns(rims: Floats) -> tuple[Floats, Floats]:
    """Return (n, points, 3) colours, scaled so that distance is RMS, and each rim's strength."""
    levels = rims.mean(axis=1, keepdims=True)
    strength = np.sqrt(((rims - levels) ** 2).mean(axis=(1, 2)))
    return (rims - (1 - _LEVEL_WEIGHT) * levels) / np.sqrt(rims[0].size), strength


def _relative(gaps: Floats, strength: Floats) -> Floats:
    return np.asarray(np.hypot(gaps, _GRAIN) / (strength + 1e-6))


def print_difference(rim: Image, other: Image) -> float:
    """As `Prints.differences`, for the colours of two pieces at the same (points, 3) places."""
    pairs = np.array([rim, other], np.float32).reshape(2, -1, 2, 3).mean(axis=2)
    points, strength = _patterns(pairs)
    return float(_relative(np.asarray(np.linalg.norm(points[0] - points[1])), strength.min()))


class Prints:
    """The print around the edges of some pieces, in a form that hardly depends on the light."""

    def __init__(self, pieces: Sequence[Outlined]) -> None:
        self._pieces, blank = pieces, np.zeros(COLOURS_SHAPE, np.uint8)
        colours = np.array([blank if piece.colours is None else piece.colours for piece in pieces])
        rims = colours[:, :, :, -1].reshape(len(pieces), 4, -1, 2, 3).mean(axis=3, dtype=np.float32)
        points, self._strength = _patterns(rims.reshape(len(pieces), -1, 3))
        turned = [np.roll(points.reshape(rims.shape), -turn, axis=1) for turn in range(4)]
        self._points = np.stack(turned, axis=1).reshape(4 * len(pieces), -1)

    def most_alike(self, queries: "Prints") -> Ints:
        """Return, in no order, the sides that match each query's first side best."""
        return nearest(queries._points[::4], self._points, _SHORTLIST)[0]

    def differences(self, sides: Ints, queries: "Prints", pieces: Ints) -> Floats:
        """Return how far pieces differ from those with these first sides, by their patterns' size.

        It is about 1 or more between plain pieces, which nothing shows to be the same.
        """
        gaps = np.linalg.norm(self._points[sides] - queries._points[4 * pieces], axis=-1)
        strength = np.minimum(self._strength[sides // 4], queries._strength[pieces])
        return _relative(gaps, strength)

    def identify(self, seen: Sequence[Outlined], ratio: float) -> dict[int, tuple[int, float]]:
        """Return the known piece, and the turn onto it, for those that pass this ratio test."""
        queries, found = Prints(seen), {}
        sides = self.most_alike(queries)
        differences = self.differences(sides, queries, np.arange(len(seen))[:, None])
        for number, (piece, order) in enumerate(zip(seen, np.argsort(differences), strict=True)):
            place, turn = divmod(int(sides[number, order[0]]), 4)
            known, (best, second) = self._pieces[place], differences[number, order[:2]]
            if piece.sides is None or known.sides is None or best > min(1, ratio * second):
                continue
            own, other = piece.sides / piece.size, np.roll(known.sides, -turn, axis=0) / known.size
            rotation, shift = fit_rigid(own.ravel(), other.ravel())
            if np.abs(own * rotation + shift - other).mean() < _NEAR_SHAPE:
                found[number] = place, cmath.phase(complex(rotation))
        return found


def look_alikes(pieces: Sequence[Outlined], picture: Ints) -> LookAlikes:
    """Return the pieces of two pictures that may be one."""
    sound = np.flatnonzero([piece.sides is not None for piece in pieces])
    if len(sound) < 2:
        return LookAlikes(np.zeros((0, 2), int), np.zeros(0, complex), *np.zeros((2, 0), bool))
    pieces, picture = [pieces[number] for number in sound], picture[sound]
    sides, prints = sides_of(pieces), Prints(pieces) if are_printed(pieces) else None
    shapes = sides.reshape(len(pieces), 4, -1)
    found, distances = most_alike(shapes, _SHORTLIST)
    found[distances > _NEAR_SHAPE] = len(sides)
    found = np.hstack([found, prints.most_alike(prints)]) if prints else found
    later, column = np.nonzero(found // 4 < np.arange(len(pieces))[:, None])
    later, earlier = np.unique(np.stack([later, found[later, column]]), axis=1)
    later, earlier = (each[picture[later] != picture[earlier // 4]] for each in (later, earlier))
    own = shapes[later, :, ::4].reshape(len(later), shapes.shape[2])
    other = sides[next_side(earlier[:, None], np.arange(4)), ::4].reshape(own.shape)
    turns, shifts = fit_rigid(own, other)
    misfits = np.sqrt((np.abs(own * turns[:, None] + shifts[:, None] - other) ** 2).mean(axis=1))
    same_print = misfits < _NEAR_SHAPE
    same_print &= prints.differences(earlier, prints, later) < SAME_PRINT if prints else False
    pairs = sound[np.stack([later, earlier // 4], axis=1)]
    return LookAlikes(pairs, turns, misfits < SAME_SHAPE, same_print)
