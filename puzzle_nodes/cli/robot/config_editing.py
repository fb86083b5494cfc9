"""Change one value in a parameter file, and keep the comments that a YAML writer would drop."""

import json
import re
from pathlib import Path

import yaml

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import save
from puzzle_nodes.model.files.text_file import read_text


def set_parameter(path: Path, node: str, name: str, value: float | str) -> None:
    text, typed = read_text(path), json.dumps(value)
    blocks = [
        parameters
        for key, block in _entries(yaml.compose(text))
        for kind, parameters in _entries(block)
        if re.fullmatch(rf"(/\*\*)?/?{node}", key.value) and kind.value == "ros__parameters"
    ]
    entries = [entry for block in blocks for entry in _entries(block)]
    if old := [entry for key, entry in entries if key.value == name]:
        text = text[: old[-1].start_mark.index] + typed + text[old[-1].end_mark.index :]
    elif entries and not blocks[0].flow_style:
        first = entries[0][0].start_mark
        text = f"{text[: first.index]}{name}: {typed}\n{' ' * first.column}{text[first.index :]}"
    else:
        raise BadInput(f"{path}: add '{name}: {typed}' to the parameters of {node} by hand")
    save(path.resolve(), text.encode())


def _entries(node: object) -> list[tuple[yaml.Node, yaml.Node]]:
    return list(node.value) if isinstance(node, yaml.MappingNode) else []
