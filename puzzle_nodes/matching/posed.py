"""Many pieces at many poses, as arrays."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from puzzle_nodes.model.plane.geometry import Flags, Ints, Points, to_xy
from puzzle_nodes.model.plane.pose import Pose

_SAME_POSE = 0.12
"""In piece sizes and radians. ICP takes two poses that are this near to the same place."""


@dataclass(frozen=True, eq=False)
class Posed:
    """Pieces, each with the rotation and the position that take it to a common frame."""

    piece: Ints
    rotation: Points
    position: Points

    @staticmethod
    def unmoved(pieces: Ints) -> "Posed":
        return Posed(pieces, np.ones(len(pieces), complex), np.zeros(len(pieces), complex))

    @staticmethod
    def joined(parts: Sequence["Posed"]) -> "Posed":
        return Posed(
            np.concatenate([part.piece for part in parts]),
            np.concatenate([part.rotation for part in parts]),
            np.concatenate([part.position for part in parts]),
        )

    @staticmethod
    def of(pieces: Iterable[int], poses: Collection[Pose]) -> "Posed":
        rotation = np.exp(1j * np.array([pose.angle for pose in poses]))
        position = np.array([pose.position for pose in poses], complex)
        return Posed(np.fromiter(pieces, int), rotation, position)

    def poses(self) -> list[Pose]:
        return list(map(Pose, self.position.tolist(), np.angle(self.rotation).tolist()))

    def __len__(self) -> int:
        return len(self.piece)

    def __getitem__(self, which: Ints | Flags | slice | list[int]) -> "Posed":
        return Posed(self.piece[which], self.rotation[which], self.position[which])

    def seen_from(self, frames: "Posed") -> "Posed":
        """Return each in the own frame of the piece at its place in `frames`."""
        position = (self.position - frames.position) / frames.rotation
        return Posed(self.piece, self.rotation / frames.rotation, position)

    def carried_by(self, frames: "Posed") -> "Posed":
        """Undo `seen_from`."""
        position = self.position * frames.rotation + frames.position
        return Posed(self.piece, self.rotation * frames.rotation, position)

    def distinct(self) -> Flags:
        """Return which do not repeat an earlier one."""
        places = np.column_stack([self.piece, to_xy(self.rotation), to_xy(self.position)])
        first = np.ones(len(self), bool)
        first[KDTree(places).query_pairs(_SAME_POSE, output_type="ndarray")[:, 1]] = False
        return first
