"""The ways in which the pieces can stand in a corner. Alike pieces and alike ways count once."""

import cmath
import math
from dataclasses import dataclass

import numpy as np
import shapely

from puzzle_nodes.frame.polygons import angle_errors, inner_angles
from puzzle_nodes.frame.puzzle import FramePuzzle
from puzzle_nodes.model.plane.geometry import (
    Floats,
    Points,
    edges_of,
    fit_rigid,
    from_xy,
    mirrored,
    shifted,
    signed_area,
)
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.plane.shapes import shape_of

_PROBES = 12
_PROBE_DEPTH = 0.02
"""In piece sizes. Probes are also deeper than any error could shift them."""


@dataclass(frozen=True)
class Placement:
    """Where a piece lies. If it is flipped, it is first mirrored left to right."""

    piece: int
    pose: Pose
    flipped: bool

    def moved(self, pose: Pose, flipped: bool) -> "Placement":
        """Return where it lies once all around it is flipped, or not, and put in a pose."""
        own = Pose(-self.pose.position.conjugate(), -self.pose.angle) if flipped else self.pose
        return Placement(self.piece, pose @ own, self.flipped != flipped)


@dataclass(frozen=True, eq=False)
class Stance:
    """A piece with a convex vertex at the origin, and the edge from there along the x axis."""

    points: Points
    flipped: bool
    stance_from_piece: Pose
    """Of the piece as it was given, or of its mirror image left to right if it is `flipped`."""


class Stances:
    """The arrays have a row for each of `all`. A kind is a group of identical pieces."""

    def __init__(self, puzzle: FramePuzzle) -> None:
        self._slack = slack = puzzle.slack
        self.rings = [puzzle.ring(piece) for piece in puzzle.pieces]
        self._own = [_stances_of(ring, puzzle.flip) for ring in self.rings]
        self.members: list[list[int]] = []
        """The pieces of each kind."""
        for number, own in enumerate(self._own):
            kind = next((k for k in self.members if self._among(own[0], self._own[k[0]])), None)
            if kind is None:
                self.members.append(kind := [])
            kind.append(number)
        self.all: list[Stance] = []
        kinds = []
        for index, (first, *_) in enumerate(self.members):
            distinct: list[Stance] = []
            for stance in self._own[first]:
                distinct += [] if self._among(stance, distinct) else [stance]
            self.all += distinct
            kinds += [index] * len(distinct)
        self.kinds = np.array(kinds)
        shapes = [stance.points for stance in self.all]
        self.angles = np.array([inner_angles(shape)[0] for shape in shapes])
        self.angle_errors = np.array([angle_errors(shape, slack)[0] for shape in shapes])
        self.lengths = np.abs(np.array([edges_of(shape)[[0, -1]] for shape in shapes]))
        """Of the edges after the vertex, and before it."""
        self.areas = np.array([signed_area(shape) for shape in shapes])
        self.probes = np.array([_probes(shape, slack) for shape in shapes])
        """Points well inside."""

    def place(self, piece: int, stance: int, frame_from_stance: Pose) -> tuple[Pose, bool]:
        """Return where a piece lies if it takes its kind's stance, and whether it is flipped."""
        wanted = self.all[stance].points
        own = [each for each in self._own[piece] if len(each.points) == len(wanted)]
        misfits = _misfits(wanted, own)
        best = own[int(np.argmax(misfits <= max(misfits.min(), self._slack / 2)))]
        turn, shift = map(complex, fit_rigid(best.points, wanted))
        return frame_from_stance @ Pose(
            shift, cmath.phase(turn)
        ) @ best.stance_from_piece, best.flipped

    def _among(self, stance: Stance, others: list[Stance]) -> bool:
        others = [other for other in others if len(other.points) == len(stance.points)]
        return bool(others and _misfits(stance.points, others).min() <= self._slack / 2)


def _stances_of(ring: Points, flip: bool) -> list[Stance]:
    stances = []
    for flipped in (False, True)[: 1 + flip]:
        shape = mirrored(ring) if flipped else ring
        edges = edges_of(shape)
        for vertex in np.flatnonzero(inner_angles(shape) < math.pi).tolist():
            pose = Pose(complex(shape[vertex]), cmath.phase(edges[vertex])).inverse()
            stances.append(Stance(pose.apply(shifted(shape, vertex)), flipped, pose))
    return stances


def _misfits(points: Points, others: list[Stance]) -> Floats:
    moving = np.array([other.points for other in others])
    turns, shifts = fit_rigid(moving, points)
    return np.abs(moving * turns[:, None] + shifts[:, None] - points).max(axis=1)


def _probes(shape: Points, slack: float) -> Points:
    polygon = shape_of(shape)
    error = slack * (2 + float(np.abs(shape).max() / abs(shape[1])))
    core = polygon.buffer(-max(error, _PROBE_DEPTH * math.sqrt(polygon.area)), join_style="mitre")
    if core.is_empty:
        return np.full(_PROBES, np.nan, complex)
    corners = from_xy(shapely.get_coordinates(core))
    along = from_xy(shapely.get_coordinates(core.segmentize(core.length / _PROBES)))
    points = np.array(list(dict.fromkeys([*corners.tolist(), *along.tolist()])))
    return np.resize(points, _PROBES)
