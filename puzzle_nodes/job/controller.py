"""Start, pause, skip, stop and resume a job, for the terminal, the page and the graph alike."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from puzzle_nodes.job.job import Outcome
from puzzle_nodes.job.status import OpenPrompt, State, Status
from puzzle_nodes.job.watcher import Belief, Watcher
from puzzle_nodes.model.errors import BadInput, Cancelled, PuzzleError
from puzzle_nodes.model.progress import Progress, TimeLeft
from puzzle_nodes.model.robot.prompt import Prompt

_POLL_S = 0.2
_MOST_IDS = 2**31
_STOPPED = "the job was stopped"


class Brakes(Protocol):
    """What holds the machine in mid-move. None of these may block."""

    def pause(self) -> None: ...

    def resume(self) -> None: ...

    def stop(self) -> None: ...


class Controller:
    """The job runs on the thread that calls `run`, which also calls `ask`. Any may call the rest.

    What cannot be done raises `BadInput`, and is not done later.
    """

    def __init__(
        self,
        brakes: Brakes,
        is_unfinished: Callable[[], bool],
        changed: Callable[[Status], object] = lambda status: None,
        check_wanted: Callable[[], None] = lambda: None,
    ) -> None:
        """`check_wanted` is called whenever the job reports or waits, and may raise `Cancelled`."""
        self._brakes, self._is_unfinished = brakes, is_unfinished
        self._changed, self._check_wanted = changed, check_wanted
        self._lock = threading.Condition()
        self.status = Status(unfinished=is_unfinished())
        self.skips: set[int] = set()
        """The job's `Devices` share it."""
        self._stopped = self._skip_next = self._unattended = self._more = False
        self._paused_at, self._paused_s = 0.0, 0.0

    def clock(self) -> float:
        """Return seconds that stand still during a pause."""
        with self._lock:
            paused = self.status.state == State.PAUSED
            return (self._paused_at if paused else time.monotonic()) - self._paused_s

    def begin(self) -> None:
        """Count as running from now on. `run` must follow."""
        with self._lock:
            if self.status.busy:
                raise BadInput("a job is running")
            self._stopped = self._skip_next = False
            self.skips.clear()
            self.status = Status(State.RUNNING, "Homing", total=1)
            self._update()

    def run(
        self, job: Callable[[Progress, Watcher], Outcome], show: Progress, watcher: Watcher
    ) -> Outcome:
        time_left = TimeLeft(self.clock)

        def progress(stage: str, done: int, total: int) -> None:
            # Homing forgets a pause that came before it, so the job holds itself too.
            self._wait_until(lambda: self.status.state != State.PAUSED)
            left_s = time_left.seconds(stage, done, total)
            self._update(stage=stage, done=done, total=total, left_s=left_s)
            show(stage, done, total)

        def moved(laid: int, holding: bool) -> None:
            self._update(laid=laid, holding=holding)
            watcher.moved(laid, holding)

        try:
            outcome = job(progress, replace(watcher, moved=moved, believed=self._believe))
        except PuzzleError as error:
            cause = Cancelled(_STOPPED) if self._stopped else error
            self._end(State.STOPPED, str(cause), cause)
            raise cause from None
        self._end(State.COMPLETE if outcome.complete else State.PARTIAL, outcome.summary)
        return outcome

    def pause(self) -> None:
        self._check_running()
        self._brakes.pause()
        with self._lock:
            if self.status.state == State.RUNNING:
                self._paused_at = time.monotonic()
                self._update(state=State.PAUSED)

    def resume(self) -> None:
        self._check_running()
        self._brakes.resume()
        with self._lock:
            if self.status.state == State.PAUSED:
                self._paused_s += time.monotonic() - self._paused_at
                self._update(state=State.RUNNING)

    def stop(self) -> None:
        self._check_running()
        self._stopped = True
        self._brakes.stop()

    def skip(self, piece: int | None = None) -> int | None:
        """Leave a piece for the hand, and return it. By default it is the next to be laid."""
        with self._lock:
            self._check_running()
            piece, belief = self.status.next_piece if piece is None else piece, self.status.belief
            if piece is None:
                self._skip_next = True
            elif not 0 <= piece <= _MOST_IDS:
                raise BadInput(f"there is no piece {piece}")
            elif belief and piece in belief.laid:
                raise BadInput(f"piece {piece} has been laid already")
            else:
                self.skips.add(piece)
                self._update()
            return piece

    def unskip(self, piece: int) -> None:
        with self._lock:
            self._check_running()
            if piece not in self.skips:
                raise BadInput(f"piece {piece} has not been skipped")
            self.skips.remove(piece)
            self._update()

    def ask(self, prompt: Prompt) -> bool:
        """Wait until it is done. Return False if there were no more pieces to do it with."""
        self._update(prompt=OpenPrompt(time.time_ns(), prompt))
        self._wait_until(lambda: not self.status.prompt or self._unattended)
        if self.status.prompt:
            raise Cancelled("nobody is there to answer; resume the job at a terminal")
        return self._more

    def answer(self, prompt: int | None, none_left: bool) -> None:
        """`prompt` is the id of the one that is answered, or None for whichever is open."""
        with self._lock:
            if not self.status.prompt or prompt not in (None, self.status.prompt.id):
                raise BadInput("the job is not waiting for that")
            self._more = not none_left
            self._update(prompt=None)

    def leave(self) -> None:
        """Say that nobody will answer any more, so that a job ends at its next prompt."""
        self._unattended = True

    def _believe(self, belief: Belief) -> None:
        with self._lock:
            self._update(belief=belief)
            if self._skip_next and self.status.next_piece is not None:
                self._skip_next = False
                self.skip()

    def _end(self, state: State, message: str, error: PuzzleError | None = None) -> None:
        unfinished = self._is_unfinished()
        with self._lock:
            ended = Status(state, message=message, error=error, unfinished=unfinished)
            self.status = replace(ended, laid=self.status.laid, belief=self.status.belief)
            self._update()

    def _update(self, **fields: Any) -> None:
        with self._lock:
            self.status = replace(self.status, skipped=frozenset(self.skips), **fields)
            self._changed(self.status)
            self._lock.notify_all()

    def _wait_until(self, ready: Callable[[], object]) -> None:
        with self._lock:
            while not self._stopped:
                self._check_wanted()
                if self._lock.wait_for(ready, _POLL_S):
                    return
        raise Cancelled(_STOPPED)

    def _check_running(self) -> None:
        if not self.status.busy:
            raise BadInput("no job is running")
