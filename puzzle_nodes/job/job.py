"""One whole job, written once for local objects and for ROS clients alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from puzzle_nodes.job.assembly.assembly import Assembly
from puzzle_nodes.job.calibration.cameras import calibrate_cameras, resume_calibration
from puzzle_nodes.job.calibration.survey import Survey
from puzzle_nodes.job.planning.plan import check_travel, make_plan
from puzzle_nodes.job.planning.room import forecast
from puzzle_nodes.job.rig.rig import Eyes, Purpose, Rig
from puzzle_nodes.job.scanning.first_pass import first_pass
from puzzle_nodes.job.scanning.supply import Operator, Supply
from puzzle_nodes.job.scanning.tidying import Tidying
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.machine.calibration_file import calibration_from, calibration_text
from puzzle_nodes.machine.devices import Arm
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece, look_like_a_grid

Solver = Callable[[Sequence[Piece], Progress], Layout]

_SCANS = 4
"""The most scans of a table on which pieces touch or lie face down."""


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
    devices: Devices,
    solver: Solver,
    settings: JobSettings,
    progress: Progress,
    watcher: Watcher,
    file: JobFile | None = None,
) -> Outcome:
    """Calibrate, scan the pieces, solve the puzzle, and lay every piece whose place is sure.

    It goes on from wherever the job in `file` had got to.
    `progress` is called only while the nozzles are empty, so a job that it cancels drops nothing.
    """
    file = file or JobFile()
    if (begun := file.fact("supply", settings.supply)) != settings.supply:
        raise BadInput(f"this job was begun with supply = {begun}, not {settings.supply}")
    progress("Homing", 0, 1)
    rig = Rig(devices.arm, devices.eyes, settings)
    check_travel(rig)
    watcher.planned(rig.reach, [])
    if settings.expected_pieces:
        watcher.told(forecast(settings, rig.reach))
    if rig.nozzles < devices.arm.nozzles:
        watcher.told(
            "Only the first nozzle is used: the others need feedback and an upward camera."
        )
    survey, supply = Survey(rig, file), Supply(rig, devices.operator)
    nozzles = rig.nozzles
    _calibrate(rig, survey, devices.calibration, file, progress)
    if rig.nozzles < nozzles:
        watcher.told(
            f"Only {rig.nozzles} of the {nozzles} nozzles can get over the upward camera. "
            "The rest are not used."
        )
    pieces, layout, untidy = _scan_and_solve(rig, supply, survey, solver, file, progress, watcher)
    watcher.solved(pieces, layout)
    if not layout.poses:
        file.save(finished=True)
        return Outcome(False, f"{untidy}{layout.summary()} The arm laid 0.")

    plan = make_plan(rig, pieces, layout.poses, file)
    watcher.told(plan.room.summary())
    assembly = Assembly(rig, pieces, plan, supply, survey, file, progress, watcher)
    gcode, left = assembly.rehearse()
    if settings.dry_run:
        watcher.rehearsed(gcode)
        done = f"A dry run: the plan for {len(plan.poses) - len(left):,} is within the travel."
    else:
        left = assembly.run()
        file.save(finished=True)
        done = f"The arm laid {len(plan.poses) - len(left):,}"
        done += "." if settings.feedback else " blind, and checked none."
    complete = settings.feedback and not layout.shortfall and not left
    return Outcome(complete, f"{_left_in_words(left)}{untidy}{layout.summary()} {done}", left)


def _left_in_words(left: dict[int, str]) -> str:
    words = ""
    for reason in sorted(set(left.values())):
        numbers = [str(number) for number, why in left.items() if why == reason]
        words += f"Left for the hand ({reason}): piece{'s' * (len(numbers) > 1)} "
        words += f"{', '.join(numbers)}. "
    return words


def _calibrate(
    rig: Rig, survey: Survey, saved: Calibration | None, file: JobFile, progress: Progress
) -> None:
    rig.purpose = Purpose.CALIBRATE
    if stored := file.fact("calibration"):
        saved = calibration_from(stored, "the job file")
    # A job file of version 1 has no map, and gets one unless the arm has begun to lay.
    if stored and saved and (survey.begun or file.pieces()):
        resume_calibration(rig, saved)
    else:
        calibrate_cameras(rig, survey, progress, saved)
        if rig.calibration.clear.lens != rig.calibration.head.lens and not file.fact("scanned"):
            file.save(shots=(0, []), loads=None)
    file.save(calibration=calibration_text(rig.calibration), supply=rig.settings.supply)
    rig.purpose = Purpose.CHECK


def _scan_and_solve(
    rig: Rig,
    supply: Supply,
    survey: Survey,
    solver: Solver,
    file: JobFile,
    progress: Progress,
    watcher: Watcher,
) -> tuple[list[Piece], Layout, str]:
    """If spread pieces make no whole puzzle, some may touch or lie face down.

    What it finds of that and may not tidy is returned in words.
    """
    settings = rig.settings
    spread = settings.supply == "spread"
    for scans_left in reversed(range(_SCANS)):
        pieces = first_pass(rig, None if spread else supply, survey, file, progress)
        if not pieces:
            raise BadInput("the camera found no pieces on the table")
        layout = solver(pieces, progress)
        if not (spread and layout.shortfall and not file.pieces()):
            break
        mirrored = [pieces[hole.piece].on_table for hole in layout.holes if hole.piece is not None]
        gapless = len(layout.members()) == 1 and not (layout.holes or layout.left_out)
        # Two touching pieces can hang, as one, on the rim. Among a grid's, their look tells.
        tiled = [p.on_table for p in pieces] if gapless and not look_like_a_grid(pieces) else []
        if not (tidying := Tidying(rig, progress, mirrored, tiled)).needed:
            break
        if settings.dry_run or not (settings.feedback and scans_left):
            return pieces, layout, f"{tidying.findings()} "
        file.save(shots=(0, []), scanned=False, plan=None, trips=[])
        watcher.told(tidying.run(supply))
    return pieces, layout, ""
