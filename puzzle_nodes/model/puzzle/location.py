"""Where a piece belongs in the picture on the box."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from puzzle_nodes.model.plane.pose import Pose


@dataclass(frozen=True)
class Location:
    picture_px: tuple[float, float]
    """The piece's centroid in the picture as a viewer shows it: x right, y down."""
    angle: float
    """The counter-clockwise turn that makes the piece lie as it does there."""
    size_px: float
    """The piece size there."""
    chance: float
    pose: Pose
    """`puzzle_from_piece` in piece sizes, with the picture's slant undone as far as it is known."""


@dataclass(frozen=True)
class Bearings:
    """What is known of how a puzzle stands, by piece id."""

    located: Mapping[int, Location] = field(default_factory=dict)
    turns: Mapping[int, float] = field(default_factory=dict)
    """As an earlier layout had them. They count only where no piece is located."""
