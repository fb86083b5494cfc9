"""Wire the job to the simulated machine, within one process."""

from dataclasses import replace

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


def frame_stock(pieces: str, frame: str) -> Stock:
    puzzle = puzzle_to_simulate(pieces, frame)
    return cut_stock(puzzle.pieces, traced=bool(puzzle.tolerance))
