"""Connected components, and loops."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from puzzle_nodes.model.plane.geometry import Flags, Ints


def components(count: int, links: Ints) -> Ints:
    """Return a label for each of `count` nodes, the same for all that (n, 2) links connect."""
    graph = coo_matrix((np.ones(len(links)), (links[:, 0], links[:, 1])), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], int)


def in_short_loops(count: int, links: Ints) -> Flags:
    """Return which of the (n, 2) distinct links lie in a loop of three or four."""
    if not len(links):
        return np.zeros(0, bool)
    one, other = links.T
    graph = coo_matrix((np.ones(len(links)), (one, other)), shape=(count, count)).tocsr()
    graph = graph + graph.T
    twice, degree = graph @ graph, np.bincount(links.ravel(), minlength=count)
    walks = np.asarray((twice + twice @ graph)[one, other]).ravel()
    # Some walks of three steps only go out along a link and back.
    return np.asarray(walks > degree[one] + degree[other] - 1)
