"""What a search hands on. None of it is verified, and pieces are named by id."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.puzzle.cluster import Cluster
from puzzle_nodes.model.puzzle.layout import Joint
from puzzle_nodes.solving.verification import Priors


@dataclass(frozen=True, eq=False)
class Assembly:
    clusters: list[Cluster]
    priors: Priors
    doubts: list[Joint]
    refused: list[str]
    twins: list[tuple[int, ...]] = field(default_factory=list)
    sides: Mapping[int, Points] = field(default_factory=dict)
    """Each piece's four, as they were last cut, in piece sizes. Empty if there is no grid."""
    unmated: Mapping[int, int] = field(default_factory=dict)
    """How many of those have a tab or a blank, and no mate."""
    grid: tuple[int, int] | None = None
    """From a hint."""
