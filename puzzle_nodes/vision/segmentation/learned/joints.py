"""Tell the pieces that are joined from those that only touch or overlap."""

import math

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints

_STRESS = math.log(2.5)
"""Training weighs a contact this much more than a seam, which shifts its logit."""

_FIRM = 0.3
"""Two things are joined if a seam shows along so many piece sizes more than a contact does."""

_SIDE, _SEAMED = 1.2, 0.4
"""So are all that lie together along so many piece sizes, if this share of that looks like seams.
One stretch of a seam may look like a contact, but a heap's edges do so all over."""

_ONE_PIECE = 1.3
"""In usual pieces' areas. Only a contact that is likelier than not parts a smaller thing."""

_LEVELS = (-1.5, -0.5, 0.5, 1.5)
"""Of the logit of a contact."""

_FLOOD_PX = 12
"""A flood goes no farther at each level. That is across a tab."""


def flooded(cores: Ints, land: Flags, contact: Floats) -> Ints:
    """Grow the cores over this `land` up to the likeliest contacts between them: a watershed."""
    labels = np.pad(cores, 1)
    flat, width = labels.ravel(), labels.shape[1]
    free = land & (cores == 0)
    at, heights = np.flatnonzero(np.pad(free, 1)), contact[free]
    for level in _LEVELS:
        low = at[(heights < level) & (flat[at] == 0)]
        for _ in range(_FLOOD_PX):
            flat[low] = flat[low + np.array([[-1], [1], [-width], [width]])].max(axis=0)
            low = low[flat[low] == 0]
    return labels[1:-1, 1:-1]


def nearest_labels(cores: Ints, face: Flags) -> Ints:
    """Return the label of the nearest core for each pixel of a face, and zero for the rest."""
    inside = cores > 0
    nearest = cv2.distanceTransformWithLabels(
        (~inside).view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    return np.asarray(np.append(np.int32(0), cores[inside])[np.asarray(nearest, np.int32)] * face)


def groups_of(pieces: Ints, seam: Floats, contact: Floats, most: float) -> list[list[int]]:
    """Return the labels of each thing's pieces. `pieces` has a label for each pixel, or zero.

    Faint seams merge pieces, so one is taken to be at `most` so many pixels across.
    """
    areas = np.bincount(pieces.ravel())
    labels = 1 + np.flatnonzero(areas[1:])
    pairs, chances, contacts = _borders(pieces, seam, contact)
    size, owner = min(most, math.sqrt(np.median(areas[labels]))), np.arange(len(areas))
    # Each merger lengthens the borders of what is left.
    while (apart := owner[pairs[:, 0]] != owner[pairs[:, 1]]).any():
        things, which = np.unique(np.sort(owner[pairs[apart]]), axis=0, return_inverse=True)
        lengths, seams = np.bincount(which.ravel()), np.bincount(which.ravel(), chances[apart])
        firm = 2 * seams - lengths > _FIRM * size
        small = np.bincount(owner, areas)[things].sum(axis=1) < _ONE_PIECE * size**2
        firm |= small & (np.bincount(which.ravel(), contacts[apart]) < 0)
        long = firm | (lengths > _SIDE * size)
        cluster = _components(len(areas), things[long])
        counted = ~apart
        counted[apart] = long[which.ravel()]
        votes = np.bincount(cluster[owner[pairs[:, 0]]], counted * (chances - _SEAMED), len(areas))
        if not (joined := firm | (long & (votes[cluster[things[:, 0]]] > 0))).any():
            break
        owner = _components(len(areas), things[joined])[owner]
    groups: dict[int, list[int]] = {}
    for label in labels.tolist():
        groups.setdefault(owner[label], []).append(label)
    return list(groups.values())


def _borders(pieces: Ints, seam: Floats, contact: Floats) -> tuple[Ints, Floats, Floats]:
    """Return the (n, 2) pieces that meet at each pixel, its chance of a seam, and its `contact`."""
    here, right, below = pieces[:-1, :-1], pieces[:-1, 1:], pieces[1:, :-1]
    there = np.where((right == here) | (right == 0), below, right)
    at = np.nonzero((here != there) & (here > 0) & (there > 0))
    odds = seam[at] - contact[at] + _STRESS
    return (
        np.column_stack([here[at], there[at]]),
        0.5 + np.tanh(odds / 2) / 2,
        contact[at] - _STRESS,
    )


def _components(count: int, pairs: Ints) -> Ints:
    """Return the least label in each one's component. SciPy would take a worker long to load."""
    roots: Ints = np.arange(count)
    while (roots[pairs[:, 0]] != roots[pairs[:, 1]]).any():
        ends = roots[pairs]
        np.minimum.at(roots, ends.max(axis=1), ends.min(axis=1))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots
