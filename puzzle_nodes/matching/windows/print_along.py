"""The print along whole outlines: its evidence for any seam, and an index of windows by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from puzzle_nodes.matching.evidence.colour import ColourEvidence
from puzzle_nodes.matching.evidence.colour_distance import terms_of
from puzzle_nodes.matching.windows.keypoints import Keypoints
from puzzle_nodes.matching.windows.outlines import Outlines
from puzzle_nodes.matching.windows.rings import STEP
from puzzle_nodes.model.plane.geometry import Flags, Floats, Image, Ints
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.colours import COLOUR_POINTS, DEPTHS, are_printed
from puzzle_nodes.model.puzzle.piece import Outlined

_STRANGERS, _MOST_TRAINED = 512, 400
"""Windows against which a seam's colours are ranked, and seams on which the metric is fitted."""

_BLOCK = 2**14
"""Points whose colours are read at once. OpenCV takes fewer than twice as many."""


@dataclass(frozen=True, eq=False)
class PrintAlong:
    """A strip is `COLOUR_POINTS` points along one outline. Its mate's run the other way."""

    outlines: Outlines
    colours: Image
    """(points, depths, 3) just inside each point of the outlines."""
    known: Flags
    """By piece."""
    strangers: Ints
    """Some strips from all over the puzzle."""
    joints: Ints
    """(n, 2, points) strips that are taken to meet."""

    @staticmethod
    def of(
        pieces: Sequence[Outlined], size: float, outlines: Outlines, keypoints: Keypoints
    ) -> "PrintAlong | None":
        """Return None if the pieces are blank. Any further outlines have no print."""
        if not are_printed(pieces):
            return None
        colours = np.zeros((len(outlines.points), len(DEPTHS), 3), np.uint8)
        known, depths = np.zeros(len(outlines.counts), bool), np.add(DEPTHS, outlines.gap / 2)
        for number, piece in enumerate(pieces):
            if piece.cutout and (piece.colours is not None or piece.is_group):
                known[number], patch = True, Patch.of(piece.cutout)
                own = outlines.points_of(np.array([number]))[0]
                for some in np.array_split(own, 1 + len(own) // _BLOCK):
                    inside = outlines.points[some, None] - outlines.normals[some, None] * depths
                    colours[some] = patch.colours_at(inside * size)
        keys = np.flatnonzero(known[keypoints.piece] & keypoints.strong)
        keys = np.random.default_rng(0).permutation(keys)[:_STRANGERS]
        strangers, none = _strips(outlines, keypoints, keys), np.zeros((0, 2, COLOUR_POINTS), int)
        return PrintAlong(outlines, colours, known, strangers, none) if len(keys) > 1 else None

    def trained_on(self, joints: Ints) -> "PrintAlong":
        joints = joints[self.known[self.outlines.piece[joints[:, :, 0]]].all(axis=1)]
        some = joints[:: 1 + len(joints) // _MOST_TRAINED]
        return PrintAlong(self.outlines, self.colours, self.known, self.strangers, some)

    def along(self, outlines: Outlines) -> "PrintAlong":
        """Return it for outlines that begin with the same pieces'. The rest have no print."""
        colours = np.zeros((len(outlines.points), *self.colours.shape[1:]), np.uint8)
        known, pieces = np.zeros(len(outlines.counts), bool), np.flatnonzero(self.known)
        points = outlines.points_of(pieces)[0]
        known[pieces], colours[points] = True, self.colours[points]
        return PrintAlong(outlines, colours, known, self.strangers, self.joints)

    def llr(self, strips: Ints, mates: Ints) -> Floats:
        llrs, piece = np.zeros(len(strips)), self.outlines.piece
        if (known := self.known[piece[strips[:, 0]]] & self.known[piece[mates[:, 0]]]).any():
            llrs[known] = self._evidence.llr_of(*map(self._terms, (strips[known], mates[known])))
        return llrs

    def embedding(self, keypoints: Keypoints, keys: Ints) -> tuple[Floats, Floats]:
        """Return windows as points, and as their mates see them, which lie about one apart."""
        own, facing = self._evidence.embedded(self._terms(_strips(self.outlines, keypoints, keys)))
        return own, facing

    @cached_property
    def _evidence(self) -> ColourEvidence:
        strips = np.concatenate([self.strangers, self.joints.reshape(-1, COLOUR_POINTS)])
        joints = len(self.strangers) + np.arange(2 * len(self.joints)).reshape(-1, 2)
        known = np.ones(len(strips), bool)
        return ColourEvidence(self._terms(strips), known, joints, np.arange(len(self.strangers)))

    @cached_property
    def _mean(self) -> Floats:
        return np.asarray(self.colours[self.strangers].mean(axis=(0, 1), dtype=np.float32))

    def _terms(self, strips: Ints) -> Floats:
        return terms_of(self.colours[strips] - self._mean)


def _strips(outlines: Outlines, keypoints: Keypoints, keys: Ints) -> Ints:
    steps = np.linspace(-0.5, 0.5, COLOUR_POINTS) * keypoints.length / STEP
    return outlines.along(keypoints.point[keys, None], steps.round().astype(int))
