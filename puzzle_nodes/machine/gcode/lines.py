"""A controller's byte stream as lines, and what every kind of link to one has."""

import re
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.model.errors import Cancelled, MachineFault

BOOT_S = 15.0
"""A board that resets when its port is opened can be silent for ten seconds."""

HOMING_S = 180.0
POLL_S = 0.2
TRIES = 6
"""A line that noise has spoilt is sent again. Each may be, for all moves are absolute."""

_NUMBER = re.compile(r"\b([A-Z]):? ?(-?\d+\.\d+)(?=\s|$)")
"""Strict, so that noise makes no number shorter. Counts of steps have no decimal point."""


@dataclass(frozen=True)
class Span:
    """An axis's range, in the controller's coordinates."""

    low: float
    high: float
    travel: float
    """The figure that the controller is configured with."""
    kept: tuple[float, float] = (0.0, 0.0)
    """How far it stays from the low end and from the high one, where the switches are."""
    homes: bool = True
    """If the axis has no homing, only its travel is known, and not which way it counts."""


class Link(Protocol):
    """`hold`, `resume` and `stop` act at once, and any thread may call them."""

    def connect(self, axes: str) -> str:
        """Wait for the controller, end whatever it was doing, and return how it names itself.

        Raises `MachineFault` if it is known to lack one of these axes of the nozzles.
        """

    def spans(self) -> dict[str, Span]:
        """Return the ranges that the controller tells, by letter."""

    def cautions(self) -> list[str]:
        """Return what about this controller may spoil a job, though it does not prevent one."""

    def lift_homing(self, lifts: str, top_mm: float, length_mm: float) -> list[str]:
        """Return what must precede the dialect's homing, for these lifts to rise before X and Y go.

        Raises `MachineFault` if only the controller's own configuration can see to that.
        """

    def home(self, lines: list[str], turn_axis: str) -> None: ...

    def send(self, line: str, lasts_s: float = 0.0) -> list[str]:
        """Return what the controller says before it accepts a line, which may take this long."""

    def position(self) -> dict[str, float]:
        """Return where the controller believes that it rests. Noise may hide some axes."""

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


def numbers_in(text: str) -> dict[str, float]:
    """Return the coordinates in a printer's report, by letter."""
    return {letter: float(number) for letter, number in _NUMBER.findall(text)}


def spans_in(text: str) -> dict[str, Span]:
    """Return the ranges in a report like Marlin's M211."""
    least, _, greatest = text.partition("Max:")
    low, high = numbers_in(least), numbers_in(greatest)
    return {n: Span(low[n], high[n], high[n]) for n in low.keys() & high if low[n] < high[n]}


def silent() -> MachineFault:
    return MachineFault(
        f"the controller gave no answer in {BOOT_S:g} s; check its power, the baud and the "
        "dialect, and reset it if it has halted"
    )


def was_reset() -> MachineFault:
    return MachineFault("the controller was reset and lost its position; home it again")
