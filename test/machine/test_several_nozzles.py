"""The driver on a head with several nozzles."""

from dataclasses import replace
from itertools import product

import pytest

from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.model.errors import BadInput, MachineFault, OutOfReach
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.robot.head import DIALECTS, HeadPose
from puzzle_nodes.sim.firmware.controller import MemoryPort
from puzzle_nodes.sim.firmware.marlin import Marlin

from machine_support import machine


def over_a_piece(robot, nozzle, number=0):
    own, lying = robot.gantry.nozzles[nozzle], robot.table.poses[number].position
    low = robot.gantry.wiring.nozzles(robot.gantry.pose)[nozzle][0] - own.height_mm - 0.7
    return [HeadPose(lying - own.offset_mm, z, 0.5, nozzle) for z in (low + 10, low)]


@pytest.mark.parametrize("dialect", [*DIALECTS, "lumenpnp"])
def test_each_nozzle_lifts_turns_grips_and_senses_by_itself(dialect):
    count = 2 if dialect == "lumenpnp" else 4
    arm, robot = machine(dialect, nozzles=count)
    arm.home()
    for nozzle in range(count):
        robot.table.drop(0, Pose(-100 - 150j))
        up, down = over_a_piece(robot, nozzle)
        arm.move([up, down])
        arm.grip(nozzle)
        assert [arm.sealed(n) for n in range(count)] == [n == nozzle for n in range(count)]
        assert robot.gantry.nozzles[nozzle].table_from_axis.angle == pytest.approx(0.5, abs=1e-4)
        arm.release(nozzle)
        arm.move([up])
    assert robot.gantry.crashes == 0


@pytest.mark.parametrize(
    ("dialect", "reset"), [*product(DIALECTS, (False, True)), ("lumenpnp", False)]
)
def test_homing_lifts_a_further_nozzle_that_was_left_down(dialect, reset):
    count = 2 if dialect == "lumenpnp" else 3
    arm, robot = machine(dialect, nozzles=count)
    arm.home()
    robot.table.drop(0, Pose(-100 - 150j))
    arm.move(over_a_piece(robot, count - 1))
    if reset:
        robot.controller.firmware.reset()
    arm.home()
    heights = [z_mm for z_mm, _ in robot.gantry.wiring.nozzles(robot.gantry.pose)]
    assert (robot.gantry.crashes, heights) == (0, [arm.pose.z_mm] * count)


@pytest.mark.parametrize("dialect", DIALECTS[:2])
@pytest.mark.parametrize("cycles", [["Z", "XY"], ["Z", "XYB"], ["Z", "XY", "B"]])
def test_homing_cycles_that_would_drag_a_nozzle_are_refused(dialect, cycles):
    arm, robot = machine(dialect, nozzles=2)
    robot.controller.firmware.cycles, before = cycles, robot.gantry.pose
    with pytest.raises(MachineFault, match="does not home B before X and Y"):
        arm.home()
    assert robot.gantry.pose == before


def test_klipper_s_lifts_keep_to_the_sample_s_limits():
    arm, robot = machine("klipper", nozzles=2)
    arm.home()
    assert not robot.gantry.events["overdriven lifts"]


def test_klipper_is_homed_twice_by_lines_that_home_a_lift():
    own = "MANUAL_STEPPER STEPPER=axis_b SET_POSITION=-9 MOVE=25 STOP_ON_ENDSTOP=1\nG28 Z\nG28 X Y"
    arm, robot = machine("klipper", nozzles=2, home=own)
    for _ in range(2):
        arm.home()
        arm.move([HeadPose(-9 - 9j, -5, 0, 1)])
        assert robot.gantry.pose.further == (-5,)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_pieces_that_are_held_at_a_stop_fall_there_and_not_at_home(dialect):
    (arm, robot), at = machine(dialect, nozzles=2), -150 - 120j
    arm.home()
    for nozzle in (0, 1):
        robot.table.drop(nozzle, Pose(-100 - 150j))
        up, down = over_a_piece(robot, nozzle, nozzle)
        arm.move([up, down])
        arm.grip(nozzle)
        arm.move([up])
    arm.move([replace(up, position_mm=at)])
    arm.stop()
    GcodeArm(MemoryPort(robot.controller), arm.settings).home()
    for number, nozzle in enumerate(robot.gantry.nozzles):
        assert not nozzle.held
        assert abs(robot.table.poses[number].position - at - nozzle.offset_mm) < 8


def test_a_fan_that_marlin_lacks_is_named_before_anything_moves(monkeypatch):
    monkeypatch.setattr(Marlin, "FANS", 3)
    arm, robot = machine("marlin", nozzles=3)
    before = robot.gantry.pose
    with pytest.raises(MachineFault, match="Marlin has no fan 3, and ignores 'M107 P3'"):
        arm.home()
    assert robot.gantry.pose == before


@pytest.mark.parametrize("dialect", ["grblhal", "marlin"])
def test_an_axis_that_the_controller_lacks_is_named(dialect):
    arm, _ = machine(dialect, nozzles=2, axes_2="VA")
    with pytest.raises(MachineFault, match="has no V axis"):
        arm.home()


def test_a_nozzle_that_the_machine_lacks_moves_nothing():
    arm, _ = machine("grblhal")
    arm.home()
    for act in (lambda: arm.grip(1), lambda: arm.move([HeadPose(-9 - 9j, 0, 0, 1)])):
        with pytest.raises(OutOfReach, match="no nozzle 2"):
            act()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"axes_2": "ZB"}, "nozzle 2: an earlier nozzle is lifted by Z"),
        ({"axes_2": "-ZB"}, "a see-saw needs safe_z_mm"),
        ({"axes_2": "B"}, "nozzle 2: axes must be"),
        ({"valve_on_2": "M8!"}, "nozzle 2: valve_on must be plain G-code"),
    ],
)
def test_a_head_that_cannot_be_is_refused(given, cause):
    with pytest.raises(BadInput, match=cause):
        ArmSettings(nozzles=2, **given)
