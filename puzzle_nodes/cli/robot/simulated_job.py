"""Wire the job to the simulated machine, within one process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from puzzle_nodes.cli.terminal import warn
from puzzle_nodes.frame.reading import puzzle_to_simulate
from puzzle_nodes.job.job import Devices
from puzzle_nodes.job.rig.local import LocalEyes
from puzzle_nodes.job.scanning.supply import Operator
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.model.robot.prompt import Prompt, Task
from puzzle_nodes.sim.firmware.controller import MemoryPort
from puzzle_nodes.sim.puzzles.stock import Stock, cut_stock
from puzzle_nodes.sim.robot import SimulatedRobot
from puzzle_nodes.sim.table.table_file import TABLE_FILE, TableFile


def devices_of(
    robot: SimulatedRobot,
    calibration: Calibration | None = None,
    settings: ArmSettings | None = None,
) -> Devices:
    settings = settings or ArmSettings(dialect=robot.dialect, nozzles=len(robot.gantry.nozzles))
    arm = GcodeArm(MemoryPort(robot.controller), settings)
    eyes = LocalEyes(robot.camera, robot.camera.lens, (robot.up_camera, robot.up_camera.configured))
    return Devices(arm, eyes, robot.attendant.ask, calibration)


def attended_by(robot: SimulatedRobot, operator: Operator) -> Operator:
    """Return a simulated attendant who waits for a real operator's word, and obeys it."""

    def ask(prompt: Prompt) -> bool:
        if operator(prompt) or not prompt.task.may_run_out:
            return robot.attendant.ask(prompt)
        robot.attendant.ask(replace(prompt, task=Task.TAKE_BACK))
        return False

    return ask


@contextmanager
def table_kept(robot: SimulatedRobot, folder: Path, resume: bool) -> Iterator[None]:
    """Keep the simulated table in a job's folder. To `resume`, take it up from there first."""
    if resume and not (resume := (folder / TABLE_FILE).exists()):
        warn(f"{folder}: that job's simulated table was not kept, so it is scattered afresh")
    with closing(TableFile(folder, robot.table, robot.gantry, robot.attendant, resume)):
        yield


def frame_stock(pieces: str, frame: str) -> Stock:
    puzzle = puzzle_to_simulate(pieces, frame)
    return cut_stock(puzzle.pieces, traced=bool(puzzle.tolerance))
