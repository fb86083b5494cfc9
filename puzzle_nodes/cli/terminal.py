"""What the commands print: results on standard output, all else on standard error."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from puzzle_nodes.model.progress import Clock, Progress, now_and_then


def say(line: str) -> None:
    _print(line, sys.stdout)


def warn(line: str) -> None:
    _print(f"puzzle: {line}", sys.stderr)


def _print(line: str, stream: TextIO) -> None:
    """Print one line, whatever a file's name holds and whatever the terminal can show."""
    line = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
    encoding = stream.encoding or "utf-8"
    try:
        print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. The work still ends as it would have.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def showing_progress(clock: Clock = time.monotonic) -> Iterator[Progress]:
    """Show bars on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield now_and_then(lambda line: _print(line, sys.stderr), clock)
        return
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    with rich.progress.Progress(console=console, transient=True, get_time=clock) as bars:
        tasks: dict[str, rich.progress.TaskID] = {}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield show
