"""Try the likeliest mates of some keypoints, two pieces at a time."""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.evidence import Contacts, NoiseModel, measure
from puzzle_nodes.matching.windows.index import WindowIndex
from puzzle_nodes.matching.windows.keypoints import Keypoints
from puzzle_nodes.matching.windows.outlines import Outlines
from puzzle_nodes.matching.windows.registration import probes_of, register
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints

COARSE_TO_FINE = (0.05, 0.03, 0.02)
"""The scales of ICP's loss, in piece sizes."""


@dataclass(frozen=True, eq=False)
class Pairs:
    laid: Posed
    """Each in its wall's frame."""
    walls: Ints
    query: Ints
    """The keypoint on the wall that asked for it."""
    gaps: Floats

    def __getitem__(self, which: Ints | Flags) -> "Pairs":
        return Pairs(self.laid[which], self.walls[which], self.query[which], self.gaps[which])

    def contacts(self, outlines: Outlines, noise: NoiseModel) -> Contacts:
        probes = probes_of(outlines, self.laid, self.walls, 1)
        return measure(outlines, self.laid, self.walls, noise, self.gaps, probes)

    def llr(self, outlines: Outlines, noise: NoiseModel) -> Floats:
        return noise.llr(self.contacts(outlines, noise))


def fit_pairs(
    outlines: Outlines,
    keypoints: Keypoints,
    index: WindowIndex,
    queries: Ints,
    count: int,
    ridge: tuple[float, ...],
) -> Pairs:
    """Return about `count` pieces fitted to each of the keypoints in `queries`."""
    found = index.mates(keypoints.windows[queries], count)
    return fitted(outlines, keypoints, found.laid, queries[found.query], ridge)


def fitted(
    outlines: Outlines, keypoints: Keypoints, laid: Posed, query: Ints, ridge: tuple[float, ...]
) -> Pairs:
    """Return pieces that were proposed for keypoints, as they best fit those keypoints' pieces."""
    other = laid.piece != keypoints.piece[query]
    laid, query = laid[other], query[other]
    walls, each = Posed.unmoved(keypoints.piece[query]), np.arange(len(query))
    probes = probes_of(outlines, laid, walls.piece, 2)
    laid, gaps = register(outlines, laid, walls, each, probes, COARSE_TO_FINE, ridge)
    return Pairs(laid, walls.piece, query, gaps)
