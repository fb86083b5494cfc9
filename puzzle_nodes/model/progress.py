"""How long work tells its caller where it is."""

import math
import time
from collections.abc import Callable
from datetime import timedelta

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total). It may raise `Cancelled` to stop the work."""

Clock = Callable[[], float]
"""Gives seconds. That of a job stands still during a pause."""


def no_progress(stage: str, done: int, total: int) -> None:
    """Ignore a progress report."""


class TimeLeft:
    """Foretells the rest of a stage from its pace so far."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self._clock = clock
        self._began = "", 0.0, 0

    def seconds(self, stage: str, done: int, total: int) -> float | None:
        now = self._clock()
        if stage != self._began[0] or done < self._began[2]:
            self._began = stage, now, done
        _, then, first = self._began
        return (now - then) / (done - first) * (total - done) if first < done < total else None


def now_and_then(
    say: Callable[[str], object], clock: Clock = time.monotonic, interval_s: float = 3.0
) -> Progress:
    """Return a `Progress` that says a line at most this often, and nothing if the work is quick."""
    last, time_left = clock(), TimeLeft(clock)

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        now, left_s = clock(), time_left.seconds(stage, done, total)
        if now - last >= interval_s:
            last, line = now, f"{stage}: {done:,} of {total:,}"
            say(line + (f", about {timedelta(seconds=math.ceil(left_s))} left" if left_s else ""))

    return report
