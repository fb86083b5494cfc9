"""The driver on a simulated controller, with four pieces on its table."""

from puzzle_nodes.cli.robot.hardware import Config
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.firmware.controller import MemoryPort
from puzzle_nodes.sim.puzzles.stock import load_stock

from support import ROOT

LUMENPNP = ROOT / "config/lumenpnp.yaml"


def machine(dialect, noise=0.0, sim=None, **arm):
    """`dialect` may also be "lumenpnp". `sim` are settings of the simulator."""
    config = Config.read(LUMENPNP) if dialect == "lumenpnp" else Config.of_defaults()
    config.nodes["motion"] = {"dialect": dialect} | config.nodes["motion"] | arm
    config.nodes["simulator"] |= {"line_noise": noise, "sensor_errors": 0.0, "failed_picks": 0.0}
    config.nodes["simulator"] |= sim or {}
    robot = config.simulated(load_stock("4", 0, no_progress), 0)
    return GcodeArm(MemoryPort(robot.controller), config.settings("motion", ArmSettings)), robot


def sent(robot):
    """Return the lines that the controller was sent, without Marlin's numbers and checksums."""
    lines = robot.controller.sent_lines().decode().splitlines()
    return [line.partition(" ")[2].partition("*")[0] if "*" in line else line for line in lines]


def rewrite(robot, replies=(), commands=()):
    """Have the controller seem to say, or to hear, other bytes."""
    exchange = robot.controller.exchange

    def changed(data, pairs):
        for old, new in dict(pairs).items():
            data = data.replace(old, new)
        return data

    robot.controller.exchange = lambda data: changed(exchange(changed(data, commands)), replies)


def stance(robot):
    """Return where the simulated controller has its first nozzle."""
    pose = robot.gantry.pose
    return HeadPose(pose.position_mm, pose.z_mm, pose.angle)
