"""The pieces of a scan, whose shots arrive one at a time."""

import math
from collections.abc import Sequence

import numpy as np

from puzzle_nodes.matching.association.by_position import alike_as_they_lie, same_place
from puzzle_nodes.matching.association.grouping import SAME_PLACE, tracks_of
from puzzle_nodes.model.errors import ShotLost
from puzzle_nodes.model.puzzle.observation import Observation
from puzzle_nodes.model.puzzle.piece import Piece, are_dust


class Catalogue:
    def __init__(self) -> None:
        self.shots = 0
        """How many shots have been added, which is also the catalogue's revision."""
        self._seen: list[Observation] = []
        self._off_axis: list[float] = []
        self._last_shot: Sequence[Observation] = ()
        self._pieces: list[Piece] | None = []

    def add(self, sequence: int, camera_mm: complex, shot: Sequence[Observation]) -> None:
        """Add a shot that was taken from this point. One that was added before is ignored."""
        if sequence > self.shots:
            raise ShotLost(f"shot {self.shots} of the scan was lost")
        if sequence < self.shots:
            return
        self.shots += 1
        for seen in shot:
            if seen.position_mm is not None or not any(_unmoved(seen, e) for e in self._last_shot):
                self._seen.append(seen)
                self._off_axis.append(abs((seen.position_mm or 0) - camera_mm))
                self._pieces = None
        self._last_shot = shot or self._last_shot

    def pieces(self) -> list[Piece]:
        """Return the pieces, numbered in the order that they were first seen."""
        if self._pieces is None:
            placed = np.flatnonzero([seen.position_mm is not None for seen in self._seen])
            some = [self._seen[number] for number in placed]
            links = placed[same_place(some, np.array([seen.on_table for seen in some]))]
            # The lens is truest in the middle, and there a piece's side walls are hidden.
            tracks = tracks_of(self._seen, links, np.array(self._off_axis))
            dust = are_dust([track[0] for track in tracks])
            kept = (track for track, speck in zip(tracks, dust, strict=True) if not speck)
            self._pieces = [Piece(*each) for each in enumerate(kept)]
        return self._pieces


def _unmoved(seen: Observation, earlier: Observation) -> bool:
    """A camera that streams shows the same pieces in one frame after another."""
    still = math.dist(seen.centre_px, earlier.centre_px) <= SAME_PLACE * seen.size
    return still and alike_as_they_lie(seen, earlier)
