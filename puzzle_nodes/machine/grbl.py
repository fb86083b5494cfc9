"""The line protocol of grblHAL: one line out, one `ok` or `error` back."""

import re
import time

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.model.errors import MachineFault

_LONGEST_LINE = 79
_BOOT_S = 15.0
"""A board that resets when its port is opened can be silent for ten seconds."""

_POLL_S = 0.25
_REPLY_S = 5.0
_MOVING = ("<Run", "<Home", "<Jog", "<Hold")


class GrblLink:
    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._received = b""

    def connect(self) -> None:
        """Wait until the controller answers. Its banner may never come, so it is asked."""
        deadline = time.monotonic() + _BOOT_S
        status = ""
        while not status.startswith("<"):
            if time.monotonic() > deadline:
                raise MachineFault(f"the controller gave no answer in {_BOOT_S:g} s")
            if not status:
                self._stream.write(b"?")
            status = self._next_line()
        # An earlier run may have left queued moves, half a line, or an alarm. A reset clears all.
        self._stream.write(b"\x18")
        deadline = time.monotonic() + _REPLY_S
        while not self._next_line().lower().startswith("grbl") and time.monotonic() < deadline:
            pass
        while self._next_line() and time.monotonic() < deadline:
            pass
        self.send("")

    def send(self, line: str) -> list[str]:
        """Send a line, wait for its `ok`, and return the lines that came before that.

        There is no limit to the wait while the controller reports that it is moving.
        """
        if len(line) > _LONGEST_LINE:
            raise ValueError(f"too long for the controller: {line}")
        self._stream.write(line.encode("ascii") + b"\n")
        replies = []
        deadline = time.monotonic() + _REPLY_S
        while (reply := self._next_line()) != "ok":
            if reply.startswith("error:"):
                if line:
                    self.send("")  # grblHAL repeats an error until it gets an empty line
                raise MachineFault(f"the controller refused '{line}' with {reply}")
            _check_alive(reply, line)
            if reply.startswith(_MOVING):
                deadline = time.monotonic() + _REPLY_S
            elif time.monotonic() > deadline:
                raise MachineFault(f"the controller did not answer '{line}'")
            elif not reply:
                self._stream.write(b"?")
            elif not reply.startswith("<"):
                replies.append(reply)
        return replies

    def wait(self, seconds: float = 0.0) -> None:
        """Return when all motion is over and this much more time has passed.

        An `ok` only means that a move is queued, but a dwell's comes after the dwell.
        """
        self.send(f"G4 P{max(seconds, 0.01):.3f}")

    def settings(self) -> dict[int, float]:
        """Return the controller's numeric `$` settings."""
        found = (re.fullmatch(r"\$(\d+)=(-?\d+(?:\.\d*)?)", line) for line in self.send("$$"))
        return {int(match[1]): float(match[2]) for match in found if match}

    def status(self) -> dict[str, str]:
        """Return the fields of a fresh status report, by name."""
        self.send("")  # any older report comes before this line's answer
        deadline, reply = time.monotonic() + _REPLY_S, ""
        while not reply.startswith("<"):
            if time.monotonic() > deadline:
                raise MachineFault("the controller did not answer '?'")
            if not reply:
                self._stream.write(b"?")
            _check_alive(reply := self._next_line(), "?")
        return dict(field.partition(":")[::2] for field in reply.strip("<>").split("|"))

    def hold(self) -> None:
        """Bring any motion to a stop at once. The vacuum stays on. Any thread may call this."""
        self._stream.write(b"!")

    def _next_line(self) -> str:
        """Return the next line that is not blank, or "" if none comes for a moment."""
        deadline = time.monotonic() + _POLL_S
        while True:
            line, newline, rest = self._received.lstrip().partition(b"\n")
            if newline:
                self._received = rest
                return line.decode("ascii", "replace").strip()
            if time.monotonic() > deadline:
                return ""
            arrived = self._stream.read(_POLL_S)
            if not arrived:
                return ""
            self._received += arrived


def _check_alive(reply: str, line: str) -> None:
    if reply.startswith("ALARM:"):
        raise MachineFault(f"the controller raised {reply} at '{line}'; home it again")
    if reply.lower().startswith("grbl"):
        raise MachineFault("the controller was reset and lost its position; home it again")
