"""The likeliest joints that were not sure enough to make. A person can settle each one."""

from collections import defaultdict

import numpy as np

from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.solving.search.growth import Growth
from puzzle_nodes.solving.search.odds import LEAST_DOUBT, MOST_DOUBT
from puzzle_nodes.solving.search.proposer import Candidate


def find_doubts(growth: Growth) -> list[Joint]:
    """Return the best guess for each loose piece and lesser cluster that has one, best first."""
    cluster, doubts = growth.reconstruction.cluster, []
    for proposer in growth.proposers if growth.reconstruction.parts > 1 else ():
        ways: dict[int, list[Candidate]] = defaultdict(list)
        for candidate in proposer.leftovers():
            ways[cluster[candidate.piece]].append(candidate)
        for rivals in ways.values():
            best = max(rivals, key=lambda way: way.odds)
            chance = np.exp(best.odds - np.logaddexp.reduce([0, *(way.odds for way in rivals)]))
            if chance >= LEAST_DOUBT:
                confidence = min(float(chance), MOST_DOUBT)
                doubts.append(Joint(best.piece, best.other, confidence, best.pose))
    doubts.sort(key=lambda doubt: doubt.confidence)
    of_clusters = {cluster[doubt.piece]: doubt for doubt in doubts}
    of_pairs = {frozenset((doubt.piece, doubt.other)): doubt for doubt in of_clusters.values()}
    return sorted(of_pairs.values(), key=lambda doubt: -doubt.confidence)
