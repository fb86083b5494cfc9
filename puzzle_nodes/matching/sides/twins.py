"""Find the pieces that one blade cut: a large puzzle is often cut by one die, several times."""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.matching.sides.descriptors import next_side
from puzzle_nodes.matching.sides.look_alikes import SAME_SHAPE, most_alike
from puzzle_nodes.model.plane.geometry import Flags, Ints, Points, fit_rigid

_MOST_COPIES = 8

_APART = 0.5
"""A piece's twins are at most this share as far from it as the nearest other piece."""

_REPEATED = 0.2
"""If this share of pieces has a twin, the die was repeated."""

_FAR_APART = 0.33
"""Otherwise it takes this to tell a piece that was scanned twice from one that looks alike."""


@dataclass(frozen=True, eq=False)
class Twins:
    original: Ints
    """For each side, the same side of the first piece of that shape."""

    @staticmethod
    def none(count: int) -> "Twins":
        return Twins(np.arange(4 * count))

    @property
    def group(self) -> Ints:
        """For each piece, the first piece of that shape."""
        return self.original[::4] // 4

    @property
    def copies(self) -> Ints:
        """For each piece, how many have its shape."""
        return np.asarray(np.bincount(self.group)[self.group])

    @property
    def usual_copies(self) -> int:
        return int(np.bincount(self.copies).argmax())

    @property
    def twinned(self) -> Flags:
        return self.copies > 1

    @property
    def repeated(self) -> bool:
        return bool(self.twinned.mean() >= _REPEATED)

    def averaged(self, sides: Points) -> Points:
        """Return the sides of the first piece of each shape, sharpened by those of its twins."""
        matched = np.empty_like(sides)
        matched[np.arange(len(sides)) // 4 * 4 + self.original % 4] = sides
        shapes = matched.reshape(len(self.group), -1)
        rotation, shift = fit_rigid(shapes, shapes[self.group])
        _, shape, copies = np.unique(self.group, return_inverse=True, return_counts=True)
        total = np.zeros((len(copies), shapes.shape[1]), sides.dtype)
        np.add.at(total, shape, shapes * rotation[:, None] + shift[:, None])
        return (total / copies[:, None].astype(np.float32)).reshape(-1, sides.shape[1])


def find_twins(sides: Points) -> Twins:
    """Return the twins among the pieces whose (4n, 64) sides these are, in piece sizes."""
    shapes = sides.reshape(-1, 4, sides.shape[1])
    cornered = np.flatnonzero(shapes[:, 0, 0] != 0)
    if len(cornered) <= _MOST_COPIES:
        return Twins.none(len(shapes))
    # A piece may look much the same when turned, so it can take four places in its own list.
    found, distance = most_alike(shapes[cornered], _MOST_COPIES + 2)
    distance[found // 4 == np.arange(len(found))[:, None]] = np.inf
    order = np.argsort(distance, axis=1)
    found, distance = np.take_along_axis(found, order, 1), np.take_along_axis(distance, order, 1)
    near, beyond = distance[:, :-1], distance[:, 1:]
    step = np.where(np.isfinite(beyond), (near + 1e-4) / (beyond + 1e-4).clip(max=9), 1)

    def claimed(apart: float, farthest: float) -> Flags:
        """Return the neighbours that come before each piece's last wide step in distance."""
        wide = (step < apart) & (near < farthest)
        return np.asarray(np.logical_or.accumulate(wide[:, ::-1], axis=1)[:, ::-1])

    claims = claimed(_APART, SAME_SHAPE)
    if claims.any(axis=1).mean() < _REPEATED:
        claims = claimed(_FAR_APART, SAME_SHAPE / 2)
    else:
        # Now that twins are to be expected, and their distance is known, less will do.
        claims |= claimed(1.5 * _APART, 2 * float(np.median(near[claims])))
    row, column = np.nonzero(claims)
    mates = 4 * cornered[found[row, column] // 4] + found[row, column] % 4
    return _grouped(len(shapes), 4 * cornered[row], mates)


def _grouped(count: int, sides: Ints, same: Ints) -> Twins:
    """Return the groups that pairs of like sides make."""
    turns = np.arange(4)[:, None]
    one, other = next_side(sides, turns).ravel(), next_side(same, turns).ravel()
    labels = components(4 * count, np.stack([one, other], axis=1))
    original = np.unique(labels, return_index=True)[1][labels]
    # A symmetrical piece may have been matched two ways round. Its first side decides.
    return Twins(next_side(original[::4, None], np.arange(4)).ravel())
