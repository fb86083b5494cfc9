"""The bring-up page shows no pose that the machine has not reached."""

import time
from types import SimpleNamespace

import pytest

from puzzle_nodes.model.errors import MachineFault, OutOfReach
from puzzle_nodes.web.jogging import Jogger
from puzzle_nodes.web.robot import Status

from machine_support import machine, stance


def homed(dialect):
    arm, robot = machine(dialect)
    jogger = Jogger(SimpleNamespace(arm=lambda: arm, pose=lambda: arm.pose, status=Status))
    jogger.home(time.monotonic())
    return jogger, robot


def test_a_step_above_the_top_is_refused():
    jogger, robot = homed("grblhal")
    with pytest.raises(OutOfReach, match="Z from -24 to -1"):
        jogger.jog("z", 1.0, time.monotonic())
    assert jogger.pose == stance(robot)


def test_z0_is_reached_where_it_is_the_top():
    jogger, robot = homed("fluidnc")
    for step in (-1.0, 1.0):
        jogger.jog("z", step, time.monotonic())
    assert (f"{jogger.pose.z_mm:.1f}", stance(robot).z_mm) == ("0.0", 0)


def test_no_pose_is_shown_after_a_fault():
    jogger, robot = homed("grblhal")
    robot.controller.firmware.reset()
    with pytest.raises(MachineFault):
        jogger.jog("z", -1.0, time.monotonic())
    assert jogger.pose is None
