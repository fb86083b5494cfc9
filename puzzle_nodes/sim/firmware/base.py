"""What the simulated firmwares share: bytes in, lines worked off in turn, and bytes out."""

import math
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from operator import sub

from puzzle_nodes.sim.firmware.planner import Planner
from puzzle_nodes.sim.table.joints import Joints

WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))")


class Firmware(ABC):
    POSITIVE = ""
    """The axes that it counts up from zero. The others it counts up to zero."""
    WIRED = True
    """Whether the driver reaches it over a wire, which can be noisy, rather than a pty."""

    def __init__(self, planner: Planner, feed: Callable[[], None]) -> None:
        self.planner, self.gantry = planner, planner.gantry
        self._feed, self.feeding = feed, False
        self.output, self.speed_mm_s = "", math.inf
        self._partial, self._lines = bytearray(), deque[str]()
        self._work: Iterator[None] | None = None
        self.zeros_mm = [
            far * (axis in self.POSITIVE)
            for axis, far in zip("XYZ", self.gantry.travel_mm, strict=True)
        ]
        """Its coordinates at the upper right corner, with Z at the top."""
        self.further = self.gantry.wiring.letters
        """The axes of the further nozzles. A lift counts as Z does."""
        self._further_zero = 0.0 if self.gantry.wiring.see_saw else self.zeros_mm[2]
        self.idle_timeout_s = math.inf

    def exchange(self, data: bytes) -> bytes:
        """Act on what was sent, and return all that the controller has to say by now."""
        self.tick()
        self._go_on()
        for byte in data:
            if byte == ord("\n"):
                line, self._partial = self._partial.decode("ascii", "replace"), bytearray()
                self._lines += self.receive(line)
                self._go_on()
            elif self.at_once(byte):
                self._go_on()
            else:
                self._partial.append(byte)
        output, self.output = self.output, ""
        return output.encode()

    def reset(self) -> None:
        """Start afresh, as after a dip in the power."""
        self.abort()
        self.outputs_off()

    def abort(self) -> None:
        """Give up every move and every line."""
        self.planner.abort()
        self._partial.clear()
        self._lines.clear()
        self._work = None

    def outputs_off(self) -> None:
        self.gantry.close_valves()
        self.run_feeder(False)

    def tick(self) -> None:
        """Do what the passing of time alone causes."""
        if self.planner.resting_s() > self.idle_timeout_s:
            self.motors_off()

    def motors_off(self) -> None:
        self.gantry.release_motors()

    def coordinates(self, pose: Joints) -> list[float]:
        """Return its X, Y and Z at a pose, the turn in degrees, and the further axes."""
        x, y, z = self.zeros_mm
        at = pose.position_mm + complex(x, y)
        further = (value + self._further_zero for value in pose.further)
        return [at.real, at.imag, pose.z_mm + z, math.degrees(pose.angle), *further]

    def pose_at(self, *coordinates: float) -> Joints:
        x, y, z, turn = map(sub, coordinates, (*self.zeros_mm, 0.0))
        further = tuple(value - self._further_zero for value in coordinates[4:])
        return Joints(complex(x, y), z, math.radians(turn), further=further)

    def at_once(self, byte: int) -> bool:
        """Act on a real-time command. Return False if this byte is none."""
        return False

    def receive(self, line: str) -> list[str]:
        """Return the line to queue, if any."""
        return [line]

    @abstractmethod
    def execute(self, line: str) -> Iterator[None]:
        """Carry out a line, yielding for as long as it has to wait."""

    def sync(self) -> Iterator[None]:
        while not self.planner.idle or self.planner.holding:
            yield

    def run_feeder(self, on: bool) -> None:
        if on and not self.feeding:
            self._feed()
        self.feeding = on

    def _go_on(self) -> None:
        self.planner.run()
        while self._work or self._lines:
            self._work = self._work or self.execute(self._lines.popleft())
            for _ in self._work:
                return
            self._work = None
