"""Connected components, and thin cuts."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import breadth_first_order, connected_components

from puzzle_nodes.model.plane.geometry import Ints


def components(count: int, links: Ints) -> Ints:
    """Return a label for each of `count` nodes, the same for all that (n, 2) links connect."""
    graph = coo_matrix((np.ones(len(links)), (links[:, 0], links[:, 1])), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], int)


def thinness(count: int, links: Ints) -> Ints:
    """Return 2 for each of (n, 2) links that is a bridge, 1 if it is in a cut of two, and else 0.

    This is Pritchard's sampling of the cycle space. Each link outside a spanning forest sends a
    random number round the loop that it closes, and those that cross a cut then cancel.
    """
    roots = np.unique(components(count, links), return_index=True)[1]
    ends = np.concatenate([links, np.column_stack([np.full(len(roots), count), roots])])
    graph = coo_matrix((np.ones(len(ends)), tuple(ends.T)), shape=(count + 1, count + 1))
    order, parent = breadth_first_order(graph.tocsr(), count, directed=False)
    child = np.where(parent[links[:, 0]] == links[:, 1], links[:, 0], links[:, 1])
    tree = np.flatnonzero(parent[child] == links.sum(axis=1) - child)
    tree = tree[np.unique(child[tree], return_index=True)[1]]
    flows, sums = np.random.default_rng(0).integers(1, 2**62, len(links)), np.zeros(count + 1, int)
    flows[tree] = 0
    np.bitwise_xor.at(sums, links, flows[:, None])
    below = sums.tolist()
    for node, above in zip(order[:0:-1].tolist(), parent[order[:0:-1]].tolist(), strict=True):
        below[above] ^= below[node]
    flows[tree] = np.array(below)[child[tree]]
    _, same, counts = np.unique(flows, return_inverse=True, return_counts=True)
    return np.where(flows == 0, 2, counts[same] > 1)
