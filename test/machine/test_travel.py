"""A machine's ranges, its safe height and its hose."""

import math

import numpy as np
import pytest

from puzzle_nodes.cli.robot.simulated_job import devices_of
from puzzle_nodes.cube.looking import CubeSettings, turn_and_read
from puzzle_nodes.job.job import run_job
from puzzle_nodes.job.settings import JobSettings
from puzzle_nodes.job.watcher import Watcher
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.machine.gcode.lines import Span
from puzzle_nodes.machine.gcode.travel import plan_travel
from puzzle_nodes.model.errors import BadInput, MachineFault, OutOfReach
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.optics.cube_camera import CubeCamera
from puzzle_nodes.sim.settings import SimSettings

from machine_support import machine, rewrite, sent, stance


def told(low, high, travel=None, **more):
    return dict.fromkeys("XYZ", Span(low, high, travel or high - low, **more))


@pytest.mark.parametrize("space", ["usual", "positive", "negative"])
def test_each_axis_counts_its_own_way_whatever_space_says(space):
    arm, robot = machine("fluidnc", space=space)
    arm.home()
    arm.move([HeadPose(-robot.table.travel_mm + 5 + 6j, -10)])
    assert "G53 G0 X5.000 Y6.000 Z-10.000 A0.000" in sent(robot)
    assert robot.gantry.pose.z_mm == -10


def test_grblhal_counts_up_on_an_axis_whose_low_switch_sets_the_origin():
    arm, robot = machine("grblhal")
    rewrite(robot, {b"$22=5": b"$22=13", b"$23=0": b"$23=1"})
    travel = arm.connect()
    assert travel.origin_mm == (robot.table.travel_mm.real, 0, 0)
    assert (travel.lowest_z_mm, travel.safe_z_mm) == (-24, 0)


def test_a_machine_that_does_not_home_counts_as_space_says():
    arm, robot = machine("grblhal", space="positive")
    rewrite(robot, {b"$22=5": b"$22=0"})
    assert arm.connect().origin_mm == robot.gantry.travel_mm


def test_a_height_that_is_taught_as_a_sum_may_be_the_safe_one():
    arm, _ = machine("lumenpnp")
    arm.home()
    arm.move([HeadPose(-9 - 9j, -37.8 + 6.3)])
    assert arm.pose.z_mm == -31.5


def test_z0_is_below_the_switch_that_grblhal_keeps_off():
    arm, robot = machine("grblhal")
    arm.home()
    arm.move([HeadPose(-9 - 9j, -5), HeadPose(-9 - 9j, 0)])
    assert stance(robot) == arm.pose == HeadPose(-9 - 9j, -1)
    with pytest.raises(OutOfReach, match="Z from -24 to -1"):
        arm.move([HeadPose(-9 - 9j, -0.5)])


def test_a_job_does_not_take_the_safe_height_for_a_lift_to_z0():
    devices = devices_of(machine("grblhal")[1])
    with pytest.raises(OutOfReach, match="Z from -24 to -1"):
        run_job(devices, None, JobSettings(lift_mm=20.0), no_progress, Watcher())


def test_a_cube_is_read_below_the_switch_and_within_the_hose_s_limit():
    arm, robot = machine("grblhal")
    camera = CubeCamera(robot.gantry, SimSettings(stale_frames=0), 0)

    def picture():
        camera.advance()
        return camera.retrieve()

    assert not turn_and_read(arm, picture, CubeSettings(), no_progress).refusal


def test_nothing_rises_above_the_safe_height():
    arm, robot = machine("lumenpnp")
    arm.home()
    arm.move([HeadPose(-9 - 9j, -40), HeadPose(-9 - 9j, 0)])
    with pytest.raises(OutOfReach):
        arm.move([HeadPose(-9 - 9j, -31)])
    assert (robot.gantry.pose.z_mm, robot.gantry.crashes) == (-31.5, 0)
    robot.controller.exchange(b"G1 Z63\n")
    assert robot.gantry.crashes == 1  # of the other nozzle


def test_the_hose_s_limit_holds_each_way_by_default():
    arm, _ = machine("grblhal")
    arm.home()
    for way in (1, -1):
        arm.move([HeadPose(-9 - 9j, 0, way * math.pi)])
        with pytest.raises(OutOfReach, match="hose's limit of 180"):
            arm.move([HeadPose(-9 - 9j, 0, way * 3.2)])


@pytest.mark.parametrize(
    ("settings", "spans", "origin", "low"),
    [
        ({}, told(-400, 0, kept=(1, 1)), 0, -398),
        ({}, told(-395, 5), 0, -393),
        ({}, told(-250, 150), 0, -248),
        ({"space": "positive"}, told(-400, 0, homes=False), 400, -398),
        ({"space": "positive"}, told(5, 405), 400, -393),
        ({"space": "positive", "limit_x_mm": 300.0}, told(0, 400), 400, -298),
        ({"dialect": "marlin"}, told(0, 400), 400, -398),
        ({"dialect": "marlin", "limit_x_mm": 300.0}, {}, 300, -298),
        ({"dialect": "marlin", "space": "negative", "limit_x_mm": 300.0}, {}, 0, -298),
    ],
)
def test_a_configuration_without_ranges_keeps_its_origin(settings, spans, origin, low):
    travel = plan_travel(ArmSettings(limit_y_mm=300.0, limit_z_mm=30.0, **settings), spans)
    assert (travel.origin_mm[0], travel.reach.low.real, travel.reach.high.real) == (origin, low, -2)


@pytest.mark.parametrize("seed", range(20))
def test_no_pose_in_reach_is_outside_the_controller_s_range_or_the_configured_one(seed):
    low, length, lower, higher = np.random.default_rng(seed).uniform(
        (-500, 200, -40, -40), (100, 500, 40, 40)
    )
    own = {"min_x_mm": low + lower, "max_x_mm": low + length + higher}
    travel = plan_travel(ArmSettings(**own), told(low, low + length, kept=(3, 3)))
    x = Box(travel.reach.low + travel.origin_mm[0], travel.reach.high + travel.origin_mm[0])
    assert x.low.real == pytest.approx(max(low + 3, own["min_x_mm"] + 2))
    assert x.high.real == pytest.approx(min(low + length - 3, own["max_x_mm"] - 2))
    for least, most, origin in (
        (travel.reach.low.imag, travel.reach.high.imag, travel.origin_mm[1]),
        (travel.lowest_z_mm, travel.safe_z_mm, travel.origin_mm[2]),
    ):
        assert low + 2.999 < least + origin < most + origin < low + length - 2.999 and most <= 0


@pytest.mark.parametrize(
    ("settings", "spans", "cause"),
    [
        ({}, {}, "set min_x_mm and max_x_mm"),
        ({"max_z_mm": 40.0}, told(-40, 0), "Z run from 0 to 40, and the controller's -40 to 0"),
        ({"safe_z_mm": -50.0}, told(-40, 0), "safe_z_mm must be above -40"),
    ],
)
def test_ranges_that_cannot_be_right_are_refused(settings, spans, cause):
    with pytest.raises(MachineFault, match=cause):
        plan_travel(ArmSettings(**settings), spans)


def test_a_camera_that_sees_less_than_a_piece_is_named_before_calibration():
    devices = devices_of(machine("grblhal")[1])
    with pytest.raises(BadInput, match="sees 24 x 14 mm, which is too little"):
        run_job(devices, None, JobSettings(camera_height_mm=30.0), no_progress, Watcher())
