"""The line protocol of grblHAL and FluidNC: one line out, one `ok` or `error` back."""

import math
import re
import time

from puzzle_nodes.machine.devices import ByteStream
from puzzle_nodes.machine.gcode.grbl_codes import EMERGENCY_STOP, explained
from puzzle_nodes.machine.gcode.lines import (
    BOOT_S,
    HOMING_S,
    POLL_S,
    TRIES,
    Lines,
    Span,
    silent,
    was_reset,
)
from puzzle_nodes.model.errors import MachineFault

_LONGEST_LINE = 254
_REPLY_S = 5.0
_LOST_S = 0.5
"""An idle controller that has not answered in this time has not heard, or was not heard."""

_BUSY = ("<Run", "<Home", "<Jog", "<Hold", "<Door")
_REPORT = re.compile(r"<[A-Za-z]+(:\d+)?(\|[A-Za-z]+(:[\w.,+/ -]*)?)*>")
_SETTING = re.compile(r"\$([\w/]+)=(-?\d+(?:\.\d*)?)")
_DWELL = re.compile(r"G0?4 ?P(\d*\.?\d+)", re.IGNORECASE)
_MOST_REPORTS = 40
"""The work offset is in one report of thirty, at least."""

_REPEATS = 3
"""A stop gets no answer, so it is sent more than once."""

_BRAKING_S = 10.0
"""A hold during acceleration can leave a crawl that takes up to a second longer to end."""

# The numbers of the settings.
_IDLE_MS, _INCHES, _HARD_LIMITS, _HOMING, _HOMES_LOW, _PULL_OFF = "1", "13", "21", "22", "23", "27"
_FIRST_TRAVEL, _SETS_ORIGIN, _NEVER = 130, 8, 255
_CYCLES = range(44, 50)


