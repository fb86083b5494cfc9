"""One whole job, written once for local objects and for ROS clients alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from puzzle_nodes.job.assembly import Assembly
from puzzle_nodes.job.camera_calibration import (
    calibrate_cameras,
    measure_thickness,
    resume_calibration,
)
from puzzle_nodes.job.rig import Eyes, Purpose, Rig
from puzzle_nodes.job.room import fixtures, forecast, station
from puzzle_nodes.job.scan import stops_over
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.site import largest_bare
from puzzle_nodes.job.supply import Operator, Supply
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.machine.devices import Arm
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.layout import Layout
from puzzle_nodes.model.piece import Piece
from puzzle_nodes.model.progress import Progress

Solver = Callable[[Sequence[Piece], Progress], Layout]

_ROW_OF_LOADS_MM = 3000.0


@dataclass(frozen=True)
class Devices:
    arm: Arm
    eyes: Eyes
    operator: Operator
    calibration: Calibration | None = None
    """A saved one. Without it the robot calibrates itself."""


@dataclass(frozen=True)
class Outcome:
    complete: bool
    summary: str
    left: dict[int, str] = field(default_factory=dict)
    """Why each solved piece that is not in its place is not."""


def run_job(
    devices: Devices, solver: Solver, settings: JobSettings, progress: Progress, watcher: Watcher
) -> Outcome:
    """Calibrate, scan the pieces, solve the puzzle, and lay every piece whose place is sure.

    `progress` is called only while the nozzle is empty, so a job that it cancels drops nothing.
    """
    progress("Homing", 0, 1)
    rig = Rig(devices.arm, devices.eyes, settings)
    watcher.planned(rig.reach, [])
    if settings.expected_pieces:
        watcher.told(forecast(settings, rig.reach))
    rig.purpose = Purpose.CALIBRATE
    if devices.calibration:
        resume_calibration(rig, devices.calibration)
    else:
        calibrate_cameras(rig, progress)
    rig.purpose = Purpose.CHECK
    supply = None if settings.supply == "spread" else Supply(rig, devices.operator)
    pieces = _scan(rig, supply, progress)
    if not pieces:
        raise BadInput("the camera found no pieces on the table")
    layout = solver(pieces, progress)
    watcher.solved(pieces, layout)
    left: dict[int, str] = {}
    if layout.poses:
        assembly = Assembly(rig, pieces, layout, supply, devices.operator, progress, watcher)
        watcher.told(assembly.room.summary())
        left = assembly.run()
    summary = f"{layout.summary()} The arm laid {len(layout.poses) - len(left):,}"
    summary += "." if settings.feedback else " blind, and checked none."
    for reason in sorted(set(left.values())):
        numbers = ", ".join(str(number) for number, why in left.items() if why == reason)
        summary += f" Left for the hand ({reason}): {numbers}."
    return Outcome(settings.feedback and not layout.shortfall and not left, summary, left)


def _scan(rig: Rig, supply: Supply | None, progress: Progress) -> list[Piece]:
    """Return all the pieces.

    The catalogue tells pieces apart by their places, so it is shown each load beside the last.
    """
    settings, shots = rig.settings, 0
    area = {"spread": rig.reach, "batches": largest_bare(fixtures(rig), rig.reach)}.get(
        settings.supply, station(settings)
    )
    step = area.grown(settings.clearance_mm).size
    for load, _ in enumerate(supply.one_pass(area) if supply else [None]):
        if not load:
            measure_thickness(rig, area)
        row, column = divmod(load, max(1, int(_ROW_OF_LOADS_MM / step.real)))
        stops = stops_over(rig, area)
        for done, stop in enumerate(stops, 1):
            rig.eyes.shoot(
                shots, rig.aim(stop).shifted(-complex(column * step.real, row * step.imag))
            )
            shots += 1
            if settings.supply in ("hand", "feeder"):
                progress("Scanning", load + 1, max(load + 1, settings.expected_pieces))
            else:
                progress("Scanning", done, len(stops))
    return rig.eyes.finish(shots) if shots else []
