"""Owns the serial link and the travel limits."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from puzzle_robot.srv import Feed, Home, Move, ReadVacuum, Rehearse, SetVacuum
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.gcode import ArmSettings
from puzzle_nodes.machine.once import Once
from puzzle_nodes.machine.serial_port import PortSettings, SerialPort
from puzzle_nodes.model.errors import MachineFault
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.conversions.messages import (
    head_from,
    point_message,
    steps_from,
    with_nozzles,
)
from puzzle_nodes.nodes.runtime.qos import STREAM
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.nodes.viz.robot_model import joint_state

_Result = TypeVar("_Result")
_JOINTS_S = 0.5
_WATCH_S = 0.1


@dataclass(frozen=True)
class Parameters(Settings):
    watchdog_s: float = setting(3.0, "Halt if a running job is silent for this long", (0.5, 600))


class Motion(Shell):
    SETTINGS = (PortSettings, ArmSettings, Parameters)
    COUNTS = ("moves", "faults")

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        self._port_settings = self.settings(PortSettings)
        self._arm_settings = self.settings(ArmSettings)
        self._port: SerialPort | None = None
        self._arm: GcodeArm | None = None
        self._once, self._pose, self._feeder_on = Once(), HeadPose(0j, 0.0), False
        self._joints = self.create_publisher(JointState, "joint_states", STREAM)
        self.every(_JOINTS_S, self._publish_joints)
        self.health.values["link"] = "closed"
        self.serve(Home, "~/home", self._home)
        self.serve(Move, "~/move", self._move)
        self.serve(SetVacuum, "~/vacuum", self._vacuum)
        self.serve(ReadVacuum, "~/read_vacuum", self._read_vacuum)
        self.serve(Feed, "~/feed", lambda request, _: self._act(request.id, GcodeArm.feed))
        self.serve(Rehearse, "~/rehearse", self._rehearse)
        # These do not wait for the worker, which may be in mid-move.
        for action in (GcodeArm.pause, GcodeArm.resume, GcodeArm.stop):
            self.trigger(f"~/{action.__name__}", partial(self._at_once, action))
        self._watchdog_s, self._job_due = self.settings(Parameters).watchdog_s, math.inf
        self.create_subscription(Bool, "job/heartbeat", self._hear_job, STREAM)
        self.every(_WATCH_S, self._watch_job)

    def close(self) -> None:
        with contextlib.suppress(MachineFault):
            self._at_once(GcodeArm.stop)
        super().close()

    def _at_once(self, action: Callable[[GcodeArm], None]) -> None:
        if (arm := self._arm) is None:
            raise MachineFault("the controller is not connected")
        action(arm)

    def _hear_job(self, running: Bool) -> None:
        self._job_due = time.monotonic() + self._watchdog_s if running.data else math.inf

    def _watch_job(self) -> None:
        if time.monotonic() > self._job_due:
            self._job_due, self.health.fault = math.inf, "the job fell silent, so the arm is halted"
            self.get_logger().error(self.health.fault)
            with contextlib.suppress(MachineFault):
                self._at_once(GcodeArm.stop)

    def _rehearse(self, request: Any, response: Any) -> None:
        steps = steps_from(request)
        response.gcode = self._act("", lambda arm: arm.rehearse(steps))

    def _home(self, request: Any, response: Any) -> None:
        with self._on_link():
            reach = self._once.do(request.id, self._connect_and_home)
        response.low, response.high = point_message(reach.low), point_message(reach.high)
        response.nozzles = self._arm_settings.nozzles

    def _connect_and_home(self) -> Box:
        """The port is opened afresh, so that homing also mends a link that was lost."""
        settings = self._port_settings
        if self._port:
            self._port.close()
        self._feeder_on = self._arm.feeder_on if self._arm else self._feeder_on
        self._port = self._arm = None
        self.wait_until(lambda: os.path.exists(settings.port), settings.port_wait_s)
        self._port = SerialPort(settings.port, settings.baud)
        self._arm = GcodeArm(self._port, self._arm_settings)
        self._arm.feeder_on = self._feeder_on
        reach = self._arm.home()
        for caution in self._arm.cautions():
            self.get_logger().warning(caution)
        self._pose = self._arm.pose
        self.health.values["link"], self.health.fault = "homed", ""
        return reach

    def _move(self, request: Any, response: Any) -> None:
        path = with_nozzles([head_from(pose) for pose in request.path], request.nozzles)

        def move(arm: GcodeArm) -> None:
            arm.move(path, request.settle)
            self._pose = arm.pose
            self._publish_joints()
            self.health.count("moves")

        self._act(request.id, move)

    def _publish_joints(self) -> None:
        """Say where the last finished move ended."""
        state = joint_state(self._pose)
        state.header.stamp = self.get_clock().now().to_msg()
        self._joints.publish(state)

    def _vacuum(self, request: Any, response: Any) -> None:
        switch = GcodeArm.grip if request.on else GcodeArm.release
        self._act(request.id, partial(switch, nozzle=request.nozzle))

    def _read_vacuum(self, request: Any, response: Any) -> None:
        response.sealed = self._act("", partial(GcodeArm.sealed, nozzle=request.nozzle))

    def _act(self, request_id: str, action: Callable[[GcodeArm], _Result]) -> _Result:
        self.check_running()
        arm = self._arm
        if arm is None:
            raise MachineFault("the machine must be homed first")
        with self._on_link():
            return self._once.do(request_id, lambda: action(arm))

    @contextlib.contextmanager
    def _on_link(self) -> Iterator[None]:
        try:
            yield
        except MachineFault as fault:
            self.health.values["link"], self.health.fault = "failed", str(fault)
            self.health.count("faults")
            raise


NODE = Motion
