"""Where the robot believes that each piece lies."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.plane.pose import Box, Pose
from puzzle_nodes.model.puzzle.colours import are_printed
from puzzle_nodes.model.puzzle.piece import Piece
from puzzle_nodes.model.robot.measuring import Ask, Face, Query


class TableMap:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        self.poses: dict[int, Pose] = {}
        """`table_from_piece` of those on the table. A held piece keeps its last."""
        self.strangers: list[Points] = []
        """The outlines of whatever else lies there."""
        self.changed: set[int] = set()
        """The pieces that were put or forgotten since whoever stores the map last emptied this."""
        self._centres = np.full(len(pieces), np.inf, complex)
        self._radius = max(piece.radius for piece in pieces)
        self._printed = are_printed(pieces)

    def put(self, number: int, pose: Pose) -> None:
        self.poses[number], self._centres[number] = pose, pose.position
        self.changed.add(number)

    def forget(self, number: int) -> None:
        self.poses.pop(number, None)
        self._centres[number] = np.inf
        self.changed.add(number)

    def clear(self, area: Box) -> None:
        """Forget all that has its middle in an area."""
        for number in self._within(area):
            self.forget(number)
        self.strangers = [s for s in self.strangers if not area.contains(complex(s.mean()))]

    def outline(self, number: int) -> Points:
        return self.poses[number].apply(self.pieces[number].outline.astype(complex))

    def face(self, number: int) -> Face | None:
        cutout = self.pieces[number].cutout
        return Face(cutout, self.poses[number]) if cutout and self._printed else None

    def tracking(self, numbers: Sequence[int], reach_mm: float = 0.0, turn: float = 0.0) -> Query:
        """Return the question of where these pieces really are. The first may be this far off."""
        outlines, faces = list(map(self.outline, numbers)), list(map(self.face, numbers))
        sought = int(reach_mm > 0)
        return Query(
            Ask.TRACK, outlines=outlines, sought=sought, reach_mm=reach_mm, turn=turn, faces=faces
        )

    def others(self, area: Box, but: int) -> list[Points]:
        """Return the outlines that may reach into an area."""
        known = [self.outline(n) for n in self._within(area.grown(self._radius)) if n != but]
        return known + [outline for outline in self.strangers if area.meets(Box.around(outline))]

    def _within(self, area: Box) -> list[int]:
        x, y = self._centres.real, self._centres.imag
        low, high = area.low, area.high
        inside = (x >= low.real) & (x <= high.real) & (y >= low.imag) & (y <= high.imag)
        return list(np.flatnonzero(inside).tolist())
