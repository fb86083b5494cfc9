"""Whatever cuts a feed short, the feeder does not run on."""

import threading
import time

import pytest

from puzzle_nodes.model.errors import Cancelled, MachineFault
from puzzle_nodes.model.robot.head import DIALECTS, HeadPose
from puzzle_nodes.sim.firmware.marlin import Marlin

from machine_support import machine

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def when_it_runs(robot, upset):
    """Have this happen once, as the driver waits for the running feeder."""
    controller, todo = robot.controller, [upset]
    exchange, controller.planner.pace = controller.exchange, 1.0

    def watched(data):
        if controller.firmware.feeding and not (data or controller.planner.idle) and todo:
            todo.pop()()
        return exchange(data)

    controller.exchange = watched


def from_another_thread(action):
    return threading.Thread(target=action, daemon=True).start


def runs_on(robot):
    time.sleep(0.15)
    robot.controller.exchange(b"")
    return robot.controller.firmware.feeding


@each_dialect
def test_a_stop_leaves_the_feeder_off(dialect):
    arm, robot = machine(dialect, feed_s=0.3)
    arm.home()
    when_it_runs(robot, from_another_thread(arm.stop))
    with pytest.raises(Cancelled):
        arm.feed()
    assert not runs_on(robot)
    with pytest.raises(MachineFault, match="homed"):
        arm.feed()


@each_dialect
def test_ctrl_c_leaves_the_feeder_off(dialect):
    def interrupt():
        raise KeyboardInterrupt

    arm, robot = machine(dialect, feed_s=0.3)
    arm.home()
    when_it_runs(robot, interrupt)
    with pytest.raises(KeyboardInterrupt):
        arm.feed()
    arm.stop()
    assert not runs_on(robot)


def test_a_pause_leaves_the_feeder_off_and_holds_the_next_move():
    arm, robot = machine("grblhal", feed_s=0.3)
    arm.home()
    when_it_runs(robot, from_another_thread(arm.pause))
    work = threading.Thread(
        target=lambda: (arm.feed(), arm.move([HeadPose(-9 - 9j, 0)])), daemon=True
    )
    work.start()
    work.join(0.6)
    assert (runs_on(robot), robot.gantry.pose.position_mm) == (False, -1 - 1j)
    arm.resume()
    work.join(20)
    assert robot.gantry.pose.position_mm == -9 - 9j


def test_a_feeder_that_an_alarm_left_running_is_stopped_by_homing():
    arm, robot = machine("grblhal", feed_s=0.3)
    arm.home()
    firmware = robot.controller.firmware
    when_it_runs(robot, lambda: firmware.emergency_stop(True))
    with pytest.raises(MachineFault, match="ALARM:10: the emergency stop"):
        arm.feed()
    firmware.emergency_stop(False)
    robot.controller.planner.pace = 0.0
    arm.home()
    assert not firmware.feeding


def test_a_fan_that_marlin_lacks_is_not_taken_for_an_empty_feeder(monkeypatch):
    monkeypatch.setattr(Marlin, "FANS", 1)
    arm, _ = machine("marlin")
    arm.home()
    with pytest.raises(MachineFault, match="Marlin has no fan 1"):
        arm.feed()
