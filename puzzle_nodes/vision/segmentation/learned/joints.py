"""Tell the pieces that are joined from those that only touch or overlap."""

import math

import cv2
import numpy as np

from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints

_STRESS = math.log(2.5)
"""Training weighs a contact this much more than a seam, which shifts its logit."""

_FIRM = 0.3
"""Two pieces are joined if a seam shows along so many piece sizes more than a contact does."""

_SIDE, _SEAMED = 0.9, 0.4
"""So are all that lie together along so many piece sizes, if this share of that looks like seams.
One stretch of a seam may look like a contact, but a heap's edges do so all over."""


def groups_of(pieces: Ints, face: Flags, seam: Floats, contact: Floats) -> list[list[int]]:
    """Return the labels of each thing's pieces. `pieces` has a label for each pixel, or zero."""
    areas = np.bincount(pieces.ravel())
    labels = (1 + np.flatnonzero(areas[1:])).tolist()
    if not (face & (seam > contact - _STRESS) & (pieces == 0)).any():
        return [[label] for label in labels]
    pairs, lengths, seams = _borders(pieces, face, seam - contact + _STRESS)
    size = math.sqrt(np.median(areas[labels]))
    firm = 2 * seams - lengths > _FIRM * size
    long = firm | (lengths > _SIDE * size)
    cluster = np.zeros(len(areas), int)
    for number, group in enumerate(_connected(labels, pairs[long])):
        cluster[group] = number
    own = cluster[pairs[:, 0]]
    seamed = np.bincount(own, long * (seams - _SEAMED * lengths)) > 0
    return _connected(labels, pairs[firm | (long & seamed[own])])


def _borders(pieces: Ints, face: Flags, odds: Floats) -> tuple[Ints, Floats, Floats]:
    """Return the (n, 2) pieces that meet, along how many pixels, and how many of those are seam."""
    inside = pieces > 0
    nearest = cv2.distanceTransformWithLabels(
        (~inside).view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    owner = np.append(0, pieces[inside])[np.asarray(nearest, np.int32)]
    rows, columns = np.nonzero((face & ~inside)[:-1, :-1])
    here = owner[rows, columns]
    there = np.where(
        owner[rows, columns + 1] == here, owner[rows + 1, columns], owner[rows, columns + 1]
    )
    keys = np.minimum(here, there).astype(np.int64) << 32 | np.maximum(here, there)
    keys, which = np.unique(keys[here != there], return_inverse=True)
    chances = 0.5 + np.tanh(odds[rows, columns][here != there] / 2) / 2
    pairs = np.column_stack(np.divmod(keys, 1 << 32))
    return pairs, np.bincount(which).astype(float), np.bincount(which, chances).astype(float)


def _connected(labels: list[int], pairs: Ints) -> list[list[int]]:
    """By union-find. SciPy would take each worker a while to load."""
    groups = {label: [label] for label in labels}
    for pair in pairs.tolist():
        smaller, larger = sorted((groups[label] for label in pair), key=len)
        if smaller is not larger:
            larger += smaller
            groups |= dict.fromkeys(smaller, larger)
    return [group for label, group in groups.items() if label == group[0]]