class GrblLink:
    def __init__(self, stream: ByteStream) -> None:
        self._lines, self._homing = Lines(stream), False
        self._fluidnc, self._letters = False, "XYZABCUVW"
        self._settings: dict[str, float] = {}
        self._wish, self._resumed_s = b"", 0.0
        self._work_offset: list[float] = []

    def connect(self, axes: str) -> str:
        self._lines.stopped, self._wish, self._work_offset = False, b"", []
        self._reset()
        if "E" in self._status().get("Pn", ""):
            raise MachineFault(EMERGENCY_STOP)
        self.send("")
        # Noise may spoil a line of one listing.
        info = self.send("$I") + self.send("$I")
        self._fluidnc = any("FluidNC" in line for line in info)
        if named := re.search(r"\[AXS:\d:([A-Z]+)]", "".join(info)):
            self._letters = named[1]
        self._settings = self._read("$$") | self._read("$$")
        if lacking := [letter for letter in axes if letter not in self._travels()]:
            raise MachineFault(
                f"the controller has no {lacking[0]} axis for the nozzle. Stock GRBL cannot have "
                "one; it takes grblHAL or FluidNC with four axes, Marlin or Klipper"
            )
        names = (line.strip("[]") for line in info if "VER:" in line or "FIRMWARE:" in line)
        return " ".join(dict.fromkeys(names))

    def _reset(self) -> None:
        """An earlier run may have left queued moves, half a line, or an alarm. This clears all."""
        lines, deadline = self._lines, time.monotonic() + BOOT_S
        # Its banner may never come, so it is asked. FluidNC answers while it is still starting.
        while not (status := lines.next()).startswith("<") or "<Starting" in status:
            if time.monotonic() > deadline:
                raise silent()
            if not status:
                lines.write(b"?")
        list(lines.drain(POLL_S))
        for _ in range(2):
            lines.write(b"\x18")
            deadline = time.monotonic() + _REPLY_S / 2
            while not (heard := _is_banner(lines.next())) and time.monotonic() < deadline:
                pass
            if heard:
                break
        list(lines.drain(POLL_S))

    def _read(self, command: str) -> dict[str, float]:
        found = map(_SETTING.fullmatch, self.send(command))
        return {match[1]: float(match[2]) for match in found if match}

    def _item(self, path: str) -> float:
        """Return a number of FluidNC's config.yaml."""
        for _ in range(TRIES):
            if (value := self._read(f"${path}").get(path)) is not None:
                return value
        raise MachineFault(f"the controller did not answer '${path}'")

    def _travels(self) -> dict[str, float]:
        numbered = enumerate(self._letters, _FIRST_TRAVEL)
        return {n: abs(self._settings[str(k)]) for k, n in numbered if str(k) in self._settings}

    def spans(self) -> dict[str, Span]:
        """These are the soft limits of grblHAL's machine_limits.c, and of FluidNC's Limit.cpp."""
        homing, homes_low, hard = (
            int(self._settings.get(number, 0)) for number in (_HOMING, _HOMES_LOW, _HARD_LIMITS)
        )
        pull_off, spans = self._settings.get(_PULL_OFF, 0.0) * (hard & 1), {}
        for bit, (letter, travel) in enumerate(list(self._travels().items())[:3]):
            low_end, homes, kept = bool(homes_low >> bit & 1), bool(homing & 1), (0.0, 0.0)
            if self._fluidnc:
                home = self._home_of(letter)
                low, homes = (home or 0.0) - travel * (not low_end), homes and home is not None
            elif homing & _SETS_ORIGIN:
                low, kept = (0.0, (0.0, pull_off)) if low_end else (-travel, (pull_off, 0.0))
            else:
                low, kept = -travel, (pull_off, pull_off)
            if travel:
                spans[letter] = Span(low, low + travel, travel, kept, homes)
        return spans

    def _home_of(self, letter: str) -> float | None:
        try:
            return self._item(f"/axes/{letter.lower()}/homing/mpos_mm")
        except _Refused:  # the axis has no homing
            return None

    def cautions(self) -> list[str]:
        name = "/stepping/idle_ms" if self._fluidnc else _IDLE_MS
        if (self._item(name) if self._fluidnc else self._settings.get(name, _NEVER)) == _NEVER:
            return []
        return [f"the motors are released at rest, so Z may sag; set ${name}={_NEVER}"]

    def lift_homing(self, lifts: str, top_mm: float, length_mm: float) -> list[str]:
        crossing = min(map(self._cycle_of, self._letters[:2]))
        if late := [letter for letter in lifts if self._cycle_of(letter) >= crossing]:
            where = "homing's cycle in config.yaml" if self._fluidnc else "bit in $44"
            raise MachineFault(
                f"the controller does not home {late[0]} before X and Y, and would drag a lowered "
                f"nozzle over the table; set that axis's {where}, as for Z"
            )
        return []

    def _cycle_of(self, letter: str) -> float:
        """Return a number that orders an axis's homing. It is infinite if `$H` leaves it out."""
        if not self._fluidnc:
            bit = 1 << self._letters.index(letter)
            return next((n for n in _CYCLES if int(self._settings.get(str(n), 0)) & bit), math.inf)
        try:
            cycle = self._item(f"/axes/{letter.lower()}/homing/cycle")
        except _Refused:
            return math.inf
        return cycle if cycle > 0 else math.inf

    def home(self, lines: list[str], turn_axis: str) -> None:
        self._homing = True
        try:
            for line in lines:
                self.send(line)
        finally:
            self._homing = False

    def send(self, line: str, lasts_s: float = 0.0) -> list[str]:
        """There is no limit to the wait while the controller reports that it is moving."""
        if len(line) > _LONGEST_LINE:
            raise MachineFault(
                f"'{line}' is longer than the controller's {_LONGEST_LINE} characters"
            )
        # It reports that it is idle during a dwell.
        answer, dwell_s = "", float(dwell[1]) if (dwell := _DWELL.search(line)) else 0.0
        for attempt in range(TRIES):
            self._drain(line)
            self._lines.write(line.encode("ascii") + b"\n")
            *replies, answer = self._await(line, dwell_s)
            if answer == "ok":
                # An answer that was only late would be taken for the next line's.
                self._drain(line, POLL_S * bool(attempt))
                return replies
            if line:
                self.send("")  # grblHAL repeats an error until it gets an empty line
        if answer:
            raise _Refused(f"the controller refused '{line}' with {self._explained(answer)}")
        raise MachineFault(f"the controller did not answer '{line}'")

    def position(self) -> dict[str, float]:
        while (fields := self._status()).keys() & {"Run", "Jog", "Hold", "Door"}:
            time.sleep(POLL_S / 10)
        for _ in range(_MOST_REPORTS):
            self._work_offset = _numbers(fields.get("WCO", "")) or self._work_offset
            if "WPos" not in fields or self._work_offset:
                break
            fields = self._status()
        offset = zip(_numbers(fields.get("WPos", "")), self._work_offset, strict=False)
        at = _numbers(fields.get("MPos", "")) or list(map(sum, offset))
        if self._settings.get(_INCHES):
            # Whether a rotary axis is converted too depends on the firmware and its settings.
            at = [inches * 25.4 for inches in at[:3]]
        return dict(zip(self._letters, at, strict=False))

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
        self._check_alive(reply, line)
        if reply.startswith("<") and (wish := self._wish):
            if reply.startswith("<Run" if wish == b"!" else "<Hold"):
                if wish == b"~" and time.monotonic() > self._resumed_s + _BRAKING_S:
                    raise MachineFault("the controller stays in its hold; home it again")
                self._lines.write(wish)
            elif wish == b"~":
                self._wish = b""

    def _status(self) -> dict[str, str]:
        """Return the fields of a fresh status report, by name. The state is one of them."""
        self._drain("?")
        deadline = time.monotonic() + _REPLY_S
        while time.monotonic() < deadline:
            self._lines.write(b"?")
            self._heed(reply := self._lines.next(), "?")
            if _REPORT.fullmatch(reply):
                return dict(field.partition(":")[::2] for field in reply.strip("<>").split("|"))
        raise MachineFault("the controller did not answer '?'")

    def _drain(self, line: str, quiet_s: float = 0.0) -> None:
        for stale in self._lines.drain(quiet_s):
            self._check_alive(stale, line)

    def _check_alive(self, reply: str, line: str) -> None:
        if reply.startswith("ALARM:"):
            raise MachineFault(f"at '{line}' the controller raised {self._explained(reply)}")
        if _is_banner(reply):
            raise was_reset()

    def _explained(self, reply: str) -> str:
        return explained(reply, self._fluidnc)


class _Refused(MachineFault):
    pass


def _is_banner(reply: str) -> bool:
    """FluidNC's own can be set to any text, but a reboot begins with the other."""
    return reply.lower().startswith(("grbl", "[msg:rst]"))


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",") if part]
