"""The operator of a job, at a terminal."""

import sys
import threading
from collections.abc import Iterable
from contextlib import suppress

from puzzle_nodes.cli.terminal import say, warn
from puzzle_nodes.job.controller import Controller
from puzzle_nodes.model.errors import PuzzleError
from puzzle_nodes.model.robot.prompt import Prompt

KEYS = (
    "Type p to pause, r to resume, s [ID] to skip a piece or u ID to undo that, and Enter. "
    "Ctrl-C stops at once."
)


class Console:
    def __init__(self, controller: Controller, page: bool = False) -> None:
        """If there is a `page`, it can still answer once the terminal's input has ended."""
        self._controller, self._page = controller, page

    def listen(self) -> None:
        threading.Thread(target=self.hear, args=(_typed(),), daemon=True).start()

    def ask(self, prompt: Prompt) -> bool:
        otherwise = ", or type n if no pieces are left" * prompt.task.may_run_out
        say(f"{prompt.text} Then press Enter{otherwise}.")
        return self._controller.ask(prompt)

    def hear(self, lines: Iterable[str]) -> None:
        for line in lines:
            try:
                self._obey(*(line.lower().split() or [""]))
            except PuzzleError as error:
                warn(str(error))
        if not self._page:
            self._controller.leave()

    def _obey(self, word: str, number: str = "", *rest: str) -> None:
        controller, named = self._controller, number.isdecimal() and not rest
        if word == "p":
            controller.pause()
            say("Paused, with the vacuum as it was.")
        elif word == "r":
            controller.resume()
        elif word == "s" and (named or not number):
            piece = controller.skip(int(number) if number else None)
            say(f"{'The next piece' if piece is None else f'Piece {piece}'} is left for the hand.")
        elif word == "u" and named:
            controller.unskip(int(number))
        elif word in ("", "n") and controller.status.prompt:
            controller.answer(None, none_left=bool(word))
        else:
            say(KEYS)


def _typed() -> Iterable[str]:
    """Unbuffered, for a thread that waits in a buffered read would abort Python's exit."""
    with suppress(OSError, ValueError), open(sys.stdin.fileno(), "rb", 0, closefd=False) as keys:
        yield from (line.decode(errors="replace") for line in keys)
