"""A robot in this process, as the operator's page sees it."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from puzzle_nodes.cli.robot.hardware import Hardware
from puzzle_nodes.cli.terminal import warn
from puzzle_nodes.job.controller import Controller
from puzzle_nodes.job.job import Outcome
from puzzle_nodes.job.rig.local import LocalEyes
from puzzle_nodes.job.rig.rig import HEAD, UP
from puzzle_nodes.job.status import Status
from puzzle_nodes.job.watcher import Transfer, Watcher
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.camera import fresh_frame
from puzzle_nodes.model.errors import BadInput, MachineFault, PuzzleError
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.head import HeadPose

_POLL_S = 0.2


class ServedJob:
    """The job runs on the thread that calls `run`. The page's threads call the rest."""

    def __init__(
        self, hardware: Hardware, arm: GcodeArm, eyes: LocalEyes, controller: Controller
    ) -> None:
        self._hardware, self._arm, self._eyes, self._controller = hardware, arm, eyes, controller
        self._orders: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._ending, self._ordering = False, threading.Lock()
        self._reach: Box | None = None
        self._solved: list[Observation] = []
        self.pause, self.answer = controller.pause, controller.answer
        self.skip, self.unskip = controller.skip, controller.unskip

    def run(
        self, job: Callable[[str, Progress, Watcher], Outcome], show: Progress, watcher: Watcher
    ) -> Outcome:
        """Run `job` as often as the page asks, until one ends with no fault and no stop."""

        def solved(pieces: Sequence[Piece], layout: Layout) -> None:
            self._solved = [piece.seen for piece in pieces]
            watcher.solved(pieces, layout)

        own = replace(watcher, solved=solved, planned=self._planned)
        while True:
            how, self._solved = self._next_order(), []
            try:
                outcome = self._controller.run(partial(job, how), show, own)
            except PuzzleError as error:
                warn(f"{error}. The page can resume it; Ctrl-C ends this")
                continue
            with self._ordering:
                if self._orders.empty():
                    self._ending = True
                    return outcome

    def order(self, how: str) -> None:
        """`how` is that of `open_job`."""
        with self._ordering:
            self._check_staying()
            self._controller.begin()
            self._orders.put(how)

    def status(self) -> Status:
        return self._controller.status

    def start(self) -> None:
        self.order("new")

    def resume(self) -> None:
        if self.status().busy:
            self._controller.resume()
        else:
            self.order("resume")

    def stop(self) -> None:
        (self._controller if self.status().busy else self._arm).stop()

    def seen(self, upward: bool) -> Image | None:
        draw = self._eyes.previews.get(UP if upward else HEAD)
        return draw() if draw else None

    def reach(self) -> Box | None:
        return self._reach

    def pieces(self) -> Sequence[Observation]:
        return self._solved or [seen for shot in self._eyes.sighted(0, 0) for seen in shot.pieces]

    def arm(self) -> GcodeArm:
        self._check_staying()
        return self._arm

    def pose(self) -> HeadPose:
        return self._arm.pose

    def frame(self, upward: bool) -> Image:
        if upward not in self._hardware.cameras().values():
            raise BadInput("use_up_camera is false")
        return fresh_frame(self._hardware.source(upward))

    def _next_order(self) -> str:
        try:
            while self._orders.empty():
                time.sleep(_POLL_S)
        except KeyboardInterrupt:
            with suppress(MachineFault):
                self._arm.stop()  # the page may be jogging it
            raise
        return self._orders.get()

    def _check_staying(self) -> None:
        if self._ending:
            raise BadInput("the job is over, and the program is ending")

    def _planned(self, reach: Box, transfers: Sequence[Transfer]) -> None:
        self._reach = reach
