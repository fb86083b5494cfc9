"""What a person knows about a puzzle, and the text file that says it."""

import re
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Literal

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.text_file import read_text

FORMAT_VERSION = 1

_NUMBER = r"(\d{1,9})"
_LINE = re.compile(
    rf"(join|apart|grid)[\s:,;]+{_NUMBER}(?:[\s,;x*\u00d7]|and|by)+{_NUMBER}[\s,;.]*"
)


@dataclass(frozen=True)
class Hint:
    kind: Literal["join", "apart", "grid"]
    first: int
    """A piece's id, or the number of rows."""
    second: int
    """Another piece's id, or the number of columns."""
    source: str = "hint"
    """Where it was written, for messages."""

    def __post_init__(self) -> None:
        """Raises `BadInput` if no line of a file of hints could say it."""
        if self.kind not in ("join", "apart", "grid"):
            raise BadInput(f'{self}: the kind must be "join", "apart" or "grid"')
        for number in (self.first, self.second):
            if not isinstance(number, Integral) or isinstance(number, bool) or number < 0:
                raise BadInput(f"{self}: expected a whole number from 0 up, not {number!r}")

    def __str__(self) -> str:
        return f'{self.source}: "{self.kind} {self.first} {self.second}"'


def read_hints(path: str | Path) -> list[Hint]:
    """Return a file's hints. Raises `BadInput` at the first line that is not one."""
    hints = []
    for number, line in enumerate(read_text(Path(path)).split("\n"), 1):
        text, source = line.partition("#")[0].strip(" \t\x1a\ufeff").lower(), f"{path}:{number}"
        if version := re.fullmatch(rf"version[\s:]+{_NUMBER}", text):
            if int(version[1]) != FORMAT_VERSION:
                raise BadInput(f"{source}: this release reads hints of version {FORMAT_VERSION}")
        elif match := _LINE.fullmatch(text):
            hints.append(Hint(match[1], int(match[2]), int(match[3]), source))  # type: ignore[arg-type]
        elif text:
            raise BadInput(
                f'{source}: expected "join ID ID", "apart ID ID" or "grid ROWS COLUMNS", '
                f'not "{line.strip()[:60]}"'
            )
    return hints
