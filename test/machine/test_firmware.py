"""What real firmware does to a driver that does not expect it."""

import math
import re
import threading
import time

import pytest

from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.machine.gcode.grbl_codes import explained
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.robot.head import DIALECTS, HeadPose
from puzzle_nodes.sim.firmware.controller import MemoryPort
from puzzle_nodes.sim.firmware.marlin import Marlin

from machine_support import machine, rewrite, sent


def test_marlin_is_sent_one_m410_and_left_to_its_stall():
    arm, robot = machine("marlin")
    arm.connect()
    assert sent(robot).count("M410") == 1
    assert arm.firmware == "Marlin 2.1.2.4"


@pytest.mark.parametrize("dialect", ["marlin", "klipper"])
def test_the_motors_hold_through_a_long_rest(dialect):
    arm, robot = machine(dialect)
    arm.home()
    robot.controller.planner.clock = lambda: time.monotonic() + 86_400
    arm.move([HeadPose(-9 - 9j, 0)])
    assert not robot.gantry.events["released motors"]
    # Left to itself, it does let go.
    robot.controller.firmware.idle_timeout_s = 600
    robot.controller.planner.clock = lambda: time.monotonic() + 87_001
    robot.controller.exchange(b"")
    assert robot.gantry.events["released motors"] == 1


@pytest.mark.parametrize(
    ("dialect", "old", "new", "cure"),
    [
        ("grblhal", b"$1=255", b"$1=25", "set $1=255"),
        ("fluidnc", b"idle_ms=255", b"idle_ms=250", "set $/stepping/idle_ms=255"),
    ],
)
def test_a_controller_that_releases_its_motors_is_named(dialect, old, new, cure):
    arm, robot = machine(dialect)
    arm.connect()
    assert arm.cautions() == []
    rewrite(robot, {old: new})
    arm.connect()
    assert cure in arm.cautions()[0]


@pytest.mark.parametrize("dialect", [*DIALECTS, "lumenpnp"])
def test_the_vacuum_has_had_its_whole_time_when_a_grip_ends(dialect):
    (arm, robot), switched = machine(dialect), []
    arm.home()
    robot.gantry.nozzles[0].set_vacuum = lambda on: switched.append((on, robot.gantry.time_s))
    for act, on in ((arm.grip, True), (arm.release, False)):
        act()
        assert switched[-1][0] == on
        assert robot.gantry.time_s - switched[-1][1] >= arm.settings.valve_s - 1e-9


@pytest.mark.parametrize("dialect", DIALECTS)
def test_two_feeds_in_a_row_are_two_pulses(dialect):
    (arm, robot), pulses = machine(dialect), []
    robot.controller.firmware._feed = lambda: pulses.append(1)
    arm.home()
    arm.feed()
    arm.feed()
    assert len(pulses) == 2


@pytest.mark.parametrize("guarded", [True, False])
def test_an_extruder_turns_the_nozzle_whether_or_not_marlin_has_m302(monkeypatch, guarded):
    monkeypatch.setattr(Marlin, "GUARDS_EXTRUSION", guarded)
    arm, robot = machine("marlin", axes="XYZE")
    arm.home()
    for angle in (1.5, -3.0):  # the second is more than Marlin extrudes in one move
        arm.move([HeadPose(-9 - 9j, 0, angle)])
        assert robot.gantry.pose.angle == pytest.approx(angle, abs=1e-4)


@pytest.mark.parametrize("dialect", [*DIALECTS, "lumenpnp"])
def test_homing_leaves_the_hose_untwisted(dialect):
    arm, robot = machine(dialect)
    for _ in range(2):
        arm.home()
        assert robot.gantry.pose.angle == pytest.approx(0, abs=1e-4)
        arm.move([HeadPose(-9 - 9j, 0, math.pi)])
        assert robot.gantry.pose.angle == pytest.approx(math.pi)


@pytest.mark.parametrize("dialect", [*DIALECTS, "lumenpnp"])
def test_homing_lifts_a_lowered_nozzle_before_it_crosses_the_table(dialect):
    arm, robot = machine(dialect)
    arm.home()
    low = robot.gantry.pose.z_mm - robot.gantry.nozzles[0].rise_mm
    arm.move([HeadPose(robot.table.poses[0].position, z) for z in (0, low)])
    arm.home()
    assert robot.gantry.crashes == 0


