"""A firmware's queue of moves, run at once or in step with the wall's clock."""

import time
from collections import deque
from collections.abc import Callable

from puzzle_nodes.model.head import HeadPose
from puzzle_nodes.sim.gantry import Gantry


class Planner:
    def __init__(self, gantry: Gantry, pace: float) -> None:
        """`pace` is simulated seconds a second, or 0 for as many as can be."""
        self.gantry, self._pace = gantry, pace
        self.target, self.holding = gantry.pose, False
        """Where the queue ends."""
        self.clock: Callable[[], float] = time.monotonic
        self._queue: deque[tuple[HeadPose | float, float]] = deque()
        self._began_s = 0.0

    @property
    def idle(self) -> bool:
        return not self._queue

    @property
    def moving(self) -> bool:
        return not self.idle and isinstance(self._queue[0][0], HeadPose)

    def add(self, step: HeadPose | float, speed_mm_s: float = float("inf")) -> None:
        """Queue a move, or a dwell of so many seconds."""
        if self.idle:
            self._began_s = self.clock()
        self._queue.append((step, speed_mm_s))
        if isinstance(step, HeadPose):
            self.target = step
        self.run()

    def home(self) -> None:
        self.gantry.mechanics.home()
        self.add(HeadPose(self.target.position_mm, 0.0, self.target.angle))
        self.add(HeadPose(0j, 0.0))

    def run(self) -> None:
        """Carry out the steps whose time has come."""
        while self._queue and not self.holding and self._share_done() >= 1:
            self._began_s += self._lasts_s()
            step, speed = self._queue.popleft()
            if isinstance(step, HeadPose):
                self.gantry.move(step, speed)
            else:
                self.gantry.wait(step)

    def hold(self) -> None:
        """Halt where the head is by now. Braking is not simulated."""
        self.run()
        if self._queue and not self.holding and isinstance(end := self._queue[0][0], HeadPose):
            start, share = self.gantry.pose, self._share_done()
            self.gantry.move(
                HeadPose(
                    start.position_mm + share * (end.position_mm - start.position_mm),
                    start.z_mm + share * (end.z_mm - start.z_mm),
                    start.angle + share * (end.angle - start.angle),
                )
            )
        self.holding = True

    def resume(self) -> None:
        if self.holding:
            self.holding, self._began_s = False, self.clock()

    def abort(self) -> None:
        self.hold()
        self._queue.clear()
        self.target, self.holding = self.gantry.pose, False

    def _lasts_s(self) -> float:
        step, speed = self._queue[0]
        if not self._pace:
            return 0.0
        return (
            self.gantry.duration(step, speed)[0] if isinstance(step, HeadPose) else step
        ) / self._pace

    def _share_done(self) -> float:
        lasts_s = self._lasts_s()
        return min(1.0, (self.clock() - self._began_s) / lasts_s) if lasts_s else 1.0
