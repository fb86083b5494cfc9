"""The driver against each simulated firmware, with its quirks."""

import math
import threading
import time

import numpy as np
import pytest

from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.model.errors import BadInput, Cancelled, MachineFault
from puzzle_nodes.model.robot.head import DIALECTS, HeadPose

from machine_support import machine, rewrite, sent, stance

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


@each_dialect
def test_every_move_arrives_through_noise_and_after_a_late_banner(dialect):
    (arm, robot), rng = machine(dialect, 0.04, {"boot_s": 0.3}), np.random.default_rng(0)
    assert arm.home().low == -robot.table.travel_mm + 2 + 2j
    for x, y, angle in rng.uniform(-100, -3, (60, 3)).round(3).tolist():
        arm.move([HeadPose(complex(x, y), -5, math.radians(angle))], 0.1)
        assert robot.gantry.pose.position_mm == pytest.approx(complex(x, y))
        assert robot.gantry.pose.angle == pytest.approx(math.radians(angle))
    arm.move([HeadPose(robot.table.poses[0].position, z) for z in (-5, -20)])
    arm.grip()
    assert any(arm.sealed() for _ in range(2))
    assert robot.gantry.events["spoilt messages"] > 8 or dialect == "klipper"  # it has no wire


class Stepped:
    """A clock for the planner that stands still until it is set."""

    def __init__(self, robot):
        self.now_s, robot.controller.planner.clock = 0.0, lambda: self.now_s


def in_mid_move(dialect):
    """Return an arm that is halfway through a move with a piece, and how that move ends."""
    arm, robot = machine(dialect, sim={"pace": 1e4})
    arm.home()
    start = robot.table.poses[0].position
    arm.move([HeadPose(start, -10), HeadPose(start, -20.7)])
    arm.grip()
    arm.move([HeadPose(start, -10)])
    clock, target, ends = Stepped(robot), HeadPose(-10 - 10j, -10), []

    def move():
        try:
            ends.append(arm.move([target]))
        except Cancelled as error:
            ends.append(error)

    mover = threading.Thread(target=move, daemon=True)
    mover.start()
    while robot.controller.planner.target.position_mm != target.position_mm:
        time.sleep(0.001)
    late_s = 0.25 * (dialect == "klipper")
    clock.now_s = (late_s + robot.gantry.duration(target, math.inf)[0] / 2) / 1e4
    return arm, robot, clock, lambda: mover.join(20) or ends[0], (start + target.position_mm) / 2


@each_dialect
def test_a_stop_halts_the_arm_short_of_its_target_and_keeps_the_piece_if_it_can(dialect):
    arm, robot, clock, ending, halfway = in_mid_move(dialect)
    arm.stop()
    assert isinstance(ending(), Cancelled)
    arm.resume()
    clock.now_s = 1e3
    robot.controller.exchange(b"")
    assert robot.gantry.pose.position_mm == pytest.approx(halfway, abs=0.01)
    assert bool(robot.gantry.nozzles[0].held) == (dialect != "klipper")
    with pytest.raises(MachineFault, match="homed"):
        arm.release()
    robot.controller.planner.clock = lambda: 1e3 + time.monotonic()
    arm.home()
    arm.move([HeadPose(-9 - 9j, 0)])
    assert robot.gantry.pose.position_mm == pytest.approx(-9 - 9j)


@pytest.mark.parametrize("dialect", DIALECTS[:2])
def test_a_pause_holds_the_move_and_the_piece_until_it_is_resumed(dialect):
    arm, robot, clock, ending, halfway = in_mid_move(dialect)
    arm.pause()
    clock.now_s = 1e3
    time.sleep(0.05)
    assert robot.gantry.pose.position_mm == pytest.approx(halfway, abs=0.01)
    robot.controller.planner.clock = lambda: 1e3 + time.monotonic()
    arm.resume()
    assert ending() is None
    assert (robot.gantry.pose.position_mm, bool(robot.gantry.nozzles[0].held)) == (-10 - 10j, True)


def test_a_move_that_grblhal_leaves_short_after_a_late_pause_is_finished():
    arm, robot, clock, ending, _ = in_mid_move("grblhal")
    clock.now_s *= 1.99
    arm.pause()
    assert 0.3 < abs(robot.gantry.pose.position_mm + 10 + 10j) < 4
    robot.controller.planner.clock = lambda: 1e3 + time.monotonic()
    arm.resume()
    assert ending() is None
    assert (stance(robot), bool(robot.gantry.nozzles[0].held)) == (
        HeadPose(-10 - 10j, -10),
        True,
    )


