"""The parameters that the nodes declare, against which a file of them is checked."""

import importlib
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from puzzle_nodes.model.files import parameter_file
from puzzle_nodes.nodes import NODES


def declared(node: str) -> dict[str, "Field[Any]"]:
    """Return a node's own parameters."""
    kinds = importlib.import_module(f"puzzle_nodes.nodes.{node}").NODE.SETTINGS
    return {entry.name: entry for kind in kinds for entry in fields(kind)}


def read_parameter_file(path: Path, *namespaces: str) -> dict[str, parameter_file.Parameters]:
    return parameter_file.read_parameter_file(path, namespaces, {n: declared(n) for n in NODES})


def check_known(node: str, name: str) -> None:
    """Raise `BadInput` if this node was given a parameter that no node has."""
    if not name.startswith("qos_overrides.") and not any(name in declared(n) for n in NODES):
        raise parameter_file.unknown({node: declared(node)}, name)
