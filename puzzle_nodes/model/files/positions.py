"""Read where a moving camera was for each photo."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from puzzle_nodes.model.errors import BadInput, naming
from puzzle_nodes.model.files.notation import Notation, is_number
from puzzle_nodes.model.files.text_file import read_text

_MOST_BYTES = 10_000_000

_SPLIT_AT_THOUSANDS = re.compile(r"(-?\d{1,3},\d{3}(\.\d+)?,?){2}")
"""Two numbers whose own commas would make four columns of them."""


def read_positions(path: Path) -> dict[str, complex]:
    """Return x + iy by file name, from lines of `image,x,y`. Titles and a header may come first."""
    lines = read_text(path, _MOST_BYTES).split("\n")
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \t,;")]
    delimiter = next((mark for mark in "\t;" if rows and rows[-1][1].count(mark) > 1), ",")
    entries = list(_entries(rows, delimiter, path))
    if not entries:
        raise BadInput(f"{path}: there are no lines of image,x,y")
    # A spreadsheet parts its cells by semicolons where the comma is the decimal mark.
    notation = Notation((text for *_, x, y in entries for text in (x, y)), delimiter == ";")
    positions: dict[str, complex] = {}
    for line, name, x, y in entries:
        with naming(line):
            point = complex(notation.value(x), notation.value(y))
            if positions.setdefault(_key(name), point) != point:
                raise BadInput(f"{name} has another position on an earlier line")
    return positions


def position_of(image: str, positions: Mapping[str, complex], path: Path) -> complex:
    if _key(image) not in positions:
        raise BadInput(f"{path}: there is no position for {image}")
    return positions[_key(image)]


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1]).casefold()


def _entries(
    rows: Iterable[tuple[int, str]], delimiter: str, path: Path
) -> Iterator[tuple[str, str, str, str]]:
    """Yield the place in the file, the name, x and y of each line that gives a position."""
    columns, header, table = [0, 1, 2], [], list[tuple[str, list[str]]]()
    for number, line in rows:
        place = f"{path}, line {number}"
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise BadInput(f"{place}: {error}") from error
        cells = [cell.strip() for cell in cells]
        name, x, y = (cells[column] if column < len(cells) else "" for column in columns)
        numeric = is_number(x) and is_number(y)
        if not (numeric or table or re.search(r"\w\.[A-Za-z]{3,4}(#\d+)?$", name)):
            if named := _columns(cells):
                columns, header = named, cells
        elif not (numeric and name):
            raise BadInput(
                f"{place}: expected a file's name, then its x and y as plain numbers, "
                f'not "{name[:60]}", "{x[:20]}" and "{y[:20]}"'
            )
        else:
            table.append((place, cells))
    width = len(header) or min((len(cells) for _, cells in table), default=0)
    if not header and all(_SPLIT_AT_THOUSANDS.fullmatch(",".join(c[1:])) for _, c in table):
        width = len(columns)
    for place, cells in table:
        if delimiter == "," and any(re.fullmatch(r"-?[\d.]+", cell) for cell in cells[width:]):
            raise BadInput(
                f"{place}: has more than the file's {width} columns; "
                "write each number with no comma in it, or name every column in a header"
            )
        yield place, cells[columns[0]], cells[columns[1]], cells[columns[2]]


def _columns(header: Iterable[str]) -> list[int]:
    """Return the columns of the name, x and y. They are none if this line does not name them."""
    words = [re.split(r"[^a-z]+", cell.lower()) for cell in header]
    x, y = ([n for n, cell in enumerate(words) if axis in cell] for axis in "xy")
    if len(x) != 1 or len(y) != 1 or x == y or len(words) < 3:
        return []
    others = [n for n in range(len(words)) if n not in x + y]
    named = [n for n in others if {"image", "file", "filename", "name", "photo"} & set(words[n])]
    return [(named or others)[0], *x, *y]
