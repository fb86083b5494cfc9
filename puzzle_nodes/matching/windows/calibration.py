"""Learn from a sample of the pieces how wide the cut is, and how mates and strangers fit.

Strangers are known without any answer, by the target-decoy method: the mirror image of a piece
has no mate, so whatever fits it does so by chance.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.ranking import best_of_each
from puzzle_nodes.matching.windows.evidence import NoiseModel
from puzzle_nodes.matching.windows.index import WindowIndex
from puzzle_nodes.matching.windows.keypoints import Keypoints, find_keypoints
from puzzle_nodes.matching.windows.outlines import Outlines
from puzzle_nodes.matching.windows.pairs import fit_pairs
from puzzle_nodes.matching.windows.registration import FREE
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points, mirrored
from puzzle_nodes.model.plane.icp import HELD

WINDOW = 1.1
"""The length of a window in piece sizes. It holds a tab and its shoulders."""

SNUG = (FREE, FREE, FREE, 10.0, HELD)
"""A ridge that lets the gap differ a little from seam to seam."""

_WIDENING = (FREE, FREE, FREE, FREE, HELD)
_SAMPLE, _QUICK, _QUERIES, _MATES = 80, 24, 2500, 4
"""Pieces, those of a quick sample, keypoints, and the mates that are tried for each."""

_SETTLED = 0.003
_LEAST = NoiseModel(0.002, 0.03)
"""Even perfect outlines differ this much, once they are sampled."""

_SELECTED = 1.2
"""The best contacts are this many times as close as the usual true one."""

_RARE = 0.05
"""The share of the pieces whose best stranger sets the scale of the evidence."""

_MOST_WEIGHT = 0.5

_ROUGH = 0.1
"""The share of true seams that fit far worse than the usual one."""

_MOST_BONUS = 7.0

_KEYPOINTS_A_PIECE = 14


class Calibration:
    """`outlines` are the pieces', with the decoys' after them. `noise` is a first estimate."""

    def __init__(
        self, shapes: Sequence[Sequence[Points]], movable: Flags, quick: bool = False
    ) -> None:
        """`movable` are the pieces that may be laid against others. A `quick` sample is smaller."""
        count, rng = len(shapes), np.random.default_rng(0)
        sample = np.argsort(rng.random(count) + movable)[: _QUICK if quick else _SAMPLE]
        shapes = [*shapes, *([mirrored(ring) for ring in shapes[n]] for n in sample)]
        gap, surest = 0.0, 1 + min(len(sample), movable.sum()) // 2
        for rounds_left in reversed(range(2 if quick else 4)):
            outlines = Outlines(shapes, gap)
            keypoints = find_keypoints(outlines, WINDOW)
            keys = np.flatnonzero(np.isin(keypoints.piece, np.flatnonzero(movable)))
            index, queries = WindowIndex(outlines, keypoints, keys), _queries(keypoints, sample)
            pairs = fit_pairs(outlines, keypoints, index, queries, 2, _WIDENING)
            pairs = pairs[
                best_of_each(pairs.laid.piece, pairs.llr(outlines, NoiseModel()))[:surest]
            ]
            wider = float(np.median(pairs.gaps)) if len(pairs.gaps) else 0.0
            if abs(wider) < _SETTLED or not rounds_left:
                break
            gap += wider
        queries = np.append(queries, _queries(keypoints, np.arange(count, len(shapes))))
        self._tried = fit_pairs(outlines, keypoints, index, queries, _MATES // (1 + quick), SNUG)
        self.outlines, self._count, self._placements = (
            outlines,
            count,
            4 * keypoints.seams(keys),
        )
        best = pairs.contacts(outlines, NoiseModel())
        self.noise = self.noise_for(_SELECTED * best.distance, _SELECTED * best.angle)

    def noise_for(self, distances: Floats, angles: Floats) -> NoiseModel:
        """Return the model that suits these errors of true contacts."""
        noise, pairs = NoiseModel(), self._tried
        if len(distances):
            distance, angle = (1.48 * float(np.median(np.abs(e))) for e in (distances, angles))
            noise = NoiseModel(max(distance, _LEAST.distance), max(angle, _LEAST.angle))
        contacts, real = pairs.contacts(self.outlines, noise), pairs.walls < self._count
        # A built part gives as many chances as its keypoints would make pieces.
        parts = pairs.query // _KEYPOINTS_A_PIECE * self.outlines.large[pairs.walls]
        trial = parts * len(self.outlines.counts) + pairs.walls
        # A die that repeats a lopsided tab fits strangers better than it does mirror images.
        scores = noise.llr(contacts) / noise.weight
        best, winner = (
            best_of_each(pairs.query, scores),
            np.zeros(pairs.query.max(initial=0) + 1, int),
        )
        winner[pairs.query[best]] = pairs.laid.piece[best]
        nulls = [~real, real & (pairs.laid.piece != winner[pairs.query])]
        return _against_strangers(noise, scores, contacts.extent, trial, nulls, self._placements)


def _against_strangers(
    noise: NoiseModel,
    scores: Floats,
    extents: Floats,
    trial: Ints,
    nulls: Sequence[Flags],
    placements: float,
) -> NoiseModel:
    """Scale the evidence so that one stranger in N reaches an LLR of log N.

    Each `trial` is one piece against so many `placements` of others. `nulls` are the contacts
    that are known to be false, for one reason or another, and the stricter counts.
    """

    def reached(values: Floats, share: float) -> float:
        """Return what the best false contact exceeds in this share of the trials."""
        best = [values[null][best_of_each(trial[null], values[null])] for null in nulls]
        return max((float(np.quantile(b, 1 - share)) for b in best if len(b)), default=0.0)

    usual, rare = reached(scores, 0.5), reached(scores, _RARE)
    weight = min(_MOST_WEIGHT, math.log(placements / _RARE) / max(rare, 1))
    slope = float(np.clip(math.log(0.5 / _RARE) / max(rare - usual, 1), weight / 4, weight))
    bonuses = [
        -reached((slope * scores - math.log(_ROUGH * placements / share)) / (extents + 1e-6), share)
        for share in (0.5, _RARE)
    ]
    bonus = float(np.clip(min(bonuses), 0, _MOST_BONUS))
    return replace(noise, weight=weight, rough_weight=slope, rough_bonus=bonus)


def _queries(keypoints: Keypoints, pieces: Ints) -> Ints:
    return np.flatnonzero(np.isin(keypoints.piece, pieces))[:_QUERIES]
