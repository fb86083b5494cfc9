import math

import pytest

from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.machine.gcode.grbl import GrblLink
from puzzle_nodes.machine.once import Once
from puzzle_nodes.machine.serial_port import SerialPort
from puzzle_nodes.model.errors import MachineFault, OutOfReach
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.firmware.controller import MemoryPort

from machine_support import stance
from support import simulated_robot


class Tapped(MemoryPort):
    """Records what is sent, and hands back replies a few bytes at a time."""

    sent = waiting = b""
    hidden = b"\0"

    def write(self, data):
        self.sent += data
        super().write(data)

    def read(self, timeout_s):
        self.waiting += super().read(0 if self.waiting else timeout_s).replace(self.hidden, b"")
        data, self.waiting = self.waiting[:3], self.waiting[3:]
        return data


@pytest.fixture
def rig():
    robot = simulated_robot(4, sensor_errors=0.0)
    port = Tapped(robot.controller)
    return GcodeArm(port, ArmSettings()), port, robot


def test_the_reach_comes_from_the_controller(rig):
    arm, _, robot = rig
    reach = arm.home()
    assert (reach.low, reach.high) == (-robot.table.travel_mm + 2 + 2j, -2 - 2j)


def test_a_move_is_in_fixed_point_and_ends_with_a_dwell_on_its_own_line(rig):
    arm, port, robot = rig
    arm.home()
    port.sent = b""
    arm.move([HeadPose(-10.25 - 20j, -3 - 9e-7, math.pi / 2)])
    assert port.sent == b"G53 G0 X-10.250 Y-20.000 Z-3.000 A90.000\nG4 P0.010\n?"
    assert stance(robot) == HeadPose(-10.25 - 20j, -3, math.pi / 2)


def test_nothing_moves_before_homing(rig):
    arm, port, _ = rig
    with pytest.raises(MachineFault, match="homed"):
        arm.grip()
    assert port.sent == b""


@pytest.mark.parametrize(
    "bad",
    [
        HeadPose(1 - 9j, 0),
        HeadPose(-9 - 9j, -99),
        HeadPose(complex("nan"), 0),
        HeadPose(-9 - 9j, 0, math.inf),
    ],
)
def test_a_path_that_leaves_the_travel_is_refused_whole(rig, bad):
    arm, port, _ = rig
    arm.home()
    port.sent = b""
    with pytest.raises(OutOfReach):
        arm.move([HeadPose(-9 - 9j, 0), bad])
    assert port.sent == b""


def test_a_reset_stops_the_work_until_the_next_homing(rig):
    arm, port, _ = rig
    arm.home()
    port.write(b"\x18")
    with pytest.raises(MachineFault, match="was reset"):
        arm.grip()
    with pytest.raises(MachineFault, match="homed"):
        arm.grip()
    arm.home()
    arm.grip()


def test_an_error_is_named_and_cleared(rig):
    arm, port, robot = rig
    arm.home()
    link = GrblLink(port)
    with pytest.raises(MachineFault, match="'M777' with error:20"):
        link.send("M777")
    link.send("G0 X-5")
    assert robot.gantry.pose.position_mm == -5 - 1j


@pytest.mark.parametrize("left_behind", [b"!G0 X-50\n", b"G0 X-5", b"G0 X50\n"])
def test_homing_recovers_from_what_an_earlier_run_left(rig, left_behind):
    arm, port, robot = rig
    arm.home()
    port.write(left_behind)
    arm.home()
    assert robot.gantry.pose.position_mm == -1 - 1j


def test_a_controller_without_a_rotary_axis_is_named(rig):
    arm, port, _ = rig
    port.hidden = b"$133=0.000\r\n"
    with pytest.raises(MachineFault, match="no A axis"):
        arm.home()


def test_the_sensor_tells_a_piece_from_air(rig):
    arm, port, robot = rig
    arm.home()
    arm.grip()
    port.write(b"?")  # a report that is out of date by the time it is read
    assert not arm.sealed()
    port.write(b"?")
    arm.move([HeadPose(robot.table.poses[0].position, z) for z in (-10, -20)])
    assert arm.sealed()


def test_a_missing_port_is_named(tmp_path):
    with pytest.raises(MachineFault, match="absent: cannot open"):
        SerialPort(str(tmp_path / "absent"), 115200)


def test_a_repeated_request_acts_once():
    once, acts = Once(), []
    for request_id in ("a", "a", "b", "a", "", ""):
        once.do(request_id, lambda: acts.append(1))
    assert len(acts) == 4
