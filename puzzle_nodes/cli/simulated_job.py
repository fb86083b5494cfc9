"""Wire the job to the simulated machine, within one process."""

from puzzle_nodes.job.job import Devices
from puzzle_nodes.job.local import LocalEyes
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.calibration import Calibration
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.sim.controller import MemoryPort
from puzzle_nodes.sim.robot import SimulatedRobot


def devices_of(robot: SimulatedRobot, calibration: Calibration | None = None) -> Devices:
    arm = GcodeArm(MemoryPort(robot.controller), ArmSettings(dialect=robot.dialect))
    eyes = LocalEyes(robot.camera, robot.camera.lens, (robot.up_camera, robot.up_camera.configured))
    return Devices(arm, eyes, robot.attendant, calibration)
