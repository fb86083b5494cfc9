"""Find which pieces lie near which, and list their points, without a loop in Python."""

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.model.plane.geometry import Floats, Ints, Points, to_xy

LARGE = 2.0
"""A piece that reaches farther than this, in piece sizes, is like several."""


def within_reach(
    centres: Points, radii: Floats, others: Points, other_radii: Floats
) -> tuple[Ints, Ints]:
    """Return the places of each two circles that overlap, one from either list, in order."""
    found: list[Ints] = [np.zeros((2, 0), int)]
    # One large piece must not widen the search for all.
    for own in map(np.flatnonzero, (radii <= LARGE, radii > LARGE)):
        for other in map(np.flatnonzero, (other_radii <= LARGE, other_radii > LARGE)):
            if len(own) and len(other):
                trees = [
                    KDTree(to_xy(c), balanced_tree=False) for c in (centres[own], others[other])
                ]
                reach = radii[own].max() + other_radii[other].max()
                near = trees[0].sparse_distance_matrix(trees[1], reach, output_type="ndarray")
                pairs = np.stack([own[near["i"]], other[near["j"]]])
                found.append(pairs[:, near["v"] < radii[pairs[0]] + other_radii[pairs[1]]])
    first, second = np.hstack(found)
    order = np.lexsort((second, first))
    return first[order], second[order]


def ranges(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return the runs of `counts` numbers from `starts` end to end, and the run of each."""
    run = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(run)) + (starts - np.cumsum(counts) + counts)[run], run
