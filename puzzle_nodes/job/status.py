"""How a job stands, as its operator sees it."""

from collections.abc import Set
from dataclasses import dataclass
from enum import StrEnum, auto

from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.job.watcher import Belief
from puzzle_nodes.model.errors import PuzzleError
from puzzle_nodes.model.robot.prompt import Prompt


class State(StrEnum):
    IDLE = auto()
    RUNNING = auto()
    PAUSED = auto()
    COMPLETE = auto()
    PARTIAL = auto()
    STOPPED = auto()


@dataclass(frozen=True)
class OpenPrompt:
    id: int
    """No other prompt has it."""
    asked: Prompt


@dataclass(frozen=True)
class Status:
    state: State = State.IDLE
    stage: str = ""
    done: int = 0
    total: int = 0
    left_s: float | None = None
    """Of this stage."""
    message: str = ""
    """How the last job ended."""
    error: PuzzleError | None = None
    """What stopped it."""
    prompt: OpenPrompt | None = None
    unfinished: bool = False
    """No job is running, and one waits to be resumed."""
    laid: int = 0
    """How many transfers of the plan are done."""
    holding: bool = False
    belief: Belief | None = None
    """None while the pieces lie where the scan finds them."""
    skipped: Set[int] = frozenset()

    @property
    def busy(self) -> bool:
        return self.state in (State.RUNNING, State.PAUSED)

    @property
    def next_piece(self) -> int | None:
        """The one that is being laid, or else will be next."""
        queue = self.belief.queue if self.belief and self.busy else ()
        return next((piece for piece in queue if piece not in self.skipped), None)

    @property
    def left(self) -> dict[int, Trouble]:
        """The pieces that the arm is leaving for the hand, as things stand."""
        belief = self.belief or Belief()
        left = {n: why for n, why in belief.troubles.items() if n not in belief.queue}
        if self.busy:
            left = {n: why for n, why in left.items() if why != Trouble.SKIPPED}
        return left | {n: Trouble.SKIPPED for n in self.skipped if n not in belief.laid}
