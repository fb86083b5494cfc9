"""Choose the loose pieces from which new clusters may grow."""

import math
from collections.abc import Iterator

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.windows.calibration import SNUG
from puzzle_nodes.matching.windows.pairs import fitted
from puzzle_nodes.model.plane.geometry import Flags, Ints
from puzzle_nodes.solving.windows.frontier import Frontier
from puzzle_nodes.solving.windows.plane import Plane

_SEEDS, _MATES = 30, 2
"""Seeds are chosen from this many pieces at a time, by so many mates for each keypoint."""

_PATIENCE = 8
"""Seeding ends when this many in a row have come to nothing."""


def seeds(plane: Plane, frontier: Frontier, spent: Flags) -> Iterator[int]:
    """Yield the loose pieces that fit another best. Each is grown before the next is asked for.

    They are marked as `spent`, and such pieces are passed over.
    """
    failures = 0
    while plane.single.sum() > 1 and failures < _PATIENCE:
        sample = np.flatnonzero(plane.single & ~spent)[:_SEEDS]
        failures += 1 if len(sample) else _PATIENCE
        for seed in _promising(plane, frontier, sample).tolist() if len(sample) else ():
            if plane.single[seed] and not spent[seed]:
                spent[seed] = True
                yield seed
                failures = failures + 1 if plane.single[seed] else 0
                # A cluster of most of the pieces will more likely take the rest than lack them.
                if failures >= _PATIENCE or (plane.cluster == plane.cluster[seed]).sum() > (
                    plane.single.sum()
                ):
                    return
        spent[sample] = True


def _promising(plane: Plane, frontier: Frontier, sample: Ints) -> Ints:
    """Return those of a sample that fit some loose piece better than chance, the best first."""
    judge, keypoints, loose = plane.judge, frontier.keypoints, plane.either_way(plane.single)
    queries = np.flatnonzero(np.isin(keypoints.piece, sample))
    found = frontier.indexes.holding(loose).mates(keypoints.windows[queries], _MATES)
    laid, query = found.laid, queries[found.query]
    if by_print := frontier.indexes.by_print(judge.colour):
        more = by_print.mates(queries, loose, _MATES)
        laid, query = Posed.joined([laid, more.laid]), np.append(query, more.query)
    pairs = fitted(judge.outlines, keypoints, laid, query, SNUG)
    llrs = judge.weighed(pairs.laid, pairs.walls, pairs.contacts(judge.outlines, judge.noise))
    best = best_of_each(pairs.walls, llrs)
    chance = math.log(keypoints.seams(np.flatnonzero(loose[keypoints.piece])))
    return pairs.walls[best[llrs[best] > chance]]
