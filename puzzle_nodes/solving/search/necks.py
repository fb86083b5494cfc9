"""Find the groups of pieces that hang on a cluster by a narrow neck, as minimum cuts.

A die repeats whole runs of shapes, so two or three false seams can lie side by side, and a true
patch then grows on them. Each of those seams is as good as any, so only a maximum flow finds them.
"""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from puzzle_nodes.matching.graphs import components
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints

_GROUP = 4
"""Fewer pieces than this are no patch."""

_SMALL = 6
"""A larger patch has few links to a piece merely because its rim is short for its area."""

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


def hanging(edges: Ints, llrs: Floats, weak: Flags, least: float) -> Flags:
    """Return the small patches of `weak` pieces whose cut has less than the `least` LLR to a piece.

    Each weak piece is a source of that much, and all the others are the sink.
    """
    source, sink, own = len(weak), len(weak) + 1, np.flatnonzero(weak)
    ends, fed = np.where(weak[edges], edges, sink), np.column_stack([0 * own + source, own])
    units = np.rint(_UNITS * np.append(np.tile(llrs.clip(0), 2), np.full(len(own), least)))
    arcs = np.concatenate([ends, ends[:, ::-1], fed])
    graph = csr_matrix((units.astype(np.int32), tuple(arcs.T)), (sink + 1,) * 2)
    spare = graph - maximum_flow(graph, source, sink).flow > 0
    hung = np.isin(np.arange(source), breadth_first_order(spare, source, return_predecessors=False))
    patch = components(source, edges[hung[edges].all(axis=1)])
    return np.asarray(hung & (np.bincount(patch)[patch] <= _SMALL))
