"""The operator of a job, at a terminal or on the page."""

import queue
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from puzzle_nodes.cli.terminal import say, warn
from puzzle_nodes.job.scanning.supply import NEXT_PIECE
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.model.errors import BadInput, Cancelled, PuzzleError
from puzzle_nodes.model.robot.prompt import Prompt

KEYS = "Type p to pause, r to resume, s [ID] to skip a piece, and Enter. Ctrl-C stops at once."


class Console:
    def __init__(
        self, arm: GcodeArm, attendant: Callable[[Prompt], bool] | None = None, page: bool = False
    ) -> None:
        """An `attendant` carries out the prompts: at once, or when a `page` has answered."""
        self._arm, self._attendant, self._page = arm, attendant, page
        self._ended, self._answering = False, threading.Lock()
        self.reset()

    def reset(self) -> None:
        """Forget what was said to an earlier job."""
        self._answers: queue.SimpleQueue[bool | None] = queue.SimpleQueue()
        self.asked: tuple[int, Prompt] | None = None
        """The open prompt, and a number that no other has."""
        self.skips: set[int] = set()
        self.paused = False

    def listen(self) -> None:
        threading.Thread(target=self.hear, args=(_typed(),), daemon=True).start()

    def ask(self, prompt: Prompt) -> bool:
        if self._attendant and not self._page:
            return self._attendant(prompt)
        self.asked = time.time_ns(), prompt
        say(f"{prompt.text} Then press Enter, or type n if no pieces are left.")
        answer = None if self._ended else self._answers.get()
        if answer is None:
            raise Cancelled("nobody is there to answer; resume the job at a terminal")
        return self._attendant(prompt) if self._attendant else answer

    def answer(self, number: int, more: bool) -> None:
        with self._answering:
            if not self.asked or self.asked[0] != number:
                raise BadInput("the job is not waiting for that")
            self.asked = None
            self._answers.put(more)

    def give_up(self) -> None:
        """End the job at the open prompt, or at the next."""
        self._answers.put(None)

    def pause(self) -> None:
        self._arm.pause()
        self.paused = True

    def resume(self) -> None:
        self._arm.resume()
        self.paused = False

    def hear(self, lines: Iterable[str]) -> None:
        for line in lines:
            try:
                self._obey(*(line.lower().split() or [""]))
            except PuzzleError as error:
                warn(str(error))
        if not self._page:
            self._ended = True
            self.give_up()

    def _obey(self, word: str, number: str = "", *rest: str) -> None:
        if word == "p":
            self.pause()
            say("Paused, with the vacuum as it was.")
        elif word == "r":
            self.resume()
        elif word == "s" and not rest and (number.isdecimal() or not number):
            self.skips.add(int(number) if number else NEXT_PIECE)
        elif word in ("", "n") and (asked := self.asked):
            self.answer(asked[0], not word)
        else:
            say(KEYS)


def _typed() -> Iterable[str]:
    """Unbuffered, for a thread that waits in a buffered read would abort Python's exit."""
    with suppress(OSError, ValueError), open(sys.stdin.fileno(), "rb", 0, closefd=False) as keys:
        yield from (line.decode(errors="replace") for line in keys)
