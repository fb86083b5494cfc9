"""The line protocol of Marlin: numbered lines with checksums, and an `ok` that proves little."""

import re
import time
from functools import reduce
from operator import xor

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.machine.lines import BOOT_S, HOMING_S, POLL_S, TRIES, Lines, silent, was_reset
from puzzle_nodes.model.errors import MachineFault

_REPLY_S = 2.5
"""Marlin says that it is busy every two seconds, if it was built to."""

_NAME = "FIRMWARE_NAME:"
_RESEND = re.compile(r"Resend: ?(\d+)")
_UNKNOWN = re.compile(r'Unknown command: ?"(?:N\d+ )?(.*?)(?:\*\d+)?"')
_LIMITS = re.compile(r"Max:\s*X:?(\d+\.\d+)\s+Y:?(\d+\.\d+)\s+Z:?(\d+\.\d+)(?:\s|$)")
_FATAL = ("cold extrusion", "halted", "Printer stopped", "Homing Failed")


class MarlinLink:
    def __init__(self, stream: ByteStream) -> None:
        self._lines, self._number = Lines(stream), 0

    def connect(self) -> str:
        lines, deadline = self._lines, time.monotonic() + BOOT_S
        lines.stopped, accepted = False, False
        while not accepted:
            if time.monotonic() > deadline:
                raise silent()
            # An earlier run may have left queued moves, or half a line.
            lines.write(b"\nM410\n")
            if any(reply.startswith("ok") for reply in list(lines.drain(POLL_S))):
                lines.write(_framed(0, "M110 N0"))
                accepted = [reply[:2] for reply in lines.drain(POLL_S)] == ["ok"]
        self._number = 0
        name = next((line for line in self.send("M115") if _NAME in line), "")
        return name.removeprefix(_NAME).partition(" SOURCE")[0]

    def travel(self) -> dict[str, float]:
        for _ in range(TRIES):
            if match := _LIMITS.search(" ".join(self.send("M211"))):
                return dict(zip("XYZ", map(float, match.groups()), strict=True))
        return {}

    def home(self, command: str) -> None:
        self.send(command, HOMING_S)

    def send(self, line: str, lasts_s: float = 0.0) -> list[str]:
        self._number += 1
        replies: list[str] = []
        sent, quiet_s = line, 0.0
        for _ in range(2 * TRIES):
            for stale in self._lines.drain(quiet_s):
                _check_alive(stale, line)
            self._lines.write(_framed(self._number, sent))
            quiet_s = POLL_S
            heard, wanted = self._await(sent, lasts_s)
            replies += heard
            if wanted is None:
                return replies
            if wanted == self._number + 1:
                # It has the line, but may not have finished it. This is answered after it has.
                self._number, sent = wanted, "M115"
            elif wanted != self._number:
                raise was_reset()
        raise MachineFault(f"the controller did not answer '{line}'")

    def position(self) -> dict[str, float]:
        """M114 reports the target, wherever the head is."""
        return {}

    def sensed(self, name: str) -> bool:
        for _ in range(TRIES):
            states = dict(line.partition(": ")[::2] for line in self.send("M119"))
            if states.get(name) in ("open", "TRIGGERED"):
                return states[name] == "TRIGGERED"
        raise MachineFault(
            f"M119 reports no input {name}; set sensor, or use_vacuum_sensor to false"
        )

    def hold(self) -> None:
        """Marlin cannot hold a move and go on with it, so the arm waits before its next one."""

    def resume(self) -> None:
        """See `hold`."""

    def stop(self) -> None:
        self._lines.stopped = True
        self._lines.write(b"\nM410\nM410\n")

    def _await(self, line: str, lasts_s: float) -> tuple[list[str], int | None]:
        """Return the replies, and the number of the line to send next if this one is in doubt."""
        replies: list[str] = []
        wanted, heard = None, time.monotonic()
        while True:
            reply, now = self._lines.next(), time.monotonic()
            _check_alive(reply, line)
            if unknown := _UNKNOWN.search(reply):
                if unknown[1] == line:
                    raise MachineFault(f"the controller does not know '{line}'")
                wanted = self._number
            elif resend := _RESEND.fullmatch(reply):
                return replies, int(resend[1])
            elif reply.startswith("Error:"):
                wanted = self._number
            elif reply.startswith("ok"):
                if wanted is not None or line != "M115" or any(_NAME in each for each in replies):
                    return replies, wanted
            elif 0 < len(reply) <= len("ok\n") or (not reply and now - heard > lasts_s + _REPLY_S):
                return replies, self._number
            elif reply:
                replies.append(reply)
            heard = now if reply else heard


def _framed(number: int, line: str) -> bytes:
    """An empty line is ignored, and ends this one if noise has spoilt its own end."""
    text = f"N{number} {line}".encode("ascii")
    return b"%s*%d\n\n" % (text, reduce(xor, text))


def _check_alive(reply: str, line: str) -> None:
    if reply == "start":
        raise was_reset()
    if any(words in reply for words in _FATAL):
        raise MachineFault(f"the controller answered '{line}' with '{reply}'")
