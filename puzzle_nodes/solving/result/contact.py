"""Measure how outlines meet: the gap along each seam, and the area that any two share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.matching.neighbourhood import ranges, within_reach
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points, mirrored, to_xy, unit
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.piece import Piece

_SPACING = 0.09
"""Between the samples of an outline, in piece sizes. A small piece's lie closer."""

_SHALLOW = 0.02
"""Outlines that cross by less only touch. Along a long seam that would add up to an overlap."""

_FEWEST_SAMPLES, _SEAM_SAMPLES, _LEAF = 48, 12, 48

_BLOCK = 2048
"""Pieces, and pairs of them, are taken this many at a time, which bounds the memory."""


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
    outlines = _Sampled([_rings(pieces[n], size, n in down) for n in ids.tolist()], rotation)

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
    # In this order, one part of the tree is searched at a time.
    apart, overlaps = position[own] - position[other], np.zeros(len(own))
    for some in np.array_split(np.argsort(other), 1 + len(own) // _BLOCK):
        overlaps[some] = outlines.overlaps(own[some], other[some], apart[some], min(cut, 0))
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
        self.counts = np.array([sum(map(len, shape)) for shape in shapes])
        self.starts, total = np.cumsum(self.counts) - self.counts, self.counts.sum()
        self._points, self._normals = np.empty((2, total), np.complex64)
        self._steps = np.empty(total, np.float32)
        for start in range(0, len(shapes), _BLOCK):
            some = slice(start, start + _BLOCK)
            rings = [ring for shape in shapes[some] for ring in shape]
            points = np.concatenate(rings) * rotation[some].repeat(self.counts[some])
            lengths = np.array(list(map(len, rings)))
            place, ring = ranges(np.zeros(len(rings), int), lengths)
            first = np.arange(len(place)) - place
            ahead, behind = (points[first + (place + way) % lengths[ring]] for way in (1, -1))
            at = slice(self.starts[start], self.starts[start] + len(points))
            self._points[at], self._steps[at] = points, np.abs(ahead - points)
            self._normals[at] = unit(-1j * (ahead - behind))
        self.radii = np.maximum.reduceat(np.abs(self._points), self.starts).astype(float)
        axes = self._points.real, self._points.imag
        self._low = [np.minimum.reduceat(axis, self.starts) for axis in axes]
        self._high = [np.maximum.reduceat(axis, self.starts) for axis in axes]
        # Each piece has a stretch of the x axis to itself, so that one tree serves them all.
        self._homes = np.cumsum(8 * self.radii + 8) - 4 * self.radii
        housed = (self._points + self._homes.repeat(self.counts)).view(float).reshape(-1, 2)
        self._tree = KDTree(housed, _LEAF, balanced_tree=False)

    def overlaps(self, own: Ints, other: Ints, apart: Points, cut: float) -> Floats:
        """Return the area that each two pieces share. The first lies `apart` from the second."""
        samples, pair = ranges(self.starts[own], self.counts[own])
        points = self._points[samples] + apart[pair]
        facing = np.flatnonzero(self.may_hold(points, other[pair]))
        samples, pair = samples[facing], pair[facing]
        depths = cut - self.outside(points[facing], other[pair])
        areas = depths * (depths > _SHALLOW) * self._steps[samples]
        return np.asarray(np.bincount(pair, areas, len(own)), float)

    def may_hold(self, points: Points, pieces: Ints) -> Flags:
        x, y = points.real, points.imag
        inside = (x > self._low[0][pieces]) & (x < self._high[0][pieces])
        return inside & (y > self._low[1][pieces]) & (y < self._high[1][pieces])

    def outside(self, points: Points, pieces: Ints) -> Floats:
        """Return the signed distance of each point from its piece, negative inside it."""
        nearest = self._tree.query(to_xy(points + self._homes[pieces]))[1]
        return np.asarray(((points - self._points[nearest]) * self._normals[nearest].conj()).real)


def _rings(piece: Piece, size: float, face_down: bool) -> list[Points]:
    rings = [piece.outline, *(hole[::-1] for hole in piece.holes)]
    counts = [abs(ring[1] - ring[0]) * len(ring) / size / _SPACING for ring in rings]
    rings = [
        _samples(ring, min(len(ring), max(_FEWEST_SAMPLES, round(count)))) / size
        for ring, count in zip(rings, counts, strict=True)
    ]
    return list(map(mirrored, rings)) if face_down else rings


def _samples(curve: Points, count: int) -> Points:
    return curve[_evenly(len(curve), count)]


@lru_cache(maxsize=256)
def _evenly(length: int, count: int) -> Ints:
    return (2 * np.arange(count) + 1) * length // (2 * count)
