"""What one image shows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from puzzle_nodes.model.plane.geometry import Points
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.vision.observing import rings_px
from puzzle_nodes.vision.rectification.perspective import Rectification
from puzzle_nodes.vision.rectification.resampling import rectified
from puzzle_nodes.vision.scaling import enlarged


@dataclass(frozen=True, eq=False)
class Detections:
    """Outlines are as they lie in the image: column - i * row."""

    seen: list[Observation]
    """The whole pieces and groups, with the image's slant still in them. Groups come first."""
    cut_px: list[Points] = field(default_factory=list)
    """The outlines of the things that the frame cuts."""
    fragments: list[Observation] = field(default_factory=list)
    """The joined groups among those."""
    scraps_px: list[Points] = field(default_factory=list)
    """The outlines of things that are too small for pieces."""
    unused_px: list[Points] = field(default_factory=list)
    """Those of things that look like puzzle, but were not taken for pieces."""
    corners_px: Points = field(default_factory=lambda: np.zeros((0, 4), complex))
    """Of its loose pieces, if they are a grid's."""
    slant: Rectification | None = None
    plain: bool = False
    """Whether they are of one colour, on a ground of another."""

    @cached_property
    def pieces(self) -> list[Observation]:
        """What was `seen`, from straight above."""
        return [rectified(each, self.slant) for each in self.seen] if self.slant else self.seen

    @property
    def outlines_px(self) -> list[Points]:
        return [rings_px(each)[0] for each in self.seen]

    @property
    def holes_px(self) -> list[Points]:
        return [hole for each in self.seen for hole in rings_px(each)[1:]]

    def doubled(self) -> "Detections":
        """Return what was found in a copy of half the size, in the picture's own pixels."""

        def whole(points: Points) -> Points:
            return enlarged(points, 0.5 + 0.5j)

        def twice(half: Observation) -> Observation:
            centre = complex(whole(np.array(half.seen_at)))
            return replace(half.resized(2), scale=1.0, centre_px=(centre.real, -centre.imag))

        growth = np.array([[2, 0, 0.5], [0, 2, -0.5], [0, 0, 1]])
        return Detections(
            list(map(twice, self.seen)),
            list(map(whole, self.cut_px)),
            list(map(twice, self.fragments)),
            list(map(whole, self.scraps_px)),
            list(map(whole, self.unused_px)),
            whole(self.corners_px),
            self.slant and Rectification(growth @ self.slant.matrix @ np.linalg.inv(growth)),
            self.plain,
        )
