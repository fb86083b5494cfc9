"""One whole job, written once for local objects and for ROS clients alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from puzzle_nodes.job.assembly.assembly import Assembly
from puzzle_nodes.job.calibration.cameras import calibrate_cameras, resume_calibration
from puzzle_nodes.job.calibration.survey import Survey
from puzzle_nodes.job.planning.plan import check_travel, make_plan
from puzzle_nodes.job.planning.room import forecast, room_in_words
from puzzle_nodes.job.rig.rig import Eyes, Purpose, Rig
from puzzle_nodes.job.scanning.first_pass import first_pass
from puzzle_nodes.job.scanning.supply import Operator, Supply
from puzzle_nodes.job.scanning.tidying import Tidying
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.state.job_file import JobFile
from puzzle_nodes.job.state.job_state import Stage
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.job.watcher import Belief, Watcher
from puzzle_nodes.machine.calibration import Calibration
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
    skips: set[int] = field(default_factory=set)
    """The pieces that are to be left for the hand. Any thread may change them."""


@dataclass(frozen=True)
class Outcome:
    complete: bool
    summary: str
    left: dict[int, Trouble] = field(default_factory=dict)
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
    if (begun := file.state.supply) not in (None, settings.supply):
        raise BadInput(f"this job was begun with supply = {begun}, not {settings.supply}")
    devices.skips.update(file.state.skipped)
    try:
        return _run(devices, solver, settings, progress, watcher, file)
    finally:
        if set(file.state.skipped) != devices.skips:
            file.save(replace(file.state, skipped=tuple(devices.skips)))


def _run(
    devices: Devices,
    solver: Solver,
    settings: JobSettings,
    progress: Progress,
    watcher: Watcher,
    file: JobFile,
) -> Outcome:
    progress("Homing", 0, 1)
    if settings.supply != "spread":
        watcher.believed(Belief())  # what the scan finds is taken away again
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
        file.save(replace(file.state, stage=Stage.FINISHED))
        return Outcome(False, f"{untidy}{layout.summary()} The arm laid 0.")

    plan = make_plan(rig, pieces, layout.poses, file)
    watcher.told(room_in_words(plan.room))
    assembly = Assembly(rig, pieces, plan, supply, devices.skips, survey, file, progress, watcher)
    gcode, left = assembly.rehearse()
    if settings.dry_run:
        watcher.rehearsed(gcode)
        done = f"A dry run: the plan for {len(plan.poses) - len(left):,} is within the travel."
    else:
        left = assembly.run()
        file.save(replace(file.state, stage=Stage.FINISHED))
        done = f"The arm laid {len(plan.poses) - len(left):,}"
        done += "." if settings.feedback else " blind, and checked none."
    complete = settings.feedback and not layout.shortfall and not left
    return Outcome(complete, f"{_left_in_words(left)}{untidy}{layout.summary()} {done}", left)


def _left_in_words(left: dict[int, Trouble]) -> str:
    words = ""
    for reason in (each for each in Trouble if each in left.values()):
        numbers = [str(number) for number, why in left.items() if why == reason]
        words += f"Left for the hand ({reason.value}): piece{'s' * (len(numbers) > 1)} "
        words += f"{', '.join(numbers)}. "
    return words


def _calibrate(
    rig: Rig, survey: Survey, saved: Calibration | None, file: JobFile, progress: Progress
) -> None:
    rig.purpose = Purpose.CALIBRATE
    # A job file of version 1 has no map, and gets one unless the arm has begun to lay.
    if (stored := file.state.calibration) and (survey.begun or file.pieces()):
        resume_calibration(rig, stored)
    else:
        calibrate_cameras(rig, survey, progress, stored or saved)
        windowed = rig.calibration.clear.lens != rig.calibration.head.lens
        if windowed and file.state.stage == Stage.SCANNING:
            file.save(replace(file.state, loads=None), shots=(0, []))
    file.save(replace(file.state, calibration=rig.calibration, supply=rig.settings.supply))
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
        file.save(replace(file.state, stage=Stage.SCANNING, plan=None, trips=()), shots=(0, []))
        watcher.told(tidying.run(supply))
    return pieces, layout, ""
