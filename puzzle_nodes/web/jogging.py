"""The bring-up steps of the operator's page. Each request makes one short move, or none."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from puzzle_nodes.model.errors import BadInput, Cancelled, MachineFault
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.head import HeadPose, literal_z
from puzzle_nodes.web.robot import Robot

LONGEST_STEPS = {"x": 50.0, "y": 50.0, "z": 1.0, "a": 50.0}
"""In millimetres and degrees."""


_FRESH_S = 2.5
"""An order is refused if it comes this long after the state that the page gave it with."""


class Jogger:
    """Each order comes with `seen_s`, the time on `time.monotonic` of the page's last state."""

    def __init__(self, robot: Robot) -> None:
        self._robot, self._acting, self._looking = robot, threading.Lock(), threading.Lock()
        self._reach: Box | None = None
        self._stopped_s = -math.inf
        self.pose: HeadPose | None = None
        """None until it has homed the machine, and again once a job, a stop or a fault comes."""
        self.nozzles = 1
        self.valves: dict[int, bool] = {}
        """Whether each nozzle's is on, if it was switched from here since the machine was homed."""

    def forget(self) -> None:
        self._reach, self.pose, self.valves = None, None, {}

    def stop(self) -> None:
        """Halt the machine, and refuse every order that was given before."""
        self._stopped_s = time.monotonic()
        self.forget()
        self._robot.stop()

    def home(self, seen_s: float) -> None:
        with self.alone(seen_s):
            self.forget()
            arm = self._robot.arm()
            reach = arm.home()
            self._reach, self.nozzles, self.pose = reach, arm.nozzles, self._robot.pose()

    def jog(self, axis: str, step: float, seen_s: float) -> None:
        if not abs(step) <= LONGEST_STEPS.get(axis, -1):
            raise BadInput("a step is at most 50 mm in X or Y, 1 mm in Z, or 50 degrees in A")
        with self.alone(seen_s):
            reach, pose = self._homed(), self._robot.pose()
            x, y, z, a = (step * (axis == each) for each in LONGEST_STEPS)
            # Homing may end just outside the reach.
            position_mm = reach.nearest(pose.position_mm) + complex(x, y)
            angle = pose.angle + math.radians(a)
            if abs(angle) > math.pi:
                raise BadInput("the nozzle is not jogged past half a turn, for its hose's sake")
            goal = replace(pose, position_mm=position_mm, z_mm=round(pose.z_mm + z, 6), angle=angle)
            self._robot.arm().move([replace(goal, z_mm=literal_z(goal.z_mm))])
            self.pose = goal

    def switch(self, nozzle: int, on: bool, seen_s: float) -> None:
        with self.alone(seen_s):
            self._homed(nozzle)
            (self._robot.arm().grip if on else self._robot.arm().release)(nozzle)
            self.valves = self.valves | {nozzle: on}

    def sealed(self, nozzle: int) -> bool:
        with self.alone(time.monotonic()):
            self._homed(nozzle)
            return self._robot.arm().sealed(nozzle)

    def check_fresh(self, seen_s: float) -> None:
        if not max(self._stopped_s, time.monotonic() - _FRESH_S) < seen_s <= time.monotonic():
            raise BadInput("that came late, or before a stop, so nothing was done")

    def look(self, upward: bool) -> Image:
        with self._looking:
            self._check_idle()
            return self._robot.frame(upward)

    @contextmanager
    def alone(self, seen_s: float) -> Iterator[None]:
        """Refuse what comes during a move, so that taps never queue up."""
        if not self._acting.acquire(blocking=False):
            raise BadInput("the machine is still moving")
        try:
            with self._looking:
                self._check_idle()
                self.check_fresh(seen_s)
                yield
        except (MachineFault, Cancelled):
            self.forget()
            raise
        finally:
            self._acting.release()

    def _check_idle(self) -> None:
        if self._robot.status().busy:
            self.forget()
            raise BadInput("a job is running; stop it first")

    def _homed(self, nozzle: int = 0) -> Box:
        if not self._reach:
            raise BadInput("home the machine first")
        if not 0 <= nozzle < self.nozzles:
            raise BadInput(f"there is no nozzle {nozzle + 1}")
        return self._reach
