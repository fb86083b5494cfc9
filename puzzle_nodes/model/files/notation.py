"""Read numbers as people and spreadsheets write them, with either decimal mark."""

import math
import re
from collections.abc import Iterable

from puzzle_nodes.model.errors import BadInput

_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<between>[,.' \u2019\u2009\u202f])\d{3}(?:(?P=between)\d{3})*"
    r"(?:(?!(?P=between))[,.]\d*)?"
)
_TWO_WAYS = re.compile(r"[+-]?[1-9]\d{0,2}([,.])\d{3}")
"""The mark may be a decimal one, or may part the thousands."""


def is_number(text: str) -> bool:
    try:
        return math.isfinite(float(_plain(text)))
    except ValueError:
        return False


class Notation:
    """How one file writes its numbers, as far as those that can be read only one way show it."""

    def __init__(self, numbers: Iterable[str] = (), decimal_comma: bool = False) -> None:
        """A point is taken as decimal, unless there is cause to expect a `decimal_comma`."""
        self._decimal: set[str] = set()
        self._between: set[str] = set()
        for text in map(_signed, numbers):
            if not _TWO_WAYS.fullmatch(text):
                grouped = _GROUPED.fullmatch(text)
                between = {grouped["between"]} if grouped else set()
                self._between |= between
                self._decimal |= set(text) & {",", "."} - between
        if not (decimal_comma or "," in self._decimal or "." in self._between):
            self._decimal.add(".")

    def value(self, text: str) -> float:
        """Return that of a text that `is_number`. Raises `BadInput` if it has two readings."""
        if not (match := _TWO_WAYS.fullmatch(text := _signed(text))):
            return float(_plain(text))
        mark = match[1]
        whole, fraction = text.replace(mark, ""), text.replace(mark, ".")
        if (mark in self._decimal) == (mark in self._between):
            raise BadInput(f'"{text}" may be {whole} or {fraction}; write {whole} or {fraction}0')
        return float(fraction if mark in self._decimal else whole)


def _signed(text: str) -> str:
    return text.replace("\u2212", "-")


def _plain(text: str) -> str:
    if grouped := _GROUPED.fullmatch(text := _signed(text)):
        text = text.replace(grouped["between"], "")
    return text.replace(",", ".")
