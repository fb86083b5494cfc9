"""A robot in this process, as the operator's page sees it."""

import queue
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from puzzle_nodes.cli.robot.console import Console
from puzzle_nodes.cli.robot.hardware import Hardware
from puzzle_nodes.cli.terminal import warn
from puzzle_nodes.job.job import Outcome
from puzzle_nodes.job.rig.local import LocalEyes
from puzzle_nodes.job.rig.rig import HEAD, UP
from puzzle_nodes.job.scanning.supply import NEXT_PIECE
from puzzle_nodes.job.watcher import Transfer, Watcher
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.camera import fresh_frame
from puzzle_nodes.model.errors import BadInput, Cancelled, MachineFault, PuzzleError
from puzzle_nodes.model.plane.geometry import Image, Points
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.progress import Progress, TimeLeft
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.web.robot import OpenPrompt, State, Status
from puzzle_nodes.web.table_picture import draw_table

_POLL_S, _LAST_WORD_S = 0.2, 2.0


class ServedJob:
    """The job runs on the thread that calls `run`. The page's threads call the rest."""

    def __init__(
        self,
        hardware: Hardware,
        arm: GcodeArm,
        eyes: LocalEyes,
        console: Console,
        is_unfinished: Callable[[], bool],
    ) -> None:
        self._hardware, self._arm, self._eyes, self._console = hardware, arm, eyes, console
        self._is_unfinished = is_unfinished
        self._status, self._stopped = Status(unfinished=is_unfinished()), False
        self._ending = False
        self._orders: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._plan: tuple[Box, Sequence[Transfer]] | None = None
        self._outlines: list[Points] = []
        self._laid = 0

    def run(
        self, job: Callable[[str, Progress, Watcher], Outcome], show: Progress, watcher: Watcher
    ) -> Outcome:
        """Run `job` as often as the page asks, until one ends with no fault and no stop."""
        time_left = TimeLeft()

        def progress(stage: str, done: int, total: int) -> None:
            # Homing forgets a pause that came before it, so the job holds itself too.
            while self._console.paused and not self._stopped:
                time.sleep(_POLL_S)
            if self._stopped:
                raise Cancelled("the job was stopped")
            show(stage, done, total)
            self._status = Status(
                "running", stage, done, total, time_left.seconds(stage, done, total)
            )

        def solved(pieces: Sequence[Piece], layout: Layout) -> None:
            self._outlines = [piece.outline + piece.on_table for piece in pieces]
            watcher.solved(pieces, layout)

        own = replace(watcher, solved=solved, planned=self._planned, moved=self._moved)
        while True:
            how, self._outlines, self._laid = self._next_order(), [], 0
            try:
                outcome = job(how, progress, own)
            except PuzzleError as error:
                cause = "the job was stopped" if self._stopped else str(error)
                warn(f"{cause}. The page can resume it; Ctrl-C ends this")
                self._status = Status("stopped", message=cause, unfinished=self._is_unfinished())
                continue
            state: State = "complete" if outcome.complete else "partial"
            self._ending, self._status = True, Status(state, message=outcome.summary)
            time.sleep(_LAST_WORD_S)
            return outcome

    def order(self, how: str) -> None:
        """`how` is that of `open_job`."""
        self._check_staying()
        if self._status.busy:
            raise BadInput("a job is running")
        self._status, self._stopped = Status("running", "Starting"), False
        self._console.reset()
        self._orders.put(how)

    def status(self) -> Status:
        status, asked = self._status, self._console.asked
        if not status.busy:
            return status
        prompt = asked and OpenPrompt(asked[0], asked[1].task, asked[1].text)
        return replace(status, state="paused" if self._console.paused else "running", prompt=prompt)

    def start(self) -> None:
        self.order("new")

    def pause(self) -> None:
        self._check_running()
        self._console.pause()

    def resume(self) -> None:
        if self._status.busy:
            self._console.resume()
        else:
            self.order("resume")

    def skip(self) -> None:
        self._check_running()
        self._console.skips.add(NEXT_PIECE)

    def stop(self) -> None:
        self._stopped = True
        self._console.give_up()
        self._arm.stop()

    def answer(self, prompt: int, none_left: bool) -> None:
        self._console.answer(prompt, not none_left)

    def seen(self, upward: bool) -> Image | None:
        draw = self._eyes.previews.get(UP if upward else HEAD)
        return draw() if draw else None

    def table(self) -> Image | None:
        if not self._plan:
            return None
        shots = () if self._outlines else self._eyes.sighted(0, 0)
        found = [seen.outline + seen.on_table for shot in shots for seen in shot.pieces]
        return draw_table(self._plan[0], self._outlines or found, self._plan[1], self._laid)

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

    def _check_running(self) -> None:
        if not self._status.busy:
            raise BadInput("no job is running")

    def _planned(self, reach: Box, transfers: Sequence[Transfer]) -> None:
        self._plan = reach, list(transfers)

    def _moved(self, laid: int, holding: bool) -> None:
        self._laid = laid
