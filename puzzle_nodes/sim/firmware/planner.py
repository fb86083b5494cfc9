"""A firmware's queue of moves, run at once or in step with the wall's clock."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.sim.table.gantry import Gantry
from puzzle_nodes.sim.table.joints import Joints

_Step = HeadPose | float | Callable[[], None]
"""A move, a dwell of so many seconds, or the switching of an output."""


class Planner:
    def __init__(self, gantry: Gantry, pace: float) -> None:
        """`pace` is simulated seconds a second, or 0 for as many as can be."""
        self.gantry, self.pace = gantry, pace
        self.target, self.holding = gantry.pose, False
        """Where the queue ends."""
        self.clock: Callable[[], float] = time.monotonic
        self._queue: deque[tuple[_Step, float]] = deque()
        self._began_s, self._unfinished = 0.0, False

    @property
    def idle(self) -> bool:
        return not self._queue

    @property
    def moving(self) -> bool:
        return not self.idle and isinstance(self._queue[0][0], HeadPose)

    def add(self, step: _Step, speed_mm_s: float = float("inf")) -> None:
        if self.idle:
            self._began_s = self.clock()
        step = self.target.at(step) if isinstance(step, HeadPose) else step
        if self._unfinished and isinstance(step, HeadPose):
            if step == self.target:
                return
            self._queue.append((self.target, speed_mm_s))
            self._unfinished = False
        self._queue.append((step, speed_mm_s))
        if isinstance(step, Joints):
            self.target = step
        self.run()

    def resting_s(self) -> float:
        """Return for how long the queue has been empty."""
        return (self.clock() - self._began_s) * self.idle

    def home(self, z_mm: float | None, position_mm: complex) -> None:
        """Home Z first, unless it has no height. The nozzle's turn has no switch."""
        self.gantry.mechanics.home()
        if z_mm is not None:
            self.add(replace(self.target, z_mm=z_mm))
        self.add(replace(self.target, position_mm=position_mm))

    def home_lifts(self, letters: str, z_mm: float) -> None:
        """Raise those of the further lifts that are among these letters."""
        lifts = zip(self.gantry.wiring.letters, self.target.further, strict=True)
        further = tuple(z_mm if letter in letters else at for letter, at in lifts)
        if further != self.target.further:
            self.add(replace(self.target, further=further))

    def run(self) -> None:
        """Carry out the steps whose time has come."""
        while self._queue and not self.holding and self._share_done() >= 1:
            self._began_s += self._lasts_s()
            step, speed = self._queue.popleft()
            if isinstance(step, HeadPose):
                self.gantry.move(step, speed)
            elif callable(step):
                step()
            else:
                self.gantry.wait(step)

    def hold(self) -> None:
        """Halt where the head is by now. Braking is not simulated."""
        self.run()
        if self._queue and not self.holding and isinstance(end := self._queue[0][0], Joints):
            self.gantry.move(self.gantry.pose.towards(end, self._share_done()))
        self.holding = True

    def resume(self) -> None:
        if self.holding:
            self.holding, self._began_s = False, self.clock()

    def leave_unfinished(self, within_s: float) -> None:
        """If the last move is held this near its end, keep the rest until another one comes."""
        if self.holding and self.moving and self._queue[0][0] == self.target:
            self._unfinished = self.gantry.duration(self.target, self._queue[0][1])[0] < within_s
            if self._unfinished:
                self._queue.popleft()

    def abort(self) -> None:
        self.hold()
        self._queue.clear()
        self._unfinished = False
        self.target, self.holding = self.gantry.pose, False

    def _lasts_s(self) -> float:
        step, speed = self._queue[0]
        if not self.pace or callable(step):
            return 0.0
        return (
            self.gantry.duration(step, speed)[0] if isinstance(step, HeadPose) else step
        ) / self.pace

    def _share_done(self) -> float:
        lasts_s = self._lasts_s()
        return min(1.0, (self.clock() - self._began_s) / lasts_s) if lasts_s else 1.0
