"""What every segmenter gives the tracer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from puzzle_nodes.model.plane.geometry import Image, Points
from puzzle_nodes.model.plane.patch import Patch


@dataclass(frozen=True, eq=False)
class Region:
    """A loose piece or a joined group, in the picture's pixels, as column - i * row."""

    rings: Sequence[Points]
    """Its outline and then its holes, to about a pixel. It lies on the left of each."""
    contrast: Patch
    """From 0 to 255, and higher on it than around it. Its edge is halfway up that step."""
    size: float
    """Of one piece."""
    joined: bool = False
    seams: Points = field(default_factory=lambda: np.zeros(0, complex))
    """Points along those of a group's seams that show."""
    prior: "Region | None" = None
    """If the contrast is a probability, and not the picture's own: an earlier estimate."""


@dataclass(frozen=True, eq=False)
class Segmentation:
    regions: list[Region]
    """Those that the picture shows whole, from top to bottom."""
    cut: list[Points] = field(default_factory=list)
    """The rough outlines of those that the frame cuts."""
    fragments: list[Region] = field(default_factory=list)
    """The joined groups among those, which another view may complete."""
    plain: bool = False
    """Whether they are all that has one colour, on a ground of another. Some may be clutter."""
    faces: Patch | None = None
    """For the whole picture, the logits of being on a piece."""


class Segmenter(Protocol):
    def __call__(self, image: Image, *, parted: bool = True) -> Segmentation | None:
        """Return the regions of a picture, or None if it is of a kind that this cannot read.

        Unless they are to be `parted`, pieces that touch are one region, and one that so much as
        grazes the frame is cut. A robot needs to know that, and can look again.
        """
