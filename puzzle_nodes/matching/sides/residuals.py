"""The gap between two sides, measured across and along their own seam.

Sampling by arc length lets points slide along a side, which says nothing of its shape. Where tabs
differ, no fixed metric can tell that from a gap. A point-to-line residual can, one pair at a time.
"""

from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.matching.sides.descriptors import as_curves, bulge, overwritten
from puzzle_nodes.matching.statistics import dct_basis
from puzzle_nodes.model.plane.geometry import Floats, Ints, Points
from puzzle_nodes.model.puzzle.observation import SIDE_POINTS

_ALONG, _ACROSS = 8, 48
"""The DCT terms that are kept of each part of the gap."""

_BASIS = np.zeros((2 * SIDE_POINTS, _ALONG + _ACROSS), np.float32)
_BASIS[::2, :_ALONG] = dct_basis(SIDE_POINTS, _ALONG)
_BASIS[1::2, _ALONG:] = dct_basis(SIDE_POINTS, _ACROSS)

_AT_ONCE = 512
"""Joints that are measured together. More would spill out of the processor's cache."""


@dataclass(frozen=True, eq=False)
class Curves:
    """Sides, centred and level."""

    points: Points
    """(n, 2, 64) the points, and half the conjugates of their tangents."""
    bulge: Floats

    @staticmethod
    def of(descriptors: Floats) -> "Curves":
        points = np.empty((len(descriptors), 2, SIDE_POINTS), np.complex64)
        points[:, 0] = as_curves(descriptors)
        steps = np.gradient(points[:, 0], axis=1)
        points[:, 1] = steps.conj() * (0.5 / (np.abs(steps) + np.float32(1e-9)))
        return Curves(points, bulge(descriptors))

    def recut(self, sides: Ints, descriptors: Floats) -> "Curves":
        new = Curves.of(descriptors)
        return Curves(
            overwritten(self.points, sides, new.points), overwritten(self.bulge, sides, new.bulge)
        )

    def tab_first(self, joints: Ints) -> Ints:
        swap = self.bulge[joints[:, 0]] < self.bulge[joints[:, 1]]
        return np.where(swap[:, None], joints[:, ::-1], joints)

    def residuals(self, joints: Ints, basis: Floats = _BASIS) -> Floats:
        """Return the gap of each of (n, 2) joints, projected on a basis."""
        tabs, blanks = self.tab_first(joints).T
        found = np.empty((len(joints), basis.shape[1]), np.float32)
        for start in range(0, len(joints), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            both = self.points[tabs[some]]
            both += self.points[blanks[some]][..., ::-1]
            np.matmul((both[:, 0] * both[:, 1]).view(np.float32), basis, out=found[some])
        return found


@dataclass(frozen=True, eq=False)
class SeamDistance:
    """The cost of a joint is the squared Mahalanobis distance of its residual."""

    curves: Curves
    basis: Floats
    offset: Floats

    @staticmethod
    def of(curves: Curves, mean: Floats, weights: Floats) -> "SeamDistance":
        return SeamDistance(
            curves, *((each @ weights).astype(np.float32) for each in (_BASIS, mean))
        )

    def recut(self, sides: Ints, descriptors: Floats) -> "SeamDistance":
        return replace(self, curves=self.curves.recut(sides, descriptors))

    def costs_of(self, joints: Ints) -> Floats:
        costs = np.empty(len(joints))
        for start in range(0, len(joints), 16 * _AT_ONCE):
            some = slice(start, start + 16 * _AT_ONCE)
            gaps = self.curves.residuals(joints[some], self.basis) - self.offset
            costs[some] = np.einsum("ij,ij->i", gaps, gaps)
        return costs + 1e-9
