"""The line protocol of Klipper's host, on its pty. Nothing is lost there, but failures get `ok`."""

import re
import time

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.machine.gcode.lines import (
    BOOT_S,
    HOMING_S,
    POLL_S,
    Lines,
    Span,
    numbers_in,
    spans_in,
)
from puzzle_nodes.model.errors import MachineFault

_RANGES = "PUZZLE_RANGES"
"""A macro of the sample printer.cfg. Klipper has no command of its own that tells them."""

_READY, _STARTING = "// Klipper state: Ready", "Printer is not ready"
_DOWN = ("// Klipper state: Shutdown", "// Klipper state: Disconnect")
_UNKNOWN = "// Unknown command"
_STATE_S, _RESTART_S = 2.0, 5.0

_HOMING_MM_S = 10.0
"""A manual_stepper meets its switch only once, so it has to be slow."""


class KlipperLink:
    def __init__(self, stream: ByteStream) -> None:
        self._lines, self._moving = Lines(stream), False

    def connect(self, axes: str) -> str:
        """A stop, or a board that was lost, leaves Klipper shut down until it is restarted."""
        lines, deadline, restarted = self._lines, time.monotonic() + 2 * BOOT_S, False
        lines.stopped = self._moving = False
        while (state := self._state()) != _READY:
            late = time.monotonic() > deadline
            if late and not state:
                # A shutdown can leave its host waiting for ever, as during homing.
                raise MachineFault(
                    f"Klipper gave no answer in {2 * BOOT_S:g} s; check the port and the dialect, "
                    "or restart its service"
                )
            if late or (restarted and state not in ("", _STARTING)):
                raise MachineFault(f"Klipper is not ready: {state}; see its klippy.log")
            if state in ("", _STARTING):
                time.sleep(POLL_S)
                continue
            lines.write(b"FIRMWARE_RESTART\n")
            restarted, until = True, time.monotonic() + _RESTART_S
            while lines.next() != _READY and time.monotonic() < until:
                pass
        return re.sub(r"FIRMWARE_\w+:", "", " ".join(self.send("M115")))

    def spans(self) -> dict[str, Span]:
        return spans_in(" ".join(self._exchange(_RANGES, 0.0)))

    def cautions(self) -> list[str]:
        return ["a stop in mid-move is M112, which lets go of the piece and of the motors"]

    def lift_homing(self, lifts: str, top_mm: float, length_mm: float) -> list[str]:
        """G28 leaves them out. Each is told that it is far below, as G28 tells its own axes."""
        return [
            f"MANUAL_STEPPER STEPPER={stepper_of(letter)} SET_POSITION={top_mm - 1.5 * length_mm:g}"
            f" MOVE={top_mm:g} SPEED={_HOMING_MM_S:g} STOP_ON_ENDSTOP=home"
            for letter in lifts
        ]

    def home(self, lines: list[str], turn_axis: str) -> None:
        self._moving = True
        for line in (*lines, "M400"):
            self.send(line)

    def send(self, line: str, lasts_s: float = 0.0) -> list[str]:
        self._moving |= line.upper().startswith(("G0", "G1"))
        replies = self._exchange(line, lasts_s)
        if any(reply.startswith(_UNKNOWN) for reply in replies):
            raise MachineFault(f"the controller does not know '{line}'")
        self._moving &= line != "M400"
        return replies

    def position(self) -> dict[str, float]:
        """It is the target, and lacks a manual_stepper's axis."""
        return numbers_in(" ".join(self.send("M114")))

    def sensed(self, name: str) -> bool:
        return f"// {name}: PRESSED" in self.send(f"QUERY_BUTTON BUTTON={name}")

    def hold(self) -> None:
        """Klipper cannot hold a move and go on with it, so the arm waits before its next one."""

    def resume(self) -> None:
        """See `hold`."""

    def stop(self) -> None:
        """Only M112 overtakes the queue. It turns everything off, so a head at rest is spared."""
        self._lines.stopped = True
        if self._moving:
            self._lines.write(b"\nM112\n")

    def _exchange(self, line: str, lasts_s: float) -> list[str]:
        """Klipper is silent while it works, and any line may have to wait for earlier moves."""
        for stale in self._lines.drain():
            self._check_alive(stale)
        self._lines.write(line.encode("ascii") + b"\n")
        replies, deadline = [], time.monotonic() + lasts_s + HOMING_S
        while (reply := self._lines.next()).partition(" ")[0] != "ok":
            self._check_alive(reply)
            replies += [reply] * bool(reply)
            if time.monotonic() > deadline:
                raise MachineFault(f"the controller did not answer '{line}'")
        if error := _error_in(replies):
            raise MachineFault(f"the controller refused '{line}': {error}")
        return replies + [reply[3:]] * (reply != "ok")

    def _check_alive(self, reply: str) -> None:
        """A wait that a shutdown cuts short still gets its `ok`."""
        if reply in _DOWN:
            state = self._state()
            cause = f" ({state})" * (state not in ("", _READY, _STARTING))
            raise MachineFault(
                f"Klipper was reset or shut down{cause} and lost its position; home it again"
            )

    def _state(self) -> str:
        """Return `_READY`, why it is not, or "". A mark tells the answer from any older ones."""
        mark = f"ECHO MARK={time.time_ns()}"
        self._lines.write(f"\n{mark}\nSTATUS\n".encode())
        replies, deadline = [], time.monotonic() + _STATE_S
        while time.monotonic() < deadline:
            replies.append(self._lines.next())
            if f"// {mark}" in replies:
                since = replies[replies.index(f"// {mark}") :]
                if since.count("ok") == 2:
                    return _error_in(since) or _READY
        return ""


def stepper_of(letter: str) -> str:
    """Return the name of the manual_stepper for an axis of a further nozzle."""
    return f"axis_{letter.lower()}"


def unregistered(stepper: str) -> str:
    return f"MANUAL_STEPPER STEPPER={stepper} GCODE_AXIS="


def _error_in(replies: list[str]) -> str:
    return next((reply[3:] for reply in replies if reply.startswith("!! ")), "")
