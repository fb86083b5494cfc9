"""The cost by which mates are sought: a squared Mahalanobis distance between descriptors.

It is a distance between points, so all pairs are one matrix product. `NoiseModel` fits it.
"""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.nearest import as_keys, as_queries
from puzzle_nodes.matching.sides.descriptors import DESCRIPTOR_SIZE, bulge, from_other_side
from puzzle_nodes.matching.statistics import dct_basis
from puzzle_nodes.model.plane.geometry import Floats, Ints
from puzzle_nodes.model.puzzle.observation import SIDE_POINTS

BASIS = np.kron(np.eye(2), dct_basis(SIDE_POINTS, 24)[:, 1:])
"""The DCT terms kept of x and of y. Finer ripples are fibres and pixels, not the die."""

_AT_ONCE = 4_000
"""Joints whose costs are found together. More would spill out of the processor's cache."""

_LEAST_COST = 1e-9


@dataclass(frozen=True, eq=False)
class Mahalanobis:
    """The cost of a joint is `|(tab - blank - offset) @ weights|^2`.

    Of two sides, the one that bulges more is the tab, so no side has a class of its own.
    """

    offset: Floats
    """(128,)"""
    weights: Floats
    """(128, d)"""

    def embed(self, descriptors: Floats) -> "Embedding":
        as_tab = descriptors @ self.weights
        as_tab -= self.offset @ self.weights
        as_blank = descriptors @ from_other_side(self.weights.T).T
        return Embedding(as_tab, as_blank, bulge(descriptors))


@dataclass(frozen=True, eq=False)
class Embedding:
    """Sides as points, between which the joint cost is the squared distance."""

    as_tab: Floats
    as_blank: Floats
    bulge: Floats

    def __getitem__(self, sides: Ints | slice) -> "Embedding":
        return Embedding(self.as_tab[sides], self.as_blank[sides], self.bulge[sides])

    def paired(self, other: "Embedding") -> Floats:
        """Return the cost of each side with the one at the same place in `other`."""
        is_tab = (self.bulge >= other.bulge)[..., None]
        gap = np.where(is_tab, self.as_tab - other.as_blank, self.as_blank - other.as_tab)
        return np.asarray(np.einsum("...i,...i", gap, gap) + _LEAST_COST)

    def costs_of(self, joints: Ints) -> Floats:
        """Return the cost of (n, 2) pairs of these sides."""
        parts = np.array_split(joints, 1 + len(joints) // _AT_ONCE)
        return np.concatenate([self[part[:, 0]].paired(self[part[:, 1]]) for part in parts])

    def crossed(self, other: "Embedding") -> Floats:
        """Return the matrix of costs of each side with every side of `other`."""
        costs = np.where(
            self.bulge[:, None] >= other.bulge,
            as_queries(self.as_tab) @ as_keys(other.as_blank).T,
            as_queries(self.as_blank) @ as_keys(other.as_tab).T,
        )
        return np.asarray(np.maximum(costs, _LEAST_COST, out=costs))


def euclidean() -> Mahalanobis:
    """Return the plain distance between smoothed sides."""
    return Mahalanobis(np.zeros(DESCRIPTOR_SIZE, np.float32), BASIS.astype(np.float32))