@pytest.mark.parametrize("dialect", DIALECTS[2:])
def test_a_printer_pauses_before_its_next_move(dialect):
    arm, robot = machine(dialect)
    arm.home()
    arm.pause()
    mover = threading.Thread(target=arm.move, args=([HeadPose(-9 - 9j, 0)],), daemon=True)
    mover.start()
    mover.join(0.1)
    assert robot.gantry.pose.position_mm == -robot.table.travel_mm
    arm.resume()
    mover.join(20)
    assert robot.gantry.pose.position_mm == pytest.approx(-9 - 9j)


@each_dialect
def test_a_reset_is_noticed_though_it_raises_no_alarm(dialect):
    arm, robot = machine(dialect)
    arm.home()
    home = robot.gantry.pose
    robot.controller.firmware.reset()
    with pytest.raises(MachineFault, match="was reset"):
        arm.move([HeadPose(-9 - 9j, 0)])
    assert robot.gantry.pose == home


@each_dialect
def test_a_command_that_the_firmware_lacks_is_a_fault_even_with_an_ok(dialect):
    arm, _ = machine(dialect, valve_on="M777")
    arm.home()
    with pytest.raises(MachineFault, match="'M777'"):
        arm.grip()


def test_marlin_gets_milliseconds_checksums_and_its_own_space():
    arm, robot = machine("marlin", axes="XYZE", limit_z_mm=25.0)
    arm.home()
    arm.move([HeadPose(-robot.table.travel_mm + 5 + 6j, -20, math.pi / 2)], 0.1)
    commands = sent(robot)
    assert commands[-4:] == ["G1 X5.000 Y6.000 Z5.000 E90.000 F30000", "M400", "G4 P100", "M114"]
    assert "M302 P1" in commands
    assert robot.gantry.pose.angle == pytest.approx(math.pi / 2)
    robot.controller.firmware.exchange(b"M302 P0\n")
    with pytest.raises(MachineFault, match="cold extrusion"):
        arm.move([HeadPose(-9 - 9j, 0, 1)])


def test_a_smaller_limit_narrows_the_reach_and_keeps_the_origin():
    for dialect in DIALECTS:
        arm, robot = machine(dialect, limit_x_mm=100.0)
        assert arm.home().low.real == -98
        arm.move([HeadPose(-9 - 9j, 0)])
        assert robot.gantry.pose.position_mm == pytest.approx(-9 - 9j)


@pytest.mark.parametrize("dialect", DIALECTS[:2])
def test_a_move_that_went_elsewhere_is_noticed(dialect):
    arm, robot = machine(dialect)
    arm.home()
    rewrite(robot, commands={b"Z-2.": b"Z-7."})
    with pytest.raises(MachineFault, match=r"went to Z-7\.0 and not to -2\.0"):
        arm.move([HeadPose(-20 - 9j, -2)])


def test_reports_in_inches_are_understood():
    arm, robot = machine("grblhal")
    rewrite(robot, {b"$13=0": b"$13=1", b"-1.000": b"-0.0394", b"-25.400": b"-1.0000"})
    arm.home()
    arm.move([HeadPose(-25.4 - 25.4j, 0)])
    assert robot.gantry.pose.position_mm == -25.4 - 25.4j


@pytest.mark.parametrize(
    "bad",
    [
        {"axes": "XYZ"},
        {"axes": "XXZA"},
        {"valve_on": "M8\nM7\x18M3"},
        {"home": "$H!"},
        {"sensor": "one\ntwo"},
        {"min_y_mm": 5.0},
        {"limit_turn_deg": 90.0},
        {"sensor_reply": "data:("},
        {"sensor_reply": "data"},
        {"open_reading": 1.0},
    ],
)
def test_settings_that_cannot_work_are_refused(bad):
    with pytest.raises(BadInput, match=next(iter(bad))):
        ArmSettings(**bad)


def test_a_command_may_have_several_lines_with_comments():
    arm, robot = machine("grblhal", valve_on="M64 P0 ; a pump?\n\n  G4 P0.7\nM8\n")
    arm.home()
    arm.grip()
    assert sent(robot)[-4:] == ["M64 P0", "G4 P0.7", "M8", "G4 P0.150"]
