"""The driver on a head with several nozzles."""

import pytest

from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.model.errors import BadInput, MachineFault, OutOfReach
from puzzle_nodes.model.head import DIALECTS, HeadPose
from puzzle_nodes.model.pose import Pose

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


@pytest.mark.parametrize("dialect", ["grblhal", "marlin", "klipper", "lumenpnp"])
def test_homing_lifts_a_second_nozzle_that_was_left_down(dialect):
    arm, robot = machine(dialect, nozzles=2)
    arm.home()
    robot.table.drop(0, Pose(-100 - 150j))
    arm.move(over_a_piece(robot, 1))
    arm.home()
    assert robot.gantry.crashes == 0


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
