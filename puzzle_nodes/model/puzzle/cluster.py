"""Pieces that are joined rigidly."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.puzzle.match import Match


@dataclass(frozen=True, eq=False)
class Cluster:
    """A cluster that passes verification becomes an island of the layout."""

    poses: Mapping[int, Pose]
    """By piece id, each `cluster_from_piece`, in piece sizes."""
    matches: Sequence[Match]
    cells: Mapping[int, complex] = field(default_factory=dict)
    """Each piece's place in the grid, as a point with whole parts. Empty if there is no grid."""
    mirrored: frozenset[int] = frozenset()
    """The pieces that were seen face down. Poses and matches are those of their mirror images."""
    spans: Mapping[int, tuple[complex, ...]] = field(default_factory=dict)
    """The cells of the pieces that are several, joined. Those are not in `cells`."""

    def only(self, ids: Collection[int]) -> "Cluster":
        return Cluster(
            {piece: pose for piece, pose in self.poses.items() if piece in ids},
            [match for match in self.matches if match.piece in ids and match.other in ids],
            {piece: cell for piece, cell in self.cells.items() if piece in ids},
            self.mirrored.intersection(ids),
            {piece: cells for piece, cells in self.spans.items() if piece in ids},
        )

    def moved(self, move: Pose) -> "Cluster":
        return replace(self, poses={piece: move @ pose for piece, pose in self.poses.items()})
