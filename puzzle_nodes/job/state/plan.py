"""Where every piece is to go. It is stored, since half a puzzle cannot be planned anew."""

from collections.abc import Mapping
from dataclasses import dataclass

from puzzle_nodes.model.plane.pose import Box, Pose


@dataclass(frozen=True)
class Section:
    pieces: list[int]
    table_from_layout: Pose


@dataclass(frozen=True)
class Room:
    puzzle_mm: complex
    site: Box
    """Where each of the sections is built in turn."""
    sections: list[Section]
    tray: Box | None = None
    """Where batches are laid out."""


@dataclass(frozen=True)
class Plan:
    poses: Mapping[int, Pose]
    """`layout_from_piece`."""
    room: Room

    def places(self, section: Section) -> dict[int, Pose]:
        return {number: section.table_from_layout @ self.poses[number] for number in section.pieces}
