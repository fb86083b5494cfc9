"""Propose where pieces fit by their print as well as their shape, for tabs may all be alike."""

import numpy as np

from puzzle_nodes.matching.nearest import nearest
from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.curve_search import Proposals, descriptors_of
from puzzle_nodes.matching.windows.keypoints import Keypoints
from puzzle_nodes.matching.windows.print_along import PrintAlong
from puzzle_nodes.model.plane.geometry import Flags, Ints, fit_rigid

_MATES_DIFFER = 0.02
"""The windows of mates are about this far apart (RMS), in window lengths."""


class PrintIndex:
    def __init__(self, along: PrintAlong, keypoints: Keypoints) -> None:
        self._keypoints, windows = keypoints, keypoints.windows[:, None, ::2]
        self._known = along.known[keypoints.piece] & keypoints.strong
        own, facing = along.embedding(keypoints, np.flatnonzero(self._known))
        unit, windows = _MATES_DIFFER * keypoints.length, windows[self._known]
        self._own = np.hstack([descriptors_of(windows) / unit, own])
        self._facing = np.hstack([descriptors_of(windows[..., ::-1]) / unit, facing])
        self._row = np.cumsum(self._known) - 1

    def mates(self, queries: Ints, pieces: Flags, count: int) -> Proposals:
        """Return ways to lay these pieces against the keypoints, each in its keypoint's frame.

        A proposal's `query` is that keypoint.
        """
        keypoints, queries = self._keypoints, queries[self._known[queries]]
        keys = np.flatnonzero(self._known & pieces[keypoints.piece])
        if not len(keys) or not len(queries):
            return Proposals(Posed.unmoved(keys[:0]), keys[:0], np.zeros(0))
        found, costs = nearest(self._facing[self._row[queries]], self._own[self._row[keys]], count)
        queries, found = queries.repeat(found.shape[1]), keys[found.ravel()]
        fits = fit_rigid(keypoints.windows[found], keypoints.windows[queries, ::-1])
        return Proposals(Posed(keypoints.piece[found], *fits), queries, costs.ravel())
