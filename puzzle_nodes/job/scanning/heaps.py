"""Tell which things on the table are several pieces, and which lie face down."""

from collections.abc import Sequence

import numpy as np

from puzzle_nodes.job.rig.heights import PLAIN
from puzzle_nodes.model.plane.geometry import signed_area
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.measuring import Measurement
from puzzle_nodes.vision.segmentation.blob import Blob

SAME_MM = 3.0
"""Two sightings whose middles are this near are of one thing."""

_NOTCH = 1.4
"""Two outlines that cross or touch leave a notch of more radians than this, and a die does not."""

_ALIKE, _TWO = 1.25, 1.35
"""If the middle third of the areas is within the first factor, one over the second is a heap."""

_LONG = 0.95
_SHARP, _APART = 0.4, 0.08
"""A back's edge loses under this share of the light that a face's does, and so much less."""


class Judge:
    """It compares each thing with the others, for pieces may have any shape and any edge."""

    def __init__(self, things: Sequence[Measurement], longest_mm: float) -> None:
        whole, self._longest_mm = [thing for thing in things if thing.support], longest_mm
        low, high = np.percentile([signed_area(e.points) for e in whole] or [0], (25, 55))
        self._most_mm2 = _TWO * (low + high) / 2 if high < _ALIKE * low else np.inf
        self._smooth = 2 * sum(map(_notched, whole)) < len(whole)
        self._plain = 2 * sum(thing.plain < PLAIN for thing in whole) < len(whole)
        face = np.percentile([e.bevel for e in whole if not self.is_heap(e)] or [0], 95)
        self._sharp = min(_SHARP * face, face - _APART)

    def is_heap(self, thing: Measurement) -> bool:
        if signed_area(thing.points) > self._most_mm2:
            return True
        if not thing.support:
            size = Box.around(thing.points).size
            return max(size.real, size.imag) > _LONG * self._longest_mm
        return (self._plain and thing.plain < PLAIN) or (self._smooth and _notched(thing))

    def is_back(self, thing: Measurement) -> bool:
        """The die rounds the edge of a piece's face, and leaves that of its back sharp."""
        return bool(
            thing.support and -_APART / 2 < thing.bevel < self._sharp and not self.is_heap(thing)
        )


def _notched(thing: Measurement) -> bool:
    return Blob.of_curve(thing.points).sharpest_notch > _NOTCH
