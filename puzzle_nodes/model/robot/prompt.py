"""What a job may ask of whoever attends it."""

from dataclasses import dataclass
from enum import IntEnum

from puzzle_nodes.model.plane.pose import Box

SUPPLIES = ("spread", "batches", "hand", "feeder")


class Task(IntEnum):
    BEGIN_PASS = 1
    """Take the loose pieces from the area, and make all that are not laid ready to come again."""
    LAY_BATCH = 2
    """Put away the loose pieces in the area, and lay the next ones there."""
    LAY_PIECE = 3
    """The same with one piece."""
    REFILL = 4
    """The feeder gives nothing. Refill it, if any pieces are left."""
    TAKE_BACK = 5
    """Return what lies in the area to those that have still to come."""
    TAKE_SECTION = 6
    """Take the finished section from the area, and join it to the earlier ones."""
    TURN_OVER = 7
    """Turn face up, where it lies, each piece in the area that lies face down."""

    @property
    def may_run_out(self) -> bool:
        """Whether the answer may be that no pieces are left."""
        return self in (Task.LAY_BATCH, Task.LAY_PIECE, Task.REFILL)


@dataclass(frozen=True)
class Prompt:
    task: Task
    text: str
    area: Box
    shift_mm: complex = 0j
    """For a section: how far it belongs from where it lies, if the first had stayed in place."""
