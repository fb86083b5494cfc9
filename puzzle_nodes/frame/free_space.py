"""The part of the frame that is still free, as regions, and what a piece leaves of one.

Every piece is laid against a region's edge, so no region ever has a hole.
"""

import math
from itertools import pairwise

import numpy as np

from puzzle_nodes.frame.polygons import angle_errors, inner_angles, tidied
from puzzle_nodes.model.plane.geometry import Flags, Floats, Points, edges_of, shifted, signed_area

_Contact = tuple[float, float, complex]
"""How far round the region and round the piece it is, in edges, and the point itself."""


class Region:
    def __init__(self, points: Points, slack: float) -> None:
        self.points, self._slack = points, slack
        self.edges = edges_of(points)
        self.lengths = np.abs(self.edges)
        self.angles, self.angle_errors = inner_angles(points), angle_errors(points, slack)
        self.convex: Flags = self.angles < math.pi
        self.area = signed_area(points)

    def holds(self, probes: Points) -> Flags:
        """Return for each row of points whether all of them are inside. NaN counts as inside."""
        starts = self.points - probes[..., None]
        ends = starts + self.edges
        rising = ends.imag > 0
        crossed = (rising != (starts.imag > 0)) & (rising == ((starts.conj() * ends).imag > 0))
        return np.asarray(((crossed.sum(axis=-1) & 1 == 1) | np.isnan(probes)).all(axis=-1))

    def without(self, piece: Points) -> "list[Region] | None":
        """Return the regions that a piece leaves, or None if it does not lie within this one.

        Between each two places where they touch, the two outlines enclose what is left there.
        """
        contacts = self._contacts(piece)
        if contacts is None or len(contacts) < 2:
            return None
        steps = list(pairwise([*contacts, contacts[0]]))
        if sum(end[1] <= start[1] for start, end in steps) != 1:
            return None
        own, theirs, left = self.points.tolist(), piece.tolist(), []
        for start, end in steps:
            out, back = _between(own, start[0], end[0]), _between(theirs, start[1], end[1])
            if ring := tidied([start[2], *out, end[2], *back[::-1]], self._slack):
                left.append(Region(np.array(ring), self._slack))
                if left[-1].area < 0:
                    return None
        return left

    def _contacts(self, piece: Points) -> list[_Contact] | None:
        """Return where the outlines touch, in the region's order, or None if they cross."""
        slack, edges = self._slack, edges_of(piece)
        lengths, offsets = np.abs(edges), piece[:, None] - self.points
        # Each vertex of the one, in the frame of each edge of the other.
        theirs = offsets * (self.edges.conj() / self.lengths)
        own = -offsets.T * (edges.conj() / lengths)
        if (_straddling(theirs.imag, slack) & _straddling(own.imag, slack).T).any():
            return None
        distances = np.abs(offsets)
        contacts: list[_Contact] = []
        met, meeting = set(), set()
        for at, vertex in _near(distances, distances <= slack):
            if vertex not in met:
                contacts.append((vertex, at, complex(self.points[vertex])))
                met.add(vertex)
                meeting.add(at)
        for at, edge in _on_edges(theirs, self.lengths, slack):
            if at not in meeting:
                share = theirs[at, edge].real / self.lengths[edge]
                point = complex(self.points[edge] + share * self.edges[edge])
                contacts.append((edge + share, at, point))
        for vertex, edge in _on_edges(own, lengths, slack):
            if vertex not in met:
                share = own[vertex, edge].real / lengths[edge]
                contacts.append((vertex, edge + share, complex(self.points[vertex])))
        return sorted(contacts, key=lambda contact: contact[:2])


def _straddling(heights: Floats, slack: float) -> Flags:
    """Return whether each edge of one polygon has its ends clear on both sides of each line."""
    sides = np.sign(heights) * (np.abs(heights) > slack)
    return np.asarray(sides * shifted(sides, 1) < 0)


def _on_edges(local: Points, lengths: Floats, slack: float) -> list[tuple[int, int]]:
    heights = np.abs(local.imag)
    return _near(heights, (heights <= slack) & (local.real > 0) & (local.real < lengths))


def _near(distances: Floats, allowed: Flags) -> list[tuple[int, int]]:
    """Return the nearest allowed column of each row that has one."""
    rows, columns = allowed.nonzero()
    found = zip(distances[allowed].tolist(), rows.tolist(), columns.tolist(), strict=True)
    return sorted({row: column for _, row, column in sorted(found, reverse=True)}.items())


def _between(ring: list[complex], start: float, end: float) -> list[complex]:
    end += len(ring) * (end < start)
    return (2 * ring)[math.floor(start) + 1 : math.ceil(end)]
