"""Where every piece really is."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Flags, Floats, Points, to_xy
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.sim.puzzles.stock import StockPiece
from puzzle_nodes.sim.settings import TIPPED, Faults, SimSettings
from puzzle_nodes.sim.table.floor_plan import plan_floor
from puzzle_nodes.sim.table.seating import Leeway, drop_in

_ARMS_LENGTH_MM = 1.5
"""Pieces farther apart than this cannot touch while one of them drops in."""

_JOINED = 0.1
"""Two pieces are joined if this share of an outline runs within that length of the other."""

_NUDGE_SHARES = (1, 0.5, 0.25)
"""A nudge that would end in an overlap stops short."""

_SHELF_MM = 40.0


class Table:
    """It ends at (0, 0). Pieces that are not on it lie on a shelf beyond."""

    def __init__(
        self,
        pieces: Sequence[StockPiece],
        settings: SimSettings,
        faults: Faults,
        rng: np.random.Generator,
    ) -> None:
        self._settings, self._faults, self._rng, self._face_up = settings, faults, rng, pieces
        (own,) = rng.spawn(1)  # so that a seed keeps giving the scatter of stored jobs
        share = settings.face_down_share * (
            settings.scatter == TIPPED and settings.supply == "spread"
        )
        self.face_down: Flags = own.permutation(len(pieces)) < round(share * len(pieces))
        self.pieces = pieces = [
            piece.face_down() if down else piece
            for piece, down in zip(pieces, self.face_down, strict=True)
        ]
        """As they lie."""
        self.seated: Flags = np.zeros(len(pieces), bool)
        """Laid by the arm, flat on the table, and joined to another such piece."""
        self.raised: Flags = np.zeros(len(pieces), bool)
        """Lying on top of another."""
        self.away: Flags = np.zeros(len(pieces), bool)
        """On the nozzle, or off the table."""
        self._laid: Flags = np.zeros(len(pieces), bool)
        self.radii = np.array([np.abs(piece.outline_mm).max() for piece in pieces])
        self.poses, self._centres = [Pose()] * len(pieces), np.zeros(len(pieces), complex)
        self._angles = np.zeros(len(pieces))
        self.history: list[tuple[int, Pose, bool, bool]] = []
        """Each piece that came to lie somewhere: where, whether laid, and whether raised."""

        order = rng.permutation(len(pieces)).tolist()
        plan = plan_floor([pieces[number].outline_mm for number in order], settings, rng)
        self.travel_mm, self.window_mm = plan.travel_mm, plan.window_mm
        for number, pose in zip(order, plan.poses, strict=False):
            self._put(number, pose)
        for number in order[len(plan.poses) :]:
            self.shelve(number)
        self.raised[order[len(order) - plan.on_top :]] = True
        self.first_poses, self.history = list(self.poses), []
        way = 1j ** own.uniform(0, 4)
        across_mm = abs(way.real) * self.travel_mm.real + abs(way.imag) * self.travel_mm.imag
        self._slope = faults.level_error_mm / across_mm * way
        self._thicker_mm = faults.thickness_error_mm * own.uniform(-1, 1, len(pieces))
        curls = np.sqrt(faults.warp_mm * own.random(len(pieces))) / self.radii
        self._curls = curls * 1j ** own.uniform(0, 4, len(pieces))

    def rows(self) -> Floats:
        """Return all that can change, with a row for each piece."""
        flags = self.seated, self.raised, self.away, self._laid, self.face_down
        return np.column_stack([to_xy(self._centres), self._angles, *flags])

    def restore(self, rows: Floats) -> None:
        flags = rows[:, 3:].T.astype(bool)
        self.seated, self.raised, self.away, self._laid, self.face_down = flags
        for number, (x, y, angle) in enumerate(rows[:, :3].tolist()):
            if not self.face_down[number]:
                self.pieces[number] = self._face_up[number]
            self._put(number, Pose(complex(x, y), angle))
            if self.poses[number] != self.first_poses[number]:
                self._note(number)

    def level_mm(self, points: Any) -> Any:
        """Return how far the table is above its own middle, at one point or at many."""
        return ((points + self.travel_mm / 2) * self._slope).real

    def uneven_mm(self, number: int, own: Points) -> Floats:
        """Return how far points of a piece, in its own frame, are above those of a perfect one."""
        return np.asarray(self._thicker_mm[number] + (own * self._curls[number]).real ** 2)

    def turn_over(self, number: int, pose: Pose) -> None:
        """Have a piece that lay face down lie here, face up."""
        self.pieces[number], self.face_down[number] = self._face_up[number], False
        self.drop(number, pose)

    @property
    def extent(self) -> Box:
        """The table, and any sections that were joined beside it."""
        joined = (
            self._centres[self.seated & self.away] + self.radii.max() * np.c_[[1 + 1j, -1 - 1j]]
        )
        return Box.around(np.append(joined, [0, -self.travel_mm]))

    def outline(self, number: int) -> Points:
        return self.poses[number].apply(self.pieces[number].outline_mm)

    def near(self, point: complex, distance: float) -> list[int]:
        """Return the pieces on the table that may come within this distance of a point."""
        close = np.abs(self._centres - point) < self.radii + distance
        return list(map(int, np.flatnonzero(close & ~self.away)))

    def along(self, start: complex, end: complex, distance: float) -> list[int]:
        """Return the pieces on the table that come within this distance of a straight way."""
        way = shapely.LineString(to_xy(np.array([start, end])))
        near = self.near((start + end) / 2, abs(end - start) / 2 + distance)
        return [n for n in near if way.distance(shape_of(self.outline(n))) <= distance]

    def within(self, area: Box) -> list[int]:
        near = self.near(area.centre, abs(area.size) / 2)
        return [number for number in near if area.contains(self.poses[number].position)]

    def lift(self, nozzle: complex, height_mm: float = -math.inf) -> int | None:
        """Take up the piece on which the whole nozzle rests, unless another lies on it.

        The cup reaches down to this height above the faces in the middle of the table.
        """
        number = self._beneath(nozzle)
        if number is None:
            return None
        own = np.array(self.poses[number].inverse().apply(nozzle))
        if height_mm > self.level_mm(nozzle) + self.uneven_mm(number, own):
            return None
        shape, point = shape_of(self.outline(number)), shapely.Point(nozzle.real, nozzle.imag)
        if (
            not shape.contains(point)
            or shape.exterior.distance(point) < self._settings.nozzle_radius_mm
        ):
            return None
        if not self.raised[number] and self._under_another(number):
            return None
        self.away[number], self.seated[number], self.raised[number] = True, False, False
        return number

    def lay(self, number: int, pose: Pose, wiggled: bool = False) -> None:
        """Let go of a piece here. It drops in, or lies on top."""
        self._settle(number, pose, wiggled, laid=True)

    def drop(self, number: int, pose: Pose) -> None:
        """Have a piece come to lie here that the arm did not lay."""
        self._settle(number, pose, wiggled=False, laid=False)

    def wiggle(self, nozzle: complex) -> None:
        """Rub the piece under the nozzle, which may work it in."""
        number = self._beneath(nozzle)
        if number is not None and self.raised[number]:
            self.lay(number, self.poses[number], wiggled=True)

    def shelve(self, number: int) -> None:
        self.seated[number] = self.raised[number] = self._laid[number] = False
        self.carry_off(number, Pose(_SHELF_MM * complex(-(number % 100), 10 + number // 100)))

    def carry_off(self, number: int, pose: Pose) -> None:
        self.away[number] = True
        self._put(number, pose)
        self._note(number)

    def _settle(self, number: int, pose: Pose, wiggled: bool, laid: bool) -> None:
        self._put(number, pose)
        self.away[number], moves = False, None
        neighbours = self._beside(number)
        around = {near: self._beside(near) for near in neighbours}
        beyond = {far for beside in around.values() for far in beside} - {number, *neighbours}
        if not self._under_another(number):
            moves = drop_in(
                self._solid(number),
                [self._solid(other) for other in neighbours],
                [self._solid(other) for other in sorted(beyond)],
                Leeway.of(self._settings, wiggled),
            )
        self._laid[number], self.raised[number], self.seated[number] = laid, moves is None, False
        for moved, move in zip([number, *neighbours], moves or [], strict=False):
            self._put(moved, move @ self.poses[moved])
        for other in neighbours if moves and laid else ():
            self._nudge(other, {number, *around[other]})
            if self._laid[other] and self._joined(number, other):
                self.seated[[number, other]] = True
        self._note(number)

    def _nudge(self, number: int, others: set[int]) -> None:
        shift = complex(*self._rng.normal(0, self._faults.nudge_mm, 2))
        shapes = [shape_of(self._solid(other)) for other in others]
        for share in _NUDGE_SHARES if shift else ():
            if not shapely.intersects(shape_of(self._solid(number) + shift * share), shapes).any():
                self._put(number, Pose(shift * share) @ self.poses[number])
                return

    def _joined(self, one: int, other: int) -> bool:
        gaps = np.abs(self._solid(one)[::4, None] - self._solid(other)[::2]).min(axis=1)
        return bool((gaps < _ARMS_LENGTH_MM).mean() >= _JOINED)

    def _note(self, number: int) -> None:
        laid, raised = bool(self._laid[number]), bool(self.raised[number])
        self.history.append((number, self.poses[number], laid, raised))

    def _put(self, number: int, pose: Pose) -> None:
        self.poses[number], self._centres[number] = pose, pose.position
        self._angles[number] = pose.angle

    def _solid(self, number: int) -> Points:
        return self.poses[number].apply(self.pieces[number].solid_mm)

    def _beneath(self, nozzle: complex) -> int | None:
        """Return the piece that the nozzle would come down on."""
        point = shapely.Point(nozzle.real, nozzle.imag)
        touched = [
            (not self.raised[number], gap, number)
            for number in self.near(nozzle, self._settings.nozzle_radius_mm)
            if (gap := shape_of(self.outline(number)).distance(point))
            < self._settings.nozzle_radius_mm
        ]
        return min(touched)[2] if touched else None

    def _others(self, number: int, raised: bool) -> list[int]:
        near = self.near(self.poses[number].position, self.radii[number])
        return [other for other in near if other != number and self.raised[other] == raised]

    def _under_another(self, number: int) -> bool:
        shapes = [shape_of(self._solid(other)) for other in self._others(number, raised=True)]
        return bool(shapes and shapely.intersects(shape_of(self._solid(number)), shapes).any())

    def _beside(self, number: int) -> list[int]:
        """Return the pieces that lie flat and within reach of this one."""
        shape = shape_of(self._solid(number)[::4])
        shapely.prepare(shape)
        return [
            other
            for other in self._others(number, raised=False)
            if shapely.dwithin(shape, shape_of(self._solid(other)[::4]), _ARMS_LENGTH_MM)
        ]
