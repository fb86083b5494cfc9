"""What the operator's page needs of a robot, be it a ROS graph or one process."""

from dataclasses import dataclass
from typing import Literal, Protocol

from puzzle_nodes.machine.devices import Arm
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.robot.head import HeadPose
from puzzle_nodes.model.robot.prompt import Task

State = Literal["idle", "running", "paused", "complete", "partial", "stopped"]


@dataclass(frozen=True)
class OpenPrompt:
    id: int
    task: Task
    text: str


@dataclass(frozen=True)
class Status:
    state: State = "idle"
    stage: str = ""
    done: int = 0
    total: int = 0
    left_s: float | None = None
    """Of this stage."""
    message: str = ""
    """How the last job ended."""
    prompt: OpenPrompt | None = None
    unfinished: bool = False
    """No job is running, and one waits to be resumed."""

    @property
    def busy(self) -> bool:
        return self.state in ("running", "paused")


class Robot(Protocol):
    """Any thread may call it. What cannot be done raises `PuzzleError`, and is not done later."""

    def status(self) -> Status: ...

    def start(self) -> None:
        """Begin a new job, and set any unfinished one aside."""

    def pause(self) -> None: ...

    def resume(self) -> None:
        """End a pause, or go on with a job that was stopped."""

    def skip(self) -> None: ...

    def stop(self) -> None:
        """Halt the machine at once, whether or not a job runs."""

    def answer(self, prompt: int, none_left: bool) -> None: ...

    def seen(self, upward: bool) -> Image | None:
        """Return a camera's last shot, with what vision found in it."""

    def table(self) -> Image | None: ...

    def arm(self) -> Arm: ...

    def pose(self) -> HeadPose:
        """Return where the last move ended, whoever made it."""

    def frame(self, upward: bool) -> Image:
        """Take a picture now."""
