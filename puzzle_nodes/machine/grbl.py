"""The line protocol of grblHAL and FluidNC: one line out, one `ok` or `error` back."""

import re
import time

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.machine.lines import BOOT_S, HOMING_S, POLL_S, TRIES, Lines, silent, was_reset
from puzzle_nodes.model.errors import MachineFault

_LONGEST_LINE = 79
_REPLY_S = 5.0
_LOST_S = 0.5
"""An idle controller that has not answered in this time has not heard, or was not heard."""

_BUSY = ("<Run", "<Home", "<Jog", "<Hold", "<Door")
_REPORT = re.compile(r"<[A-Za-z]+(:\d)?(\|[A-Za-z]+(:[\w.,+/ -]*)?)*>")
_LETTERS = "XYZABC"
_REPORT_INCHES, _FIRST_TRAVEL = 13, 130
_REPEATS = 3
"""A stop gets no answer, so it is sent more than once."""

_BRAKING_S = 10.0


class GrblLink:
    def __init__(self, stream: ByteStream) -> None:
        self._lines, self._homing = Lines(stream), False
        self._mm_per_unit, self._wish, self._resumed_s = 1.0, b"", 0.0
        self._work_offset: list[float] = []

    def connect(self) -> str:
        """Its banner may never come, so it is asked."""
        lines, deadline, status = self._lines, time.monotonic() + BOOT_S, ""
        lines.stopped, self._wish = False, b""
        while not status.startswith("<"):
            if time.monotonic() > deadline:
                raise silent()
            if not status:
                lines.write(b"?")
            status = lines.next()
        # An earlier run may have left queued moves, half a line, or an alarm. A reset clears all.
        for _ in range(2):
            lines.write(b"\x18")
            deadline = time.monotonic() + _REPLY_S / 2
            while not (heard := _is_banner(lines.next())) and time.monotonic() < deadline:
                pass
            if heard:
                break
        list(lines.drain(POLL_S))
        self.send("")
        return " ".join(
            line.strip("[]") for line in self.send("$I") if "VER" in line or "FIRM" in line
        )

    def travel(self) -> dict[str, float]:
        known: dict[int, float] = {}
        for _ in range(2):  # noise may spoil a line of one listing
            found = (re.fullmatch(r"\$(\d+)=(-?\d+(?:\.\d*)?)", line) for line in self.send("$$"))
            known |= {int(match[1]): float(match[2]) for match in found if match}
        self._mm_per_unit = 25.4 if known.get(_REPORT_INCHES) else 1.0
        return {
            letter: abs(known[number])
            for number, letter in enumerate(_LETTERS, _FIRST_TRAVEL)
            if number in known
        }

    def home(self, command: str) -> None:
        self._homing = True
        try:
            self.send(command)
        finally:
            self._homing = False

    def send(self, line: str, lasts_s: float = 0.0) -> list[str]:
        """There is no limit to the wait while the controller reports that it is moving."""
        if len(line) > _LONGEST_LINE:
            raise MachineFault(
                f"'{line}' is longer than the controller's {_LONGEST_LINE} characters"
            )
        answer = ""
        for _ in range(TRIES):
            for stale in self._lines.drain():
                _check_alive(stale, line)
            self._lines.write(line.encode("ascii") + b"\n")
            *replies, answer = self._await(line, lasts_s)
            if answer == "ok":
                return replies
            if line:
                self.send("")  # grblHAL repeats an error until it gets an empty line
        raise MachineFault(
            f"the controller refused '{line}' with {answer}"
            if answer
            else f"the controller did not answer '{line}'"
        )

    def position(self) -> dict[str, float]:
        while (fields := self._status()).keys() & {"Run", "Jog", "Hold", "Door"}:
            time.sleep(POLL_S / 10)
        numbers = {
            name: [float(part) * self._mm_per_unit for part in fields[name].split(",")]
            for name in fields.keys() & {"MPos", "WPos", "WCO"}
        }
        # The offset is reported only now and then.
        self._work_offset = numbers.get("WCO", self._work_offset)
        offset = zip(numbers.get("WPos", ()), self._work_offset, strict=False)
        return dict(zip(_LETTERS, numbers.get("MPos") or map(sum, offset), strict=False))

    def sensed(self, name: str) -> bool:
        return name in self._status().get("Pn", "")

    def hold(self) -> None:
        """The vacuum stays on, as it would not through a reset."""
        self._wish = b"!"
        self._lines.write(self._wish)

    def resume(self) -> None:
        self._wish, self._resumed_s = b"~", time.monotonic()
        self._lines.write(self._wish)

    def stop(self) -> None:
        """Homing ignores a hold, and no piece is held then."""
        homing, self._lines.stopped, self._wish = self._homing, True, b""
        self._lines.write((b"\x18" if homing else b"!") * _REPEATS)

    def _await(self, line: str, lasts_s: float) -> list[str]:
        """Return the replies, and last `ok`, an error, or nothing if the answer was lost."""
        replies: list[str] = []
        heard = busy = time.monotonic()
        while True:
            reply, now = self._lines.next(), time.monotonic()
            self._heed(reply, line)
            if reply == "ok" or reply.startswith("error:"):
                return [*replies, reply]
            if not reply:
                if now - heard > (HOMING_S if self._homing else _REPLY_S):
                    raise MachineFault(f"the controller did not answer '{line}'")
                self._lines.write(b"?")
            elif reply.startswith(_BUSY):
                heard = busy = now
            elif not reply.startswith("<"):
                heard = now
                replies.append(reply)
            elif now - busy > lasts_s + _LOST_S + _REPLY_S * self._homing:
                return [""]
            else:
                heard = now

    def _heed(self, reply: str, line: str) -> None:
        """Repeat a hold or a resume until a report shows it. Braking ignores a resume."""
        _check_alive(reply, line)
        if reply.startswith("<") and (wish := self._wish):
            if reply.startswith("<Run" if wish == b"!" else "<Hold"):
                if wish == b"~" and time.monotonic() > self._resumed_s + _BRAKING_S:
                    raise MachineFault("the controller stays in its hold; home it again")
                self._lines.write(wish)
            elif wish == b"~":
                self._wish = b""

    def _status(self) -> dict[str, str]:
        """Return the fields of a fresh status report, by name. The state is one of them."""
        for stale in self._lines.drain():
            _check_alive(stale, "?")
        deadline = time.monotonic() + _REPLY_S
        while time.monotonic() < deadline:
            self._lines.write(b"?")
            self._heed(reply := self._lines.next(), "?")
            if _REPORT.fullmatch(reply):
                return dict(field.partition(":")[::2] for field in reply.strip("<>").split("|"))
        raise MachineFault("the controller did not answer '?'")


def _is_banner(reply: str) -> bool:
    return reply.lower().startswith("grbl")


def _check_alive(reply: str, line: str) -> None:
    if reply.startswith("ALARM:"):
        raise MachineFault(f"the controller raised {reply} at '{line}'; home it again")
    if _is_banner(reply):
        raise was_reset()
