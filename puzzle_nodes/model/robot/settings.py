"""Settings that carry their own description and range, from which ROS parameters are declared."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, Self

from puzzle_nodes.model.errors import BadInput


def setting(
    default: Any,
    about: str,
    within: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    """Declare a field of a `Settings` class."""
    about += f": {', '.join(choices)}" * bool(choices)
    return field(default=default, metadata={"about": about, "within": within, "choices": choices})


def allowed(entry: "Field[Any]") -> str:
    """Return in words what a setting may be."""
    if choices := entry.metadata["choices"]:
        return f"one of {', '.join(choices)}"
    kinds = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
    within = entry.metadata["within"]
    return kinds[type(entry.default)] + (
        " from {:.10g} to {:.10g}".format(*within) if within else ""
    )


def in_range(entry: "Field[Any]", value: Any) -> bool:
    within, choices = entry.metadata["within"], entry.metadata["choices"]
    return bool(within[0] <= value <= within[1]) if within else not choices or value in choices


@dataclass(frozen=True)
class Settings:
    """Base of the frozen dataclasses whose fields are made by `setting`."""

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """Return the settings that take those of these values for which they have a field."""
        return cls(**{f.name: values[f.name] for f in fields(cls) if f.name in values})

    def __post_init__(self) -> None:
        for entry in fields(self):
            value = getattr(self, entry.name)
            if not in_range(entry, value):
                raise BadInput(f"{entry.name} must be {allowed(entry)}, not {value}")
