"""A controller's byte stream as lines, and what every kind of link to one has."""

import threading
import time
from collections.abc import Iterator
from typing import Protocol

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.model.errors import Cancelled, MachineFault

BOOT_S = 15.0
"""A board that resets when its port is opened can be silent for ten seconds."""

HOMING_S = 180.0
POLL_S = 0.2
TRIES = 6
"""A line that noise has spoilt is sent again. Each may be, for all moves are absolute."""


class Link(Protocol):
    """`hold`, `resume` and `stop` act at once, and any thread may call them."""

    def connect(self) -> str:
        """Wait for the controller, end whatever it was doing, and return how it names itself."""

    def travel(self) -> dict[str, float]:
        """Return how far the controller has each axis go, by letter."""

    def home(self, command: str) -> None: ...

    def send(self, line: str, lasts_s: float = 0.0) -> list[str]:
        """Return what the controller says before it accepts a line, which may take this long."""

    def position(self) -> dict[str, float]:
        """Return the machine coordinates at rest. They are none if the firmware does not tell."""

    def sensed(self, name: str) -> bool: ...

    def hold(self) -> None: ...

    def resume(self) -> None: ...

    def stop(self) -> None: ...


class Lines:
    def __init__(self, stream: ByteStream) -> None:
        self._stream, self._received, self._writing = stream, b"", threading.Lock()
        self.stopped = False
        """While this is set, waiting for a line raises `Cancelled`."""

    def write(self, data: bytes) -> None:
        with self._writing:
            self._stream.write(data)

    def next(self, timeout_s: float = POLL_S) -> str:
        """Return the next line that is not blank, or "" if none comes for a moment."""
        deadline = time.monotonic() + POLL_S
        while True:
            if self.stopped:
                raise Cancelled("the machine was stopped")
            line, newline, rest = self._received.lstrip().partition(b"\n")
            arrived = b"" if newline else self._stream.read(timeout_s)
            # A line that breaks off for a whole wait has lost its end.
            if newline or (timeout_s and not arrived):
                self._received = rest
                return line.decode("ascii", "replace").strip()
            self._received += arrived.replace(b"\r", b"\n")
            if not arrived or time.monotonic() > deadline + POLL_S:
                return ""

    def drain(self, quiet_s: float = 0.0) -> Iterator[str]:
        """Yield lines until none comes for this long."""
        deadline = time.monotonic() + BOOT_S
        while line := self.next(quiet_s):
            yield line
            if time.monotonic() > deadline:
                raise MachineFault("the controller does not stop talking; check baud and dialect")


def silent() -> MachineFault:
    return MachineFault(
        f"the controller gave no answer in {BOOT_S:g} s; check its power, and the baud and dialect"
    )


def was_reset() -> MachineFault:
    return MachineFault("the controller was reset and lost its position; home it again")
