"""Measure how outlines meet: the gap along each seam, and the area that any two share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.neighbourhood import ranges, within_reach
from puzzle_nodes.model.cluster import Cluster
from puzzle_nodes.model.geometry import Flags, Floats, Ints, Points, mirrored, to_xy, unit
from puzzle_nodes.model.piece import Piece

_SPACING = 0.09
"""Between the samples of an outline, in piece sizes. A small piece's lie closer."""

_SHALLOW = 0.02
"""Outlines that cross by less only touch. Along a long seam that would add up to an overlap."""

_FEWEST_SAMPLES, _SEAM_SAMPLES = 48, 12


@dataclass(frozen=True, eq=False)
class Contact:
    """Lengths are in piece sizes, and pieces are named by id."""

    matched: Ints
    """(m, 2) the pieces of each match, cluster by cluster."""
    gaps: Floats
    """The median error along each, beyond the width of the cut. Zero if it is no seam."""
    near: Ints
    """(n, 2) the pieces of one cluster that are within each other's reach."""
    overlaps: Floats
    """The area that each such pair shares."""


def measure_contact(
    pieces: Mapping[int, Piece], clusters: Sequence[Cluster], size: float
) -> Contact:
    ids = np.array([piece for cluster in clusters for piece in cluster.poses])
    poses = [pose for cluster in clusters for pose in cluster.poses.values()]
    position, row = np.array([pose.position for pose in poses]), np.zeros(ids.max() + 1, int)
    rotation, row[ids] = np.exp(1j * np.array([pose.angle for pose in poses])), range(len(ids))
    down = {piece for cluster in clusters for piece in cluster.mirrored}
    shapes = [_rings(pieces[n], size, n in down) for n in ids.tolist()]
    outlines = _Sampled(shapes, rotation)

    matches = [match for cluster in clusters for match in cluster.matches]
    matched, gaps = np.array([(m.piece, m.other) for m in matches]), np.zeros(len(matches))
    seam = np.array([match.is_seam for match in matches])
    own, other = row[matched[seam].T][..., None]
    points = np.array([_samples(m.stretch, _SEAM_SAMPLES) for m in matches if m.is_seam])
    points, apart = points * rotation[own], position[own] - position[other]
    # A stretch only says where to look. The distance to both outlines is measured from there.
    widths = outlines.outside(points, own) + outlines.outside(points + apart, other)
    cut = float(np.median(widths))
    gaps[seam] = np.median(np.abs(widths - cut), axis=1) + 1e-9

    # The clusters are moved apart, as each has its own frame.
    cluster = np.repeat(np.arange(len(clusters)), [len(each.poses) for each in clusters])
    radii, counts = outlines.radii, outlines.counts
    places = position + cluster * 4 * (np.abs(position) + radii).max()
    own, other = within_reach(places, radii, places, radii)
    rank = counts * len(ids) + np.arange(len(ids))
    own, other = own[rank[own] < rank[other]], other[rank[own] < rank[other]]
    samples, pair = ranges(outlines.starts[own], counts[own])
    apart = position[own] - position[other]
    points = outlines.points[samples] + apart[pair]
    facing = np.flatnonzero(outlines.may_hold(points, other[pair]))
    samples, pair = samples[facing], pair[facing]
    depths = min(cut, 0) - outlines.outside(points[facing], other[pair])
    overlaps = np.bincount(pair, depths * (depths > _SHALLOW) * outlines.steps[samples], len(own))
    # Two outlines that coincide hardly cross each other, but one holds the other's centroid.
    depths = -outlines.outside(np.zeros(len(ids), complex), np.arange(len(ids)))[own]
    stacked = (depths > _SPACING) & outlines.may_hold(apart, other)
    stacked[stacked] = -outlines.outside(apart[stacked], other[stacked]) > depths[stacked] / 2
    return Contact(
        matched, gaps, ids[np.stack([own, other], axis=1)], np.where(stacked, 1, overlaps)
    )


class _Sampled:
    """The pieces' outlines end to end, each turned as it lies, about its own centroid."""

    def __init__(self, shapes: Sequence[Sequence[Points]], rotation: Points) -> None:
        rings = [ring for shape in shapes for ring in shape]
        self.counts = np.array([sum(map(len, shape)) for shape in shapes])
        self.starts, lengths = np.cumsum(self.counts) - self.counts, np.array(list(map(len, rings)))
        piece = np.repeat(np.arange(len(shapes)), self.counts)
        self.points = np.concatenate(rings) * rotation[piece]
        place, ring = ranges(np.zeros(len(rings), int), lengths)
        first = np.arange(len(place)) - place
        ahead, behind = (self.points[first + (place + way) % lengths[ring]] for way in (1, -1))
        self.steps, self._normals = np.abs(ahead - self.points), unit(-1j * (ahead - behind))
        self.radii = np.maximum.reduceat(np.abs(self.points), self.starts)
        self._low = np.minimum.reduceat(to_xy(self.points), self.starts).T
        self._high = np.maximum.reduceat(to_xy(self.points), self.starts).T
        # Each piece has a stretch of the x axis to itself, so that one tree serves them all.
        self._homes = np.cumsum(8 * self.radii + 8) - 4 * self.radii
        self._tree = KDTree(to_xy(self.points + self._homes[piece]), balanced_tree=False)

    def may_hold(self, points: Points, pieces: Ints) -> Flags:
        x, y = points.real, points.imag
        inside = (x > self._low[0][pieces]) & (x < self._high[0][pieces])
        return inside & (y > self._low[1][pieces]) & (y < self._high[1][pieces])

    def outside(self, points: Points, pieces: Ints) -> Floats:
        """Return the signed distance of each point from its piece, negative inside it."""
        nearest = self._tree.query(to_xy(points + self._homes[pieces]))[1]
        return np.asarray(((points - self.points[nearest]) * self._normals[nearest].conj()).real)


def _rings(piece: Piece, size: float, face_down: bool) -> list[Points]:
    rings = [piece.outline, *(hole[::-1] for hole in piece.holes)]
    counts = [abs(ring[1] - ring[0]) * len(ring) / size / _SPACING for ring in rings]
    rings = [
        _samples(ring, min(len(ring), max(_FEWEST_SAMPLES, round(count)))) / size
        for ring, count in zip(rings, counts, strict=True)
    ]
    return list(map(mirrored, rings)) if face_down else rings


def _samples(curve: Points, count: int) -> Points:
    return curve[(2 * np.arange(count) + 1) * len(curve) // (2 * count)]
