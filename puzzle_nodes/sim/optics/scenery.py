"""What each simulated camera has before it, as layers of outlines with their heights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.model.plane.geometry import Floats, Points, outward_normals, resample_closed
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.target import DOT_RADIUS_MM, dots_mm, sheet_mm
from puzzle_nodes.sim.optics.imaging import Glossy, Paint, Shade, Solid
from puzzle_nodes.sim.optics.rendering import PIECE_GREY
from puzzle_nodes.sim.puzzles.stock import StockPiece
from puzzle_nodes.sim.settings import Faults, SimSettings
from puzzle_nodes.sim.table.floor_plan import TARGET_MM
from puzzle_nodes.sim.table.gantry import Gantry
from puzzle_nodes.sim.table.state import Table

_WALL_GREY, _SHEET_GREY, _NOZZLE_GREY, _MOTOR_GREY = 120.0, 38.0, 150.0, 175.0
_MOTOR_MM = (35.0, 85.0)
"""From so far above a nozzle's tip to so far."""

_SHADOW = 0.85
"""The length of a shadow over the height of what casts it. The lamp is 50 degrees up."""

_BEVEL_SHADE = 0.2
"""The share of the light that the bevel loses."""

_CIRCLE = np.exp(2j * np.pi * np.arange(96) / 96)

Layer = tuple[list[tuple[Points, Floats | float]], Paint | tuple[Patch, Pose]]
"""Outlines on the table with their heights, and their paint, or a print and its pose."""


@dataclass(frozen=True, eq=False)
class _Seen:
    """A piece as it was when a frame was exposed."""

    number: int
    piece: StockPiece
    pose: Pose
    height_mm: float
    face_down: bool


class Scenery:
    """Its methods note how things lie, and return what makes layers of that when it is needed."""

    def __init__(
        self,
        table: Table,
        gantry: Gantry,
        settings: SimSettings,
        faults: Faults,
        away_from_lamp: complex = 0j,
    ) -> None:
        self._table, self._gantry, self._settings = table, gantry, settings
        self._shadow = Shade(faults.shadow, soft=True)
        self._shadow_mm = away_from_lamp * _SHADOW * settings.thickness_mm

    def from_above(self, frame: Box) -> Callable[[], list[Layer]]:
        table, thickness = self._table, self._settings.thickness_mm
        near = table.within(frame.grown(table.radii.max() / 2))
        tiers = [
            [self._seen(n, table.poses[n], thickness * up) for n in near if table.raised[n] == up]
            for up in (False, True)
        ]
        nozzles = [(each.table_from_axis, each.height_mm) for each in self._gantry.nozzles]
        held = self._held()

        def layers() -> list[Layer]:
            found = self._target() if frame.meets(sheet_mm(TARGET_MM)) else []
            for tier in tiers:
                found += self._shadows(tier) + self._faces(tier, lying=True)
            found += self._faces(held, lying=False)
            for axis, height in nozzles:
                found += self._nozzle(axis.position, height) * frame.contains(axis.position)
            return found

        return layers

    def from_below(self, radius_mm: float, focus_mm: float) -> Callable[[], list[Layer]]:
        """Heights count from a plane this far above the faces."""
        table, window, thickness = self._table, self._table.window_mm, self._settings.thickness_mm
        tips = [
            (each.tip_mm + self._settings.nozzle_radius_mm * _CIRCLE, each.height_mm - focus_mm)
            for each in self._gantry.nozzles
            if abs(each.tip_mm - window) < radius_mm
        ]
        held = [each for each in self._held() if abs(each.pose.position - window) < radius_mm]
        on_the_glass = list(map(table.outline, table.near(window, radius_mm / 3)))

        def layers() -> list[Layer]:
            faces = [self._rim(each, lying=False) for each in held]
            return [
                (list(tips), _NOZZLE_GREY),
                ([(rim, heights - focus_mm) for rim, heights in faces], _WALL_GREY),
                ([(rim, heights - focus_mm - thickness) for rim, heights in faces], PIECE_GREY),
                ([(outline, -focus_mm - thickness) for outline in on_the_glass], PIECE_GREY),
            ]

        return layers

    def _seen(self, number: int, pose: Pose, height_mm: float) -> _Seen:
        table = self._table
        return _Seen(number, table.pieces[number], pose, height_mm, table.face_down[number])

    def _held(self) -> list[_Seen]:
        return [
            self._seen(each.held[0], each.table_from_axis @ each.held[1], each.height_mm)
            for each in self._gantry.nozzles
            if each.held
        ]

    def _rim(self, seen: _Seen, lying: bool) -> tuple[Points, Floats]:
        own = seen.piece.outline_mm
        rim, heights = seen.pose.apply(own), self._table.uneven_mm(seen.number, own)
        return rim, seen.height_mm + heights + lying * self._table.level_mm(rim)

    def _on_table(self, outline: Points) -> tuple[Points, Floats]:
        return outline, self._table.level_mm(outline) - self._settings.thickness_mm

    def _target(self) -> list[Layer]:
        sheet = resample_closed(sheet_mm(TARGET_MM).corners(), 400)
        dots = [self._on_table(TARGET_MM + dot + DOT_RADIUS_MM * _CIRCLE) for dot in dots_mm()]
        return [([self._on_table(sheet)], _SHEET_GREY), (list(dots), PIECE_GREY)]

    def _shadows(self, tier: Sequence[_Seen]) -> list[Layer]:
        rings = [
            self._on_table(each.pose.apply(each.piece.outline_mm[::4]) + share * self._shadow_mm)
            for each in tier
            for share in ((0.5, 1.0, 1.5) if each.height_mm else (0.4, 1.0))
        ]
        return [(list(rings), self._shadow)] * bool(self._shadow.share)

    def _faces(self, tier: Sequence[_Seen], lying: bool) -> list[Layer]:
        """The die leaves a bevel round the face, and a sharp edge round the back."""
        rims, settings = [self._rim(each, lying) for each in tier], self._settings
        feet: Layer = [(rim, heights - settings.thickness_mm) for rim, heights in rims], _WALL_GREY
        blank: Layer = [], Glossy(PIECE_GREY)
        bevels: Layer = [], Shade(_BEVEL_SHADE)
        prints: list[Layer] = []
        for each, (rim, heights) in zip(tier, rims, strict=True):
            if each.piece.face:
                prints.append(([(rim, heights)], (each.piece.face, each.pose)))
            else:
                blank[0].append((rim, heights))
            if not each.face_down:
                inner = rim - settings.bevel_mm * outward_normals(rim)
                bevels[0].extend([(rim, heights), (inner[::-1], heights[::-1])])
        return [feet, blank, *prints, bevels]

    def _nozzle(self, axis: complex, tip_mm: float) -> list[Layer]:
        settings = self._settings
        cup = axis + settings.nozzle_radius_mm * _CIRCLE[::4]
        motor = Box(axis, axis).grown(settings.motor_width_mm / 2).corners()
        shaft: Layer = [(cup, tip_mm + up) for up in (0, _MOTOR_MM[0])], Solid(_NOZZLE_GREY)
        body: Layer = [(motor, tip_mm + up) for up in _MOTOR_MM], Solid(_MOTOR_GREY)
        return [shaft, body] * bool(settings.motor_width_mm)
