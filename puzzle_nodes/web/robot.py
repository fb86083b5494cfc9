"""What the operator's page needs of a robot, be it a ROS graph or one process."""

from collections.abc import Sequence
from typing import Protocol

from puzzle_nodes.job.status import Status
from puzzle_nodes.machine.devices import Arm
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.robot.head import HeadPose


class Robot(Protocol):
    """Any thread may call it. What cannot be done raises `PuzzleError`, and is not done later."""

    def status(self) -> Status: ...

    def start(self) -> None:
        """Begin a new job, and set any unfinished one aside."""

    def pause(self) -> None: ...

    def resume(self) -> None:
        """End a pause, or go on with a job that was stopped."""

    def skip(self, piece: int) -> object: ...

    def unskip(self, piece: int) -> None: ...

    def stop(self) -> None:
        """Halt the machine at once, whether or not a job runs."""

    def answer(self, prompt: int, none_left: bool) -> None: ...

    def seen(self, upward: bool) -> Image | None:
        """Return a camera's last shot, with what vision found in it."""

    def reach(self) -> Box | None:
        """Return what the nozzle can reach, once a job has homed."""

    def pieces(self) -> Sequence[Observation]:
        """Return those that the scan has found. Once it has ended, they are by id."""

    def arm(self) -> Arm: ...

    def pose(self) -> HeadPose:
        """Return where the last move ended, whoever made it."""

    def frame(self, upward: bool) -> Image:
        """Take a picture now."""
