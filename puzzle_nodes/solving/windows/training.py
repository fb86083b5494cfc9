"""Learn how mates differ in outline and in print, from the matches that have been made."""

import math
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from puzzle_nodes.matching.evidence.pairs import PairEvidence, pair_of
from puzzle_nodes.matching.evidence.source import EvidenceSource
from puzzle_nodes.matching.graphs import thinness
from puzzle_nodes.matching.windows.alignment import alignment_llr
from puzzle_nodes.matching.windows.calibration import WINDOW, Calibration
from puzzle_nodes.matching.windows.keypoints import find_keypoints
from puzzle_nodes.matching.windows.outlines import Outlines, rings_of
from puzzle_nodes.matching.windows.print_along import PrintAlong
from puzzle_nodes.model.plane.geometry import Ints, mirrored
from puzzle_nodes.model.puzzle.piece import Piece, typical_size
from puzzle_nodes.solving.search.reconstruction import Reconstruction
from puzzle_nodes.solving.windows.plane import Plane
from puzzle_nodes.solving.windows.seams import Judge, Seam

_FEWEST, _MOST = 12, 400
"""It learns from between so many matches."""

_CHANGED = 0.1
"""A new noise model is taken if it differs from the old by this share."""

_UNSHARED = 0.5
"""The share of the evidence for a joint of sides, from its corners and print, that seams lack."""


class Training:
    """`judge` is the best so far."""

    def __init__(
        self,
        reconstruction: Reconstruction,
        pieces: Sequence[Piece],
        sources: Sequence[EvidenceSource],
        quick: bool,
    ) -> None:
        size, joints = typical_size(pieces), reconstruction.board.joints()
        self._shapes, self._trained_on = [rings_of(piece, size) for piece in pieces], 0
        movable = np.array([not piece.is_group for piece in pieces])
        self._calibration = Calibration(self._shapes, movable, quick)
        outlines = self._calibration.outlines
        keypoints = find_keypoints(outlines, WINDOW)
        along = PrintAlong.of(pieces, size, outlines, keypoints)
        loose = np.flatnonzero(np.isin(keypoints.piece, np.flatnonzero(movable)))
        aligned = alignment_llr(keypoints, loose)
        llrs = (_UNSHARED * reconstruction.evidence.llr(*joints.T).clip(0)).tolist()
        by_sides = dict(zip(map(pair_of, *(joints.T // 4).tolist()), llrs, strict=True))
        known = PairEvidence(ChainMap(reconstruction.told, by_sides))
        noise, groups = self._calibration.noise, np.flatnonzero(~movable).tolist()
        self.judge = Judge(len(pieces), outlines, noise, aligned, along, [*sources, known], groups)

    def turn_over(self, pieces: Ints) -> None:
        """Add the mirror images of these pieces to the outlines."""
        judge = self.judge
        turned = np.append(judge.turned, np.setdiff1d(pieces, judge.turned))
        if len(turned) > len(judge.turned):
            images = ([mirrored(ring) for ring in self._shapes[piece]] for piece in turned)
            outlines = Outlines([*self._shapes, *images], judge.outlines.gap)
            colour = judge.colour and judge.colour.along(outlines)
            self.judge = replace(judge, outlines=outlines, colour=colour, turned=turned)

    def learn(self, plane: Plane, growth: float) -> bool:
        """Learn from the matches in loops, if they are `growth` times as many as when it last did.

        Return whether the judge has changed.
        """
        links, judge = plane.reconstruction.links(), self.judge
        needed = max(_FEWEST, growth * self._trained_on)
        if len(links) < needed or self._trained_on > _MOST:
            return False
        links = links[thinness(judge.count, links) < 2]
        if len(links) < needed:
            return False
        self._trained_on, seams = len(links), measured(plane, links[:: 1 + len(links) // _MOST])
        if not seams:
            return False
        noise = self._calibration.noise_for(*np.hstack([seam.errors for seam in seams]))
        if abs(math.log(noise.distance / judge.noise.distance)) > _CHANGED:
            self.judge = replace(self.judge, noise=noise)
        if judge.colour:
            along = judge.colour.trained_on(np.array([seam.strips for seam in seams]))
            self.judge = replace(self.judge, colour=along)
        return self.judge is not judge


def measured(plane: Plane, links: Ints) -> list[Seam]:
    """Return the seams between those of (n, 2) pieces that touch, as they lie."""
    return plane.judge.between(plane.poses[links[:, 0]], plane.poses[links[:, 1]]).touching()
