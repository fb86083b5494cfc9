"""Decide where every piece is to go, within the machine's travel."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from puzzle_nodes.job.planning.room import fixtures, plan_room, station
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import stops_over
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.state.plan import Plan
from puzzle_nodes.model.errors import OutOfReach
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.head import HeadPose, literal_z

_SPARES_MM = (8.0, 4.0, 3.0, 2.0, 1.5, 1.0, 0.5)


def make_plan(rig: Rig, pieces: Sequence[Piece], poses: Mapping[int, Pose], file: JobFile) -> Plan:
    """Return the stored plan, or store a new one. Raises `OutOfReach` if there is no room."""
    if file.state.plan:
        return file.state.plan
    settings = rig.settings
    if settings.supply == "spread":
        taken = [Box.around(piece.outline + piece.on_table) for piece in pieces]
        near = complex(np.mean([piece.on_table for piece in pieces]))
    else:
        taken, near = [station(settings)] * (settings.supply != "batches"), settings.station_mm
    solved = {number: pose.apply(pieces[number].outline) for number, pose in poses.items()}
    plan = Plan(poses, plan_room(solved, [*taken, *fixtures(rig)], rig.workspace, near, settings))
    file.save(replace(file.state, plan=plan))
    return plan


def check_travel(rig: Rig) -> None:
    """Raise `OutOfReach` if the settings name a height or a place that the head cannot get to.

    Raises `BadInput` if the camera sees too little for a scan.
    """
    settings, up = rig.settings, rig.calibration.up
    places = [settings.target_mm, *([up.aim_mm] if up else [])]
    places += [settings.station_mm] * (settings.supply in ("hand", "feeder"))
    heights = settings.pick_z_mm, literal_z(settings.travel_z_mm)
    rig.arm.rehearse([HeadPose(at, z) for at in places for z in heights])
    # Z may end soon beyond those heights, and then no nozzle is sent farther than that.
    rig.lowest_z_mm = _farthest_z_mm(rig, settings.pick_z_mm, -1)
    rig.highest_z_mm = _farthest_z_mm(rig, settings.travel_z_mm, 1)
    stops_over(rig, rig.reach)


def _farthest_z_mm(rig: Rig, start_mm: float, way: int) -> float:
    for z_mm in (start_mm + way * spare_mm for spare_mm in _SPARES_MM):
        with suppress(OutOfReach):
            at = rig.settings.target_mm
            rig.arm.rehearse([HeadPose(at, literal_z(z_mm), 0, n) for n in range(rig.nozzles)])
            return z_mm
    return start_mm
