"""Measure polygons. A polygon is its vertices, counter-clockwise, with none repeated."""

import math
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points, edges_of, shifted, unit

_STEEPEST = 0.25
"""Edges whose slopes differ by more than this cross, and do not run side by side."""


def inner_angles(polygon: Points) -> Floats:
    edges = edges_of(polygon)
    return np.asarray(math.pi - np.angle(edges / shifted(edges, -1)))


def angle_errors(polygon: Points, tolerance: float) -> Floats:
    """Return how far each inner angle may be off, if the vertices are by up to `tolerance`."""
    tilts = tolerance / 2 / np.abs(edges_of(polygon))
    return np.asarray(tilts + shifted(tilts, -1))


def area_error(polygon: Points, tolerance: float) -> float:
    return float(np.abs(edges_of(polygon)).sum()) * tolerance / 2


def span_of(polygon: Points) -> float:
    """Return the greatest distance between two of its points."""
    return float(np.abs(polygon[:, None] - polygon).max())


def most_in_line(polygon: Points, tolerance: float) -> int:
    """Return how many of its edges can lie along one straight wall."""
    edges = edges_of(polygon)
    ways = unit(edges)[:, None].conj()
    starts, runs = (polygon - polygon[:, None]) * ways, edges * ways
    reach = tolerance * (2 + np.abs(starts) / np.abs(edges)[:, None])
    level = (np.abs(starts.imag) <= reach) & (np.abs((starts + runs).imag) <= reach + tolerance)
    return int((level & (runs.real > 0)).sum(axis=1).max())


def tidied(vertices: list[complex], tolerance: float) -> list[complex]:
    """Return a ring without straight vertices, repeated ones and spikes. A sliver leaves none."""
    ring, at, sound = list(vertices), 0, 0
    while sound < len(ring) > 2:
        at %= len(ring)
        back, ahead = ring[at] - ring[at - 1], ring[(at + 1) % len(ring)] - ring[at]
        longest = max(abs(back), abs(ahead), abs(back + ahead))
        if abs((back.conjugate() * ahead).imag) <= tolerance * longest:
            del ring[at]
            at, sound = at - 1, 0
        else:
            at, sound = at + 1, sound + 1
    return ring if len(ring) > 2 else []


@dataclass(frozen=True, eq=False)
class Seams:
    """Both ends of each stretch along which an edge of one polygon runs beside one of another."""

    points: Points
    """On the first polygon."""
    normals: Points
    """Out of the first polygon."""
    gaps: Floats
    """From there to the other's edge. It is negative where they overlap."""


def seams_between(polygon: Points, other: Points, reach: float) -> Seams:
    """`other` runs the opposite way along a seam."""
    edges = edges_of(polygon)
    lengths, ways = np.abs(edges)[:, None], unit(edges)[:, None]
    heads = (other - polygon[:, None]) * ways.conj()
    tails = np.concatenate((heads[:, 1:], heads[:, :1]), axis=1)
    run = heads - tails
    along = np.stack([np.maximum(tails.real, 0), np.minimum(heads.real, lengths)])
    gaps = -(
        tails.imag + (along - tails.real) * run.imag / np.where(run.real > 0, run.real, np.inf)
    )
    beside = (along[1] - along[0] > reach) & (np.abs(gaps) < reach).all(axis=0)
    beside &= np.abs(run.imag) < _STEEPEST * run.real
    own = np.nonzero(beside)[0]
    points = polygon[own] + along[:, beside] * ways[own, 0]
    return Seams(points.ravel(), np.tile(-1j * ways[own, 0], 2), gaps[:, beside].ravel())
