"""The operator of a job, at a terminal."""

import queue
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

from puzzle_nodes.cli.terminal import say, warn
from puzzle_nodes.job.supply import NEXT_PIECE
from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.model.errors import Cancelled, PuzzleError
from puzzle_nodes.model.prompt import Prompt

KEYS = "Type p to pause, r to resume, s [ID] to skip a piece, and Enter. Ctrl-C stops at once."


class Console:
    def __init__(self, arm: GcodeArm, attendant: Callable[[Prompt], bool] | None = None) -> None:
        """An `attendant` carries out the prompts in the operator's stead."""
        self._arm, self._attendant = arm, attendant
        self._answers: queue.SimpleQueue[bool | None] = queue.SimpleQueue()
        self._asking, self._ended = False, False
        self.skips: set[int] = set()

    def listen(self) -> None:
        threading.Thread(target=self.hear, args=(_typed(),), daemon=True).start()

    def ask(self, prompt: Prompt) -> bool:
        if self._attendant:
            return self._attendant(prompt)
        self._asking = True
        say(f"{prompt.text} Then press Enter, or type n if no pieces are left.")
        answer = None if self._ended else self._answers.get()
        if answer is None:
            raise Cancelled("nobody is there to answer; resume the job at a terminal")
        return answer

    def hear(self, lines: Iterable[str]) -> None:
        for line in lines:
            try:
                self._obey(*(line.lower().split() or [""]))
            except PuzzleError as error:
                warn(str(error))
        self._ended = True
        self._answers.put(None)

    def _obey(self, word: str, number: str = "", *rest: str) -> None:
        if word == "p":
            self._arm.pause()
            say("Paused, with the vacuum as it was.")
        elif word == "r":
            self._arm.resume()
        elif word == "s" and not rest and (number.isdecimal() or not number):
            self.skips.add(int(number) if number else NEXT_PIECE)
        elif word in ("", "n") and self._asking:
            self._asking = False
            self._answers.put(not word)
        else:
            say(KEYS)


def _typed() -> Iterable[str]:
    """Unbuffered, for a thread that waits in a buffered read would abort Python's exit."""
    with suppress(OSError, ValueError), open(sys.stdin.fileno(), "rb", 0, closefd=False) as keys:
        yield from (line.decode(errors="replace") for line in keys)
