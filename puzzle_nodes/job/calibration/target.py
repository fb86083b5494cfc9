"""Look at the printed target."""

import cmath
from dataclasses import dataclass

import numpy as np

from puzzle_nodes.job.rig.rig import HEAD, Purpose, Rig
from puzzle_nodes.job.rig.scan import plan_scan
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.geometry import Flags, Ints, Points, fit_rigid
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.robot.camera import Extrinsics
from puzzle_nodes.model.robot.measuring import Ask, Query
from puzzle_nodes.model.robot.target import (
    COLUMNS,
    DOT_RADIUS_MM,
    PITCH_MM,
    ROWS,
    dots_mm,
    sheet_mm,
)

_STRAY_MM = 15.0
"""The target may lie this far from where the settings say."""

_ASIDE_MM = (0j, -25j, 25j, 40 + 0j, -40 + 0j)
"""It is looked at from these ways off, as long as the head may be hiding some dots."""


@dataclass(frozen=True, eq=False)
class TargetShot:
    stop: complex
    """In machine coordinates."""
    pixels: Points
    """Of its dots, in the whole picture."""

    def on_table(self, rig: Rig) -> Points:
        return self.view(rig).table_from_pixels(rig.calibration.head.lens, self.pixels)

    def view(self, rig: Rig) -> Extrinsics:
        return rig.view(self.stop).onto(-rig.calibration.thickness_mm)


def shoot_target(rig: Rig, target: complex, aim: complex | None) -> TargetShot:
    """Look from over a point, or from where the head is. This also learns the table's colour."""
    view = rig.aim(aim).onto(-rig.calibration.thickness_mm)
    query = Query(Ask.DOTS, sheet_mm(target).grown(_STRAY_MM), reach_mm=DOT_RADIUS_MM)
    answer = rig.eyes.look(HEAD, Purpose.CALIBRATE, view, query)
    if rig.ground < 0:
        rig.ground, rig.ground_colour = answer.ground, answer.ground_colour
    dots = np.array([finding.points[0] for finding in answer.findings], complex)
    return TargetShot(rig.stop, view.pixels_from_table(rig.calibration.head.lens, dots))


def find_target(rig: Rig, expected: complex) -> Pose:
    """Return `table_from_target`."""
    dots: list[complex] = []
    stops = plan_scan(Box.around(dots_mm() + expected).grown(_STRAY_MM), rig.field_mm, PITCH_MM)
    for aside in _ASIDE_MM:
        for stop in stops * (len(dots) < ROWS * COLUMNS):
            seen = shoot_target(rig, expected, stop + aside).on_table(rig).tolist()
            dots += [dot for dot in seen if all(abs(dot - old) > PITCH_MM / 2 for old in dots)]
    if len(dots) != ROWS * COLUMNS:
        raise MachineFault(
            f"the camera sees {len(dots)} of the calibration target's {ROWS * COLUMNS} dots about "
            f"X{expected.real:.0f} Y{expected.imag:.0f}, where the picture's grey is "
            f"{rig.ground:.0f} of 255; it must lie there, in focus and with nothing on it"
        )
    points = np.array(dots)
    lengthwise = cmath.phase(((points - points.mean()) ** 2).sum()) / 2
    named, _ = name_dots(points, Pose(complex(points.mean()), lengthwise))
    rotation, shift = fit_rigid(dots_mm()[named], points)
    return Pose(complex(shift), cmath.phase(complex(rotation)))


def name_dots(seen: Points, target: Pose) -> tuple[Ints, Flags]:
    """Return which of the target's dots these are, and whether each was seen near its place."""
    gaps = np.abs(seen[:, None] - target.apply(dots_mm()))
    return gaps.argmin(axis=1), gaps.min(axis=1) < 0.4 * PITCH_MM
