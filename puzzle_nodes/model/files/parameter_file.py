"""Read a ROS parameter file, and check it against what the nodes declare.

ROS itself ignores a misspelt name in silence, and refuses 10 where it wants 10.0. As in ROS, a node
may have several blocks, and of a parameter that is given twice the later value holds.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import Field
from pathlib import Path
from typing import Any

import yaml

from puzzle_nodes.model.errors import BadInput, naming
from puzzle_nodes.model.files.text_file import read_text
from puzzle_nodes.model.robot.settings import allowed, in_range

Parameters = dict[str, Any]
Declared = Mapping[str, Mapping[str, "Field[Any]"] | None]
"""Each node's parameters by name, or None for a node whose parameters are of no concern."""


class _Entries(tuple[tuple[Any, Any], ...]):
    """A YAML mapping as it was written. A dict would keep just the last of two equal keys."""


class _Loader(yaml.SafeLoader):  # type: ignore[misc]
    def construct_entries(self, node: yaml.MappingNode) -> _Entries:
        self.flatten_mapping(node)
        return _Entries(self.construct_pairs(node, deep=True))


_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.construct_entries)


def read_parameter_file(
    path: Path, namespaces: Sequence[str], declared: Declared
) -> dict[str, Parameters]:
    """Return the parameters that a file gives each node, under any of these namespaces."""
    try:
        document = yaml.load(read_text(path), _Loader)
    except yaml.YAMLError as error:
        raise BadInput(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    found: dict[str, Parameters] = {node: {} for node in declared}
    with naming(path):
        for pattern, values in _blocks(document or _Entries(), ""):
            named = {
                n: own
                for n, own in declared.items()
                if any(_matches(pattern, f"{each}/{n}") for each in namespaces)
            }
            if not named and pattern.rpartition("/")[2] not in declared:
                raise BadInput(f"{pattern} is none of the nodes {', '.join(declared)}")
            for name, value in values if named else ():
                for node, checked in _check(named, name, value):
                    found[node][name] = checked
    return found


def unknown(nodes: Declared, name: str) -> BadInput:
    known = sorted({"use_sim_time", *(each for own in nodes.values() for each in own or ())})
    return BadInput(f"{' or '.join(nodes)} has no parameter {name}; it has {', '.join(known)}")


def _blocks(tree: Any, path: str) -> Iterator[tuple[str, _Entries]]:
    if not isinstance(tree, _Entries):
        raise BadInput(
            f"at {path or 'the top'}, expected a node, ros__parameters, then names and values"
        )
    for key, branch in tree:
        if key == "ros__parameters" and isinstance(branch, _Entries | None):
            yield path, branch or _Entries()
        else:
            yield from _blocks(branch, f"{path}/{str(key).strip('/')}")


def _matches(pattern: str, node: str) -> bool:
    wildcards = {"**": "(/[^/]+)*", "*": "/[^/]+"}
    parts = (wildcards.get(part, f"/{re.escape(part)}") for part in pattern.split("/")[1:])
    return re.fullmatch("".join(parts), f"/{node.strip('/')}") is not None


def _check(nodes: Declared, name: str, value: Any) -> list[tuple[str, Any]]:
    """Return the value, in its declared type, for each of the nodes that have this parameter."""
    if name == "use_sim_time":
        if not isinstance(value, bool):
            raise BadInput(f"{name} must be true or false, not {value!r}")
        return [(node, value) for node in nodes]
    checked = [(n, _typed(own[name], value)) for n, own in nodes.items() if own and name in own]
    if not checked and None not in nodes.values():
        raise unknown(nodes, name)
    return checked


def _typed(entry: "Field[Any]", value: Any) -> Any:
    kind, typed = type(entry.default), value
    if kind is float and type(value) in (int, str):
        with suppress(ValueError, OverflowError):
            typed = float(value)  # YAML takes 1e3 for text
    if entry.metadata["choices"] and type(value) is str:
        typed = value.lower()
    if entry.name == "source" and type(value) is int:
        typed = str(value)  # a camera's number
    if type(typed) is not kind or not in_range(entry, typed):
        raise BadInput(f"{entry.name} must be {allowed(entry)}, not {value!r}")
    return typed
