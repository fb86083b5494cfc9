"""Read a frame puzzle, or a frame alone, from JSON."""

import json
import re
from collections import Counter
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from puzzle_nodes.frame.puzzle import FramePuzzle, check_polygon, rounding_error
from puzzle_nodes.model.errors import BadInput, naming
from puzzle_nodes.model.files.notation import Notation, is_number
from puzzle_nodes.model.files.text_file import read_text
from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import Box

FORMAT_VERSION = 1

_KEYS = ("format_version", "frame", "pieces", "flip", "tolerance")
_SIDE = r"\s*(\d(?:[\d.,'\u2019\s]*[\d.,])?)\s*"
_SIZE = re.compile(rf"{_SIDE}(?:[x*\xd7]{_SIDE})?(?:mm\s*)?", re.I)


def read_json(path: Path, flip: bool | None, tolerance: float | None) -> FramePuzzle:
    """Return the puzzle in a JSON file. Arguments that are given override it."""
    document = _document(path)
    with naming(path):
        frame = _polygon(document.get("frame"), "the frame")
        if not isinstance(listed := document.get("pieces"), list):
            raise BadInput('"pieces" must be a list of polygons')
        pieces = [_polygon(piece, f"piece {number}") for number, piece in enumerate(listed)]
        if not isinstance(own_flip := document.get("flip", True), bool):
            raise BadInput('"flip" must be true or false, without quotes')
        if tolerance is None:
            tolerance = document.get("tolerance", rounding_error(frame, pieces))
        if not _is_number(tolerance):
            raise BadInput('"tolerance" must be a number')
        return FramePuzzle(frame, pieces, own_flip if flip is None else flip, tolerance)


def read_frame(size_or_file: str) -> Points:
    """Return a rectangle such as 120x80, a square such as 100, or the frame in a JSON file."""
    match = _SIZE.fullmatch(size_or_file)
    if match and all(map(is_number, sides := match.groups(match[1]))):
        name, notation = f"the frame {size_or_file}", Notation(sides)
        with naming(name):
            size = complex(*map(notation.value, sides))
        check_polygon(frame := Box(0j, size).corners(), name)
        return frame
    path = Path(size_or_file).expanduser()
    if not path.exists():
        raise BadInput(f"{path}: neither a file nor a frame's size, such as 120x80")
    document = _document(path)
    with naming(path):
        check_polygon(frame := _polygon(document.get("frame"), "the frame"), "the frame")
    return frame


def _document(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_text(path), parse_int=float, object_pairs_hook=_each_key_once)
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}:{error.lineno}: not JSON: {error.msg.lower()}") from error
    except RecursionError as error:
        raise BadInput(f"{path}: its brackets are nested too deeply") from error
    except KeyError as error:
        raise BadInput(f'{path}: "{error.args[0]}" stands twice') from error
    if not isinstance(document, dict):
        raise BadInput(f'{path}: expected {{"frame": [...], "pieces": [...]}}')
    if document.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise BadInput(f"{path}: this release reads only format_version {FORMAT_VERSION}")
    for key in document.keys() - _KEYS:
        if meant := get_close_matches(key.lower(), _KEYS, 1, 0.75):
            raise BadInput(f'{path}: "{key}" is no key; is it "{meant[0]}"?')
    return document


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise KeyError(key)
    return {key: value for key, value in pairs if value is not None}


def _polygon(vertices: Any, name: str) -> Points:
    if not isinstance(vertices, list):
        raise BadInput(f"{name} must be a list of vertices, [[x, y], ...]")
    for number, vertex in enumerate(vertices):
        if not (isinstance(vertex, list) and len(vertex) == 2 and all(map(_is_number, vertex))):
            raise BadInput(f"vertex {number} of {name} must be two numbers, [x, y]")
    return np.array([complex(*vertex) for vertex in vertices], complex)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
