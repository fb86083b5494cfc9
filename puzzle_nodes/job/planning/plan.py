"""Where every piece is to go. It is stored, since half a puzzle cannot be planned anew."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from puzzle_nodes.job.planning.room import Room, Section, fixtures, plan_room, station
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.rig.scan import stops_over
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.model.errors import OutOfReach
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.head import HeadPose, literal_z

_SPARES_MM = (8.0, 4.0, 3.0, 2.0, 1.5, 1.0, 0.5)


@dataclass(frozen=True)
class Plan:
    poses: Mapping[int, Pose]
    """`layout_from_piece`."""
    room: Room

    def places(self, section: Section) -> dict[int, Pose]:
        return {number: section.table_from_layout @ self.poses[number] for number in section.pieces}


def make_plan(rig: Rig, pieces: Sequence[Piece], poses: Mapping[int, Pose], file: JobFile) -> Plan:
    """Return the stored plan, or store a new one. Raises `OutOfReach` if there is no room."""
    if record := file.fact("plan"):
        return _plan_from(record)
    settings = rig.settings
    if settings.supply == "spread":
        taken = [Box.around(piece.outline + piece.on_table) for piece in pieces]
        near = complex(np.mean([piece.on_table for piece in pieces]))
    else:
        taken, near = [station(settings)] * (settings.supply != "batches"), settings.station_mm
    solved = {number: pose.apply(pieces[number].outline) for number, pose in poses.items()}
    plan = Plan(poses, plan_room(solved, [*taken, *fixtures(rig)], rig.workspace, near, settings))
    file.save(plan=_record(plan))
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


def _record(plan: Plan) -> dict[str, Any]:
    room = plan.room
    return {
        "poses": [(number, pose.position, pose.angle) for number, pose in plan.poses.items()],
        "size": room.puzzle_mm,
        "site": (room.site.low, room.site.high),
        "tray": room.tray and (room.tray.low, room.tray.high),
        "sections": [
            (each.pieces, each.table_from_layout.position, each.table_from_layout.angle)
            for each in room.sections
        ],
    }


def _plan_from(record: dict[str, Any]) -> Plan:
    sections = [Section(pieces, Pose(*pose)) for pieces, *pose in record["sections"]]
    tray = record["tray"] and Box(*record["tray"])
    room = Room(record["size"], Box(*record["site"]), sections, tray)
    return Plan({number: Pose(*pose) for number, *pose in record["poses"]}, room)
