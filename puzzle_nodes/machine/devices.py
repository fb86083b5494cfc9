"""What an arm, a camera and a serial line must be able to do. Failures raise `MachineFault`."""

from collections.abc import Sequence
from typing import Protocol

from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.head import HeadPose


class Arm(Protocol):
    """Each call returns when the machine has finished it."""

    nozzles: int
    """How many there are, once it is homed."""

    def home(self) -> Box:
        """Find the origin, and return the part of the table that the first nozzle can reach."""

    def move(self, path: Sequence[HeadPose], settle_s: float = 0.0) -> None:
        """Go through these poses in straight lines, then wait for the head to stop shaking."""

    def grip(self, nozzle: int = 0) -> None: ...

    def release(self, nozzle: int = 0) -> None: ...

    def sealed(self, nozzle: int = 0) -> bool:
        """Read the vacuum sensor, which is sometimes wrong."""

    def feed(self) -> None:
        """Have the feeder take away what lies at the station, and bring the next piece."""

    def rehearse(self, steps: Sequence[HeadPose | bool]) -> str:
        """Return the G-code of moves and grips (True) or releases. Raises `OutOfReach`."""


class FrameSource(Protocol):
    """A camera as a device, which hands over the frames in its buffers before any new one."""

    def now_s(self) -> float: ...

    def advance(self) -> float:
        """Go on to the next frame, and return when its exposure began, by the same clock."""

    def retrieve(self) -> Image:
        """Return that frame."""


class ByteStream(Protocol):
    """A serial port, a pty or a controller in memory."""

    def write(self, data: bytes) -> None: ...

    def read(self, timeout_s: float) -> bytes:
        """Return what has arrived, or nothing if nothing does in this time."""
