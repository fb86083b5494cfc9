"""Gain compensation: a camera sets its exposure and white balance anew for every picture."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix, identity
from scipy.sparse.linalg import spsolve

from puzzle_nodes.model.plane.geometry import Floats
from puzzle_nodes.vision.table.sightings import Camera, Sighting

Gains = dict[Camera, Floats]
"""Each view's factors on blue, green and red, with which a piece looks alike in all."""

_DARK = 20
"""Grey levels that are added to each colour, since the ratio of two dark ones is mostly noise."""


def gains_of(cameras: Sequence[Camera], things: Sequence[Sequence[Sighting]]) -> Gains:
    number = {camera: n for n, camera in enumerate(cameras)}
    pairs, ratios = [], []
    for thing in things:
        means = [
            (number[each.camera], np.log(each.seen.colours.reshape(-1, 3).mean(axis=0) + _DARK))
            for each in thing
            if each.seen.colours is not None
        ]
        for (one, ours), (other, theirs) in pairwise(means):
            pairs.append((one, other))
            ratios.append(theirs - ours)
    if not pairs:
        return dict.fromkeys(cameras, np.ones(3))
    entries = np.tile([1.0, -1.0], len(pairs)), (np.arange(len(pairs)).repeat(2), np.ravel(pairs))
    terms = csr_matrix(entries, (len(pairs), len(cameras)))
    normal = terms.T @ terms + 0.01 * identity(len(cameras))
    logs = spsolve(normal.tocsc(), terms.T @ np.array(ratios))
    return dict(zip(cameras, np.exp(logs), strict=True))