@pytest.mark.parametrize("resumed_at", [b"G21", b"?"])
def test_a_pause_during_homing_can_be_resumed(resumed_at):
    arm, robot = machine("grblhal", safe_z_mm=-10.0)
    exchange, todo = robot.controller.exchange, [(b"$H", arm.pause), (resumed_at, arm.resume)]

    def watched(data):
        if todo and data.startswith(todo[0][0]):
            threading.Thread(target=todo.pop(0)[1]).start()
        return exchange(data)

    robot.controller.exchange, robot.controller.planner.pace = watched, 2.0
    homing = threading.Thread(target=arm.home, daemon=True)
    homing.start()
    homing.join(30)
    assert (homing.is_alive(), robot.gantry.pose.z_mm, todo) == (False, -10, [])


def test_a_dry_run_turns_an_extruder_in_parts():
    arm, _ = machine("marlin", axes="XYZE")
    arm.home()
    program = arm.rehearse([HeadPose(-9 - 9j, 0, angle) for angle in (-2.5, 2.5)])
    assert re.findall(r" E(-?\d+)", program) == ["0", "-143", "0", "143"]


def test_marlin_without_the_nozzle_s_axis_is_named(monkeypatch):
    monkeypatch.setattr(Marlin, "TURNS", "E")
    with pytest.raises(MachineFault, match="no A axis"):
        machine("marlin")[0].connect()


def test_a_move_that_marlin_clips_in_silence_is_noticed():
    arm, robot = machine("marlin")
    rewrite(robot, {b"Y0.00 Z0.00 A": b"Y0.00 Z-9.00 A"})
    arm.home()
    with pytest.raises(MachineFault, match=r"went to Z0\.0 and not to -5\.0"):
        arm.move([HeadPose(-9 - 9j, -30)])


def test_marlin_that_does_not_tell_its_ranges_takes_the_configured_ones():
    ranges = {"max_x_mm": 300.0, "max_y_mm": 200.0, "max_z_mm": 25.0}
    arm, robot = machine("marlin", **ranges)
    report = robot.controller.firmware._report
    robot.controller.firmware._report = lambda command: "" if command == "M211" else report(command)
    assert arm.home().low == -298 - 198j


def test_klipper_under_marlin_s_name_is_named():
    arm = GcodeArm(MemoryPort(machine("klipper")[1].controller), ArmSettings(dialect="marlin"))
    with pytest.raises(MachineFault, match="set dialect to klipper"):
        arm.connect()


def test_klipper_is_not_shut_down_by_a_stop_at_rest():
    arm, robot = machine("klipper")
    arm.home()
    arm.move([HeadPose(-9 - 9j, 0)])
    arm.stop()
    assert "M112" not in sent(robot)


def test_klipper_s_own_words_name_a_missing_section():
    with pytest.raises(MachineFault, match="The value 'head' is not valid for STEPPER"):
        machine("klipper", turn_stepper="head")[0].home()


@pytest.mark.parametrize("dialect", DIALECTS[:2])
def test_failed_homing_and_the_emergency_stop_are_told_in_words(dialect):
    arm, robot = machine(dialect)
    firmware = robot.controller.firmware
    firmware.homing_on = False
    with pytest.raises(MachineFault, match="error:5: homing is off"):
        arm.home()
    firmware.homing_on, firmware.switches_work = True, False
    with pytest.raises(MachineFault, match="ALARM:9: homing failed"):
        arm.home()
    firmware.switches_work = True
    arm.home()
    firmware.emergency_stop(True)
    with pytest.raises(MachineFault, match=r"ALARM:1[03]: the emergency stop is pressed"):
        arm.grip()
    with pytest.raises(MachineFault, match="the emergency stop is pressed"):
        arm.home()
    firmware.emergency_stop(False)
    arm.home()


def test_a_number_means_what_its_own_firmware_says():
    assert "probe" in explained("ALARM:13", fluidnc=False)
    assert "emergency stop" in explained("ALARM:13", fluidnc=True)
    assert [explained(odd, False) for odd in ("error:999", "error:Oops")] == [
        "error:999",
        "error:Oops",
    ]


def test_the_lumenpnp_s_pressure_sensor_tells_a_piece_from_air_through_noise():
    arm, robot = machine("lumenpnp", noise=0.02)
    arm.home()
    arm.grip()
    assert ({arm.pressure() for _ in range(8)}, arm.sealed()) == ({-1_200_000}, False)
    arm.move([HeadPose(robot.table.poses[0].position, z) for z in (0, -58)])
    assert arm.sealed()


def test_a_pressure_sensor_that_does_not_answer_is_named():
    arm, _ = machine("lumenpnp", sensor_query="M261 A109 B1 S1", setup="")
    arm.home()
    with pytest.raises(MachineFault, match="does not fit sensor_reply"):
        arm.sealed()
