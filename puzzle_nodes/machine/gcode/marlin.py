"""The line protocol of Marlin: numbered lines with checksums, and an `ok` that proves little."""

import re
import time
from functools import reduce
from operator import xor

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.machine.gcode.lines import (
    BOOT_S,
    HOMING_S,
    POLL_S,
    TRIES,
    Lines,
    Span,
    numbers_in,
    silent,
    spans_in,
    was_reset,
)
from puzzle_nodes.model.errors import MachineFault

_REPLY_S = 2.5
"""Marlin says that it is busy every two seconds, if it was built to. M410 stalls it for one."""

_HALF_TURN = 180.5
"""No job leaves the nozzle farther round."""

_NAME = "FIRMWARE_NAME:"
_RESEND = re.compile(r"Resend: ?(\d+)")
_UNKNOWN = re.compile(r'Unknown command: ?"(?:N\d+ )?(.*?)(?:\*\d+)?"')

_FAN = re.compile(r"M10[67]\b(?:.*P(\d+))?", re.IGNORECASE)

_OPTIONAL = ("M82", "M211", "M302")
"""Each is built only with the feature that it governs, without which it is needless."""

_FATAL = {
    "cold extrusion": "build it without PREVENT_COLD_EXTRUSION",
    "too long extrusion": "build it without PREVENT_LENGTHY_EXTRUDE",
    "Homing Failed": "check the switches and the directions, and reset it",
    "halted": "its emergency stop is pressed or homing failed; mend that, and reset it",
    "Printer stopped": "mend the cause, and reset it",
}


class MarlinLink:
    def __init__(self, stream: ByteStream) -> None:
        self._lines, self._number = Lines(stream), 0
        self._reports_fans = False

    def connect(self, axes: str) -> str:
        lines, deadline = self._lines, time.monotonic() + BOOT_S
        lines.stopped = False
        # An earlier run may have left queued moves, or half a line. Each M410 is another stall,
        # during which a build without EMERGENCY_PARSER mixes up the lines that it is sent.
        lines.write(b"\nM410\n")
        stalled_until = time.monotonic() + _REPLY_S
        while not lines.next().startswith("ok") and time.monotonic() < stalled_until:
            pass
        while not (name := self._greet()):
            if time.monotonic() > deadline:
                raise silent()
        if name.startswith("Klipper"):
            raise MachineFault("the controller is Klipper; set dialect to klipper")
        if lacking := [n for n in axes if not any(n in self.position() for _ in range(TRIES))]:
            raise MachineFault(
                f"the controller has no {lacking[0]} axis for the nozzle, and would ignore its "
                "moves; build Marlin with one, or set axes to XYZE if the motor is an extruder's"
            )
        return name

    def _greet(self) -> str:
        """Start the count of lines anew, and return the firmware's name if that took."""
        # M110 acts again when its turn comes, and would forget a numbered line that followed it.
        self._lines.write(b"\n" + _framed(0, "M110 N0") + b"M115\n")
        self._number, deadline = 0, time.monotonic() + _REPLY_S
        refused = False
        while time.monotonic() < deadline:
            refused |= (reply := self._lines.next()).startswith(("Error:", "Resend:"))
            if _NAME in reply:
                # The answers to earlier greetings may follow.
                list(self._lines.drain(POLL_S))
                return "" if refused else reply.partition(_NAME)[2].partition(" SOURCE")[0]
        return ""

    def spans(self) -> dict[str, Span]:
        readings = [spans_in(" ".join(self.send("M211"))) for _ in range(TRIES // 2)]
        return {letter: span for reading in readings for letter, span in reading.items()}

    def cautions(self) -> list[str]:
        if "Cap:EMERGENCY_PARSER:0" not in self.send("M115"):
            return []
        return ["without EMERGENCY_PARSER, a stop waits while Marlin's queue of lines is full"]

    def lift_homing(self, lifts: str, top_mm: float, length_mm: float) -> list[str]:
        """G28 alone homes them last."""
        return [f"G28 {' '.join(lifts)}"]

    def home(self, lines: list[str], turn_axis: str) -> None:
        """An axis with no switch wakes at its maximum, and a print leaves E anywhere."""
        for line in lines:
            self.send(line, HOMING_S)
        turn = max(abs(self.position().get(turn_axis, 0)) for _ in range(TRIES // 2))
        span, switch = self.spans().get(turn_axis), f"{turn_axis.lower()}_m"
        unknown = turn == abs(span.high) if span else turn > _HALF_TURN
        if unknown and not any(reply.startswith(switch) for reply in self.send("M119")):
            self.send(f"G92 {turn_axis}0")

    def send(self, line: str, lasts_s: float = 0.0) -> list[str]:
        """A fan that it lacks gets `ok` too. With REPORT_FAN_CHANGE, each that it has is echoed."""
        if not (fan := _FAN.match(line)):
            return self._exchange(line, lasts_s)
        for _ in range(TRIES):
            replies = self._exchange(line, lasts_s)
            echoed = any(reply.startswith("M106 P") for reply in replies)
            self._reports_fans |= echoed
            if echoed or not self._reports_fans:
                return replies
        raise MachineFault(
            f"Marlin has no fan {fan[1] or 0}, and ignores '{line}'; define FAN{fan[1] or 0}_PIN, "
            "or give that valve or feeder another output"
        )

    def _exchange(self, line: str, lasts_s: float) -> list[str]:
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
        """It is the target, which shows a move that the soft endstops clipped in silence."""
        return numbers_in(" ".join(self.send("M114")))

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
        """It is sent twice, since noise may spoil one and nobody waits for the answer."""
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
                if unknown[1] != line:
                    wanted = self._number
                elif line.partition(" ")[0] not in _OPTIONAL:
                    raise MachineFault(f"the controller does not know '{line}'")
            elif resend := _RESEND.fullmatch(reply):
                return replies, int(resend[1])
            elif reply.startswith("Error:"):
                wanted = self._number
            elif reply.startswith("ok"):
                if wanted is not None or line != "M115" or any(_NAME in each for each in replies):
                    return replies, wanted
            elif 0 < len(reply) <= len("ok\n") or now - heard > lasts_s + _REPLY_S:
                return replies, self._number
            elif "busy:" in reply:
                # Only this is a sign of work. Temperatures and `wait` come from an idle board too.
                heard = now
            elif reply:
                replies.append(reply)


def _framed(number: int, line: str) -> bytes:
    """An empty line is ignored, and ends this one if noise has spoilt its own end."""
    text = f"N{number} {line}".encode("ascii")
    return b"%s*%d\n\n" % (text, reduce(xor, text))


def _check_alive(reply: str, line: str) -> None:
    if reply == "start":
        raise was_reset()
    for words, cure in _FATAL.items():
        if words in reply:
            raise MachineFault(f"the controller answered '{line}' with '{reply}'; {cure}")
