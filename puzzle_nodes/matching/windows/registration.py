"""Fit many pieces at once by ICP, each to the walls that it is laid beside."""

from dataclasses import dataclass

import numpy as np

from puzzle_nodes.matching.posed import Posed
from puzzle_nodes.matching.windows.outlines import Outlines
from puzzle_nodes.model.plane.geometry import Flags, Floats, Ints, Points
from puzzle_nodes.model.plane.icp import HELD, Correspondences, icp

_NEAR = 0.14
"""Only the points that start this near to a wall take part, in piece sizes."""

FACING = 0.6
"""Two outlines face each other where their normals are opposite to within this many radians."""

FREE = 0.02
"""The ridge weight of a free parameter. With none, a piece would slide along a straight seam."""

RIGID = (FREE, FREE, FREE, HELD, HELD)
"""The parameters are x, y, the angle, an even gap and the scale."""


@dataclass(frozen=True, eq=False)
class Probes:
    """The points of some pieces that are near or inside their walls."""

    point: Ints
    pair: Ints
    """Which piece and wall each belongs to."""
    depth: Floats
    """Roughly how far inside the wall it began."""

    def __getitem__(self, which: Flags | slice) -> "Probes":
        return Probes(self.point[which], self.pair[which], self.depth[which])


def probes_of(outlines: Outlines, laid: Posed, walls: Ints, stride: int) -> Probes:
    """Return every `stride`th such point of pieces that are `laid` in their walls' frames."""
    points, pair = outlines.points_of(laid.piece, stride)
    rough = outlines.rough_distances(walls[pair], _places(outlines, laid, points, pair))
    near = np.flatnonzero(rough < _NEAR)
    return Probes(points[near], pair[near], -rough[near])


def residuals(
    outlines: Outlines, laid: Posed, walls: Ints, probes: Probes
) -> tuple[Floats, Points, Ints]:
    """Return each probe's distance from its wall, the wall's normal, and its nearest point.

    The normal is in the frame of the probe's piece.
    """
    places = _places(outlines, laid, probes.point, probes.pair)
    distances, nearest, normals = outlines.distances(walls[probes.pair], places)
    back = (np.abs(laid.rotation) / laid.rotation).astype(np.complex64)
    return distances, normals * back[probes.pair], nearest


def register(
    outlines: Outlines,
    moving: Posed,
    walls: Posed,
    owner: Ints,
    probes: Probes,
    scales: tuple[float, ...],
    ridge: tuple[float, ...] = RIGID,
) -> tuple[Posed, Floats]:
    """Return the moving pieces fitted to their walls, and the gap that each leaves.

    `owner` is the moving piece of each wall. There is one step for each of the Cauchy loss's
    `scales`. A piece's scale, if it is not held, becomes the modulus of its rotation.
    """
    own, normals = outlines.points[probes.point], outlines.normals[probes.point]
    body = owner[probes.pair]

    def nearest(rotation: Points, position: Points) -> Correspondences:
        laid = Posed(moving.piece, rotation, position)[owner].seen_from(walls)
        errors, across, _ = residuals(outlines, laid, walls.piece, probes)
        facing = (across * normals.conj()).real < -np.cos(FACING)
        return Correspondences(body, own, across, errors, facing)

    fit = icp(moving.rotation, moving.position, nearest, zip(scales), ridge, redescending=True)
    return Posed(moving.piece, fit.rotation, fit.position), fit.gap


def _places(outlines: Outlines, laid: Posed, points: Ints, pair: Ints) -> Points:
    rotation, position = laid.rotation.astype(np.complex64), laid.position.astype(np.complex64)
    return outlines.points[points] * rotation[pair] + position[pair]
