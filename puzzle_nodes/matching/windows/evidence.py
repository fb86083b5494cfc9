"""The log-likelihood ratio of a contact, from how closely two outlines follow each other.

Mates lie together and then part at once, where a third piece comes between them. Strangers
drift apart and leave a sliver, or cross.
"""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.statistics import log_t
from puzzle_nodes.matching.windows.outlines import Outlines
from puzzle_nodes.matching.windows.registration import FACING, Probes, residuals
from puzzle_nodes.matching.windows.rings import STEP
from puzzle_nodes.model.plane.geometry import Floats, Ints

_SLIVER, _DEEP = 0.12, 0.05
"""In piece sizes. No piece fits into a narrower gap, and no tracing explains a deeper overlap."""

_STRANGERS = 4.0
"""Strangers that were fitted together differ this many times as much as mates."""

_CROSSING = 1.0
"""What a point inside the other piece costs, in nats."""

_VOID, _MOUTH = 0.4, 0.5
"""A contact that breaks off for this long, and resumes within this distance, closes off a void."""

_DAMAGED = 4.5
"""What that costs, in nats. Between mates it takes a broken tab, as one in a hundred may have."""

_OUTLIER = 12
"""A tab that was traced with its side wall lies up to this many deviations inside its mate."""

_BENT = 2.0
"""A contact counts in full if it turns by this many radians for each piece size of its length."""

_STRAIGHT, _LONG = 4.5, 0.6
"""A straight contact suits every other straight edge. That it lies just where the piece's other
seams put it is worth this LLR, once it is this long."""

_WHOLE_SEAM = 1.4


@dataclass(frozen=True)
class NoiseModel:
    distance: float = 0.004
    """The deviation of the distance between mates, in piece sizes."""
    angle: float = 0.06
    """That of the angle between their outlines."""
    weight: float = 0.25
    """What one point's LLR counts for. It is under one, as the errors of neighbours are related."""
    rough_weight: float = 0.25
    rough_bonus: float = 0.0
    """Some mates fit badly, being worn or badly traced. Where strangers fit worse still, such a
    contact counts by this smaller weight, and gains this LLR for each whole seam's length."""

    def llr(self, contacts: "Contacts") -> Floats:
        rough = self.rough_weight * contacts.score + self.rough_bonus * contacts.extent
        shape = np.maximum(self.weight * contacts.score, rough)
        return shape + _STRAIGHT * contacts.straight - contacts.against


@dataclass(frozen=True, eq=False)
class Contacts:
    """Pieces against walls."""

    score: Floats
    """The sum of its points' LLRs."""
    extent: Floats
    """From 0 to 1: how much of a seam with a tab it amounts to."""
    straight: Floats
    """From 0 to 1: how much of a straight seam that closes."""
    against: Floats
    """What it costs that points lie inside the wall, and that voids lie between the two."""
    length: Floats
    pair: Ints
    """For each point in contact: whose it is, the point, the wall's point, and the two errors."""
    point: Ints
    wall_point: Ints
    distance: Floats
    angle: Floats


def measure(
    outlines: Outlines, laid: Posed, walls: Ints, noise: NoiseModel, gaps: Floats, probes: Probes
) -> Contacts:
    """Return the contacts of pieces that are `laid` in their walls' frames, less these gaps."""
    count = len(laid)
    distance, across, nearest = residuals(outlines, laid, walls, probes)
    distance -= gaps[probes.pair]
    angle = np.angle(-across * outlines.normals[probes.point].conj())
    # A piece that lies on one of the same shape is never deep inside it.
    deep = max(_DEEP, _OUTLIER * noise.distance)
    inside = distance < np.where(np.abs(angle) > np.pi - FACING, _DEEP / 2, -deep)
    close = np.flatnonzero((distance > -_DEEP) & (distance < _SLIVER) & (np.abs(angle) < FACING))
    pair, point, nearest = probes.pair[close], probes.point[close], nearest[close]
    distance, angle = distance[close], angle[close]
    llrs = (_llr(distance, noise.distance) + _llr(angle, noise.angle)) / 2
    shared = np.sqrt(np.maximum(-outlines.bends[point] * outlines.bends[nearest], 0))
    points = np.bincount(pair, minlength=count)
    bent = np.clip(np.bincount(pair, shared, count) / (_BENT * np.maximum(points, 1)), 0, 1)
    score = bent * np.bincount(pair, np.maximum(llrs, 0), count)
    score += np.bincount(pair, np.minimum(llrs, 0), count)
    length = points * STEP
    extent = np.minimum(bent * length / _WHOLE_SEAM, 1)
    closed = np.bincount(pair, np.sign(llrs), count).clip(0) / np.maximum(points, _LONG / STEP)
    voids = np.bincount(_voids(outlines, pair, point), minlength=count)
    against = _CROSSING * np.bincount(probes.pair[inside], minlength=count) + _DAMAGED * voids
    straight = closed * (1 - bent) * (voids == 0)
    return Contacts(score, extent, straight, against, length, pair, point, nearest, distance, angle)


def _voids(outlines: Outlines, pair: Ints, point: Ints) -> Ints:
    """Return the pair of each void that these points of contact close off, as two blanks do."""
    starts = np.flatnonzero(np.diff(pair, prepend=-1))
    after = np.arange(1, len(pair) + 1)
    after[np.roll(starts, -1) - 1] = starts
    here, there = point, point[after]
    skipped = (there - here) % outlines.ring_length[here] * STEP
    narrow = np.abs(outlines.points[there] - outlines.points[here]) < _MOUTH
    return pair[narrow & (skipped > _VOID) & (skipped < _WHOLE_SEAM)]


def _llr(errors: Floats, deviation: float) -> Floats:
    return log_t(errors, deviation) - log_t(errors, _STRANGERS * deviation)
