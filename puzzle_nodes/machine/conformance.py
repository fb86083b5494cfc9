"""Try on a controller each thing that a job relies on. The head stays near its safe height."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np

from puzzle_nodes.machine.arm import GcodeArm
from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.machine.gcode.settings import ArmSettings
from puzzle_nodes.machine.gcode.travel import Travel
from puzzle_nodes.model.errors import Cancelled, MachineFault
from puzzle_nodes.model.robot.head import HeadPose

_MOVES, _STRAY_MM, _DIP_MM = 200, 3.0, 1.0
_TIMED_MOVE_S = 2.0
_UNDER_WAY_S = 0.7
"""By then a move has begun, even on Klipper, which starts a quarter of a second late."""

_SHORT_MM = 1.0


class NotTried(Exception):
    """This machine has nothing to try, or no way to try it."""


@dataclass(frozen=True)
class Trial:
    name: str
    run: Callable[[], str]
    """Returns what was found. Raises `NotTried`, or a `PuzzleError` if the trial fails."""
    timed: bool = False
    """Whether it needs moves to take their real time."""


class Conformance:
    """Each trial needs those before it. The settings must name a speed."""

    _travel: Travel
    _near: complex
    """A place near home, with room to stray."""

    def __init__(self, stream: ByteStream, settings: ArmSettings) -> None:
        self._stream, self._settings = stream, settings
        self._arm = GcodeArm(stream, settings)

    def trials(self, sensor: bool, feeder: bool, idle_s: float) -> list[Trial]:
        return [
            Trial("Connecting", self._connect),
            Trial("Homing", self._home),
            Trial("The ends of X and Y", self._corners),
            Trial("Turning", self._turn),
            Trial("Many moves", self._wander),
            Trial("The valve", self._valve),
            Trial("The vacuum sensor", self._sensor if sensor else _unused),
            Trial("The feeder", self._feed if feeder else _unused),
            Trial("Waiting for a move", self._sync, timed=True),
            Trial("Pausing", self._pause, timed=True),
            Trial("Stopping", self._stop, timed=True),
            Trial("Noticing a reset", self._reset),
            Trial("A long rest", lambda: self._rest(idle_s)),
        ]

    def halt(self) -> None:
        with suppress(MachineFault):
            self._arm.stop()

    def _connect(self) -> str:
        self._travel = self._arm.connect()
        cautions = "".join(f". Caution: {each}" for each in self._arm.cautions())
        return f"{self._arm.firmware}, with {self._travel}{cautions}"

    def _home(self) -> str:
        self._arm.home()
        self._near = self._travel.reach.grown(-_STRAY_MM).nearest(self._arm.pose.position_mm)
        return f"it ends at {self._arm.pose}"

    def _corners(self) -> str:
        corners = self._travel.reach.corners()
        for corner in np.roll(corners, -int(np.abs(corners - self._near).argmin())).tolist():
            self._go(corner)
        self._go(self._near)
        return "the controller accepts all four corners"

    def _turn(self) -> str:
        for turn in (math.pi, -math.pi, 0.0):
            self._arm.move([replace(self._arm.pose, angle=turn)])
        return "the controller accepts a half turn each way"

    def _wander(self) -> str:
        strays, began_s = np.random.default_rng(0).uniform(-1, 1, (_MOVES, 4)), time.monotonic()
        for x, y, z, turn in strays.tolist():
            z_mm = self._travel.safe_z_mm - _DIP_MM * abs(z)
            self._arm.move([HeadPose(self._near + complex(x, y) * _STRAY_MM, z_mm, turn / 10)])
        each_ms = (time.monotonic() - began_s) / _MOVES * 1000
        return (
            f"{_MOVES} short ones ended where they should by its reports, in {each_ms:.0f} ms each"
        )

    def _valve(self) -> str:
        self._arm.grip()
        self._arm.release()
        return "the controller accepts on and off"

    def _sensor(self) -> str:
        self._arm.grip()
        sealed = sum(self._arm.sealed() for _ in range(5))
        self._arm.release()
        if sealed > 2:
            raise MachineFault("it takes the open nozzle for sealed; see the step `valve`")
        return "it takes the open nozzle for open"

    def _feed(self) -> str:
        self._arm.feed()
        return "the controller accepts on and off"

    def _sync(self) -> str:
        target, least_s = self._timed_move()
        began_s = time.monotonic()
        self._go(target)
        if (took_s := time.monotonic() - began_s) < 0.9 * least_s:
            raise MachineFault(
                f"a move of {least_s:.1f} s was said to be over after {took_s:.1f} s, so a picture "
                "could be taken while the head moves"
            )
        return f"a move of {least_s:.1f} s or more was over after {took_s:.1f} s"

    def _pause(self) -> str:
        target, least_s = self._timed_move()
        # A firmware that cannot hold a move has to wait before a second one.
        targets = [target] * (1 if self._settings.firmware.holds_moves else 2)
        with self._under_way(*targets) as move:
            self._arm.pause()
            held = not wait([move], least_s).done
            self._arm.resume()
            move.result()
        if not held:
            raise MachineFault("the move went on to its end")
        if not self._settings.firmware.holds_moves:
            return "this firmware ends its move first, and the next one waited"
        return "it held in mid-move, and went on when it was resumed"

    def _stop(self) -> str:
        target, _ = self._timed_move()
        with self._under_way(target) as move:
            self._arm.stop()
            if not isinstance(error := move.exception(), Cancelled):
                raise error or MachineFault("the move was over before the stop")
        time.sleep(_TIMED_MOVE_S)
        short_mm = abs(self._arm.reported_mm(self._arm.connect()) - target)
        if short_mm < _SHORT_MM:
            raise MachineFault("the move went on to its end")
        self._arm.home()
        return "the controller gave up its move, and was homed again"

    def _reset(self) -> str:
        if not self._settings.firmware.reset:
            raise NotTried("this firmware has no command for it")
        self._stream.write(self._settings.firmware.reset)
        time.sleep(_UNDER_WAY_S)
        try:
            self._go(self._near)
        except MachineFault as fault:
            self._arm.home()
            return f"the next move failed as it should, with: {fault}"
        raise MachineFault("the next move was taken as if nothing had happened")

    def _rest(self, idle_s: float) -> str:
        if not idle_s:
            raise NotTried("it needs --idle")
        self._go(self._near)
        time.sleep(idle_s)
        self._go(self._timed_move()[0])
        return f"it moves after {idle_s:g} s. Only you can see whether the motors held meanwhile"

    def _timed_move(self) -> tuple[complex, float]:
        """Return a place along X, and the least time that the way there can take."""
        at, reach, speed = self._arm.pose.position_mm, self._travel.reach, self._settings.speed_mm_s
        way = math.copysign(speed * _TIMED_MOVE_S, reach.centre.real - at.real)
        target = reach.nearest(at + way)
        self._go(reach.nearest(at))
        return target, abs(target - reach.nearest(at)) / speed

    @contextmanager
    def _under_way(self, *targets: complex) -> Iterator[Future[None]]:
        with ThreadPoolExecutor(1) as mover:
            move = mover.submit(self._go, *targets)
            try:
                time.sleep(_UNDER_WAY_S)
                yield move
            finally:
                if not move.done():
                    self._arm.stop()

    def _go(self, *positions_mm: complex) -> None:
        for position_mm in positions_mm:
            self._arm.move([HeadPose(position_mm, self._travel.safe_z_mm)])


def _unused() -> str:
    raise NotTried("the job is not set to use one")
