"""Find the groups of pieces that hang on a cluster by a narrow neck, as minimum cuts.

A die repeats whole runs of shapes, so two or three false seams can lie side by side, and a true
patch then grows on them. Each of those seams is as good as any, so only a maximum flow finds them.
"""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints

_GROUP = 4
"""Fewer pieces than this are no patch."""

_UNITS = 8
"""A flow is in whole numbers, with this many to the nat."""


def behind_necks(edges: Ints, llrs: Floats, weights: Ints, suspects: Ints, needed: float) -> Flags:
    """Return the pieces of the groups about `suspects` whose cut is weaker than `needed`.

    The side of a cut that has the lower sum of `weights` is the one behind it.
    """
    count, units = len(weights), np.rint(llrs.clip(0) * _UNITS).astype(np.int32)
    ends = np.concatenate([edges, edges[:, ::-1]])
    graph = csr_matrix((np.tile(units, 2), tuple(ends.T)), (count, count))
    held, most = np.asarray(graph.sum(axis=1)).ravel(), needed * _UNITS
    behind = np.zeros(count, bool)
    # The cut around one piece would hide any other, so only well held pieces are asked.
    core, asked = int((graph @ held).argmax()), held < most
    for piece in suspects[np.argsort(-held[suspects], kind="stable")].tolist():
        if asked[piece] or behind[piece] or piece == core:
            continue
        flow = maximum_flow(graph, piece, core)
        if flow.flow_value >= most:
            asked[graph.indices[graph.indptr[piece] : graph.indptr[piece + 1]]] = True
            continue
        side = np.zeros(count, bool)
        side[breadth_first_order(graph - flow.flow > 0, piece, return_predecessors=False)] = True
        if weights[side].sum() > weights[~side & ~behind].sum():
            side, core = ~side & (weights > 0), piece
        behind |= side & (side.sum() >= _GROUP)
    return behind
