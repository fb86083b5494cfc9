"""Bring a built part to the scale of the loose pieces, by how those fit it.

Its tabs tell its scale roughly. About that, loose pieces are fitted to it by ICP with the scale
left free, and the scale on which the best fits agree is taken.
"""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.freeform.calibration import WINDOW
from puzzle_nodes.matching.freeform.evidence import NoiseModel
from puzzle_nodes.matching.freeform.index import WindowIndex
from puzzle_nodes.matching.freeform.keypoints import find_keypoints
from puzzle_nodes.matching.freeform.outlines import Outlines, rings_of
from puzzle_nodes.matching.freeform.pairs import fit_pairs
from puzzle_nodes.matching.freeform.registration import FREE
from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.model.geometry import Points
from puzzle_nodes.model.observation import Observation
from puzzle_nodes.model.piece import Track, typical_size

_TRIED = 1.06 ** np.arange(-7, 8)
"""ICP closes the steps between these."""

_LOOSE, _QUERIES, _MATES = 300, 1000, 2
_AGREE = 0.006


def with_groups_to_scale(tracks: Sequence[Track]) -> list[Track]:
    loose = [track[0] for track in tracks if not track[0].is_group]
    if not 0 < len(loose) < len(tracks):
        return list(tracks)
    size = typical_size(loose)
    shapes = [rings_of(seen, size) for seen in loose[:: 1 + len(loose) // _LOOSE]]
    return [
        (best.resized(size / _pitch(best, best.pitch, shapes)), *rest)
        if best.pitch
        else (best, *rest)
        for best, *rest in tracks
    ]


def _pitch(group: Observation, rough: float, shapes: Sequence[Sequence[Points]]) -> float:
    """Return the length in a built part's picture that is one piece size of the loose `shapes`."""
    fits, noise = [], NoiseModel()
    for pitch in rough * _TRIED:
        outlines = Outlines([*shapes, rings_of(group, pitch)], 0)
        keypoints = find_keypoints(outlines, WINDOW)
        loose = keypoints.piece < len(shapes)
        index, queries = (
            WindowIndex(outlines, keypoints, np.flatnonzero(loose)),
            np.flatnonzero(~loose),
        )
        queries = queries[:: 1 + len(queries) // _QUERIES]
        pairs = fit_pairs(outlines, keypoints, index, queries, _MATES, (FREE,) * 5)
        fits.append(
            [pairs.laid.piece, pitch * np.abs(pairs.laid.rotation), pairs.llr(outlines, noise)]
        )
    pieces, pitches, llrs = np.hstack(fits)
    best = best_of_each(pieces, llrs)
    logs, weights = np.log(pitches[best]), np.maximum(llrs[best], 0) ** 3
    if not weights.any():
        return rough
    votes = weights * np.exp(-(((logs[:, None] - logs) / _AGREE) ** 2) / 2)
    return float(np.exp(np.average(logs, weights=votes[votes.sum(axis=1).argmax()])))
