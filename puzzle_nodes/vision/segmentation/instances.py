"""Find each piece in a photo, from what the network says of its pixels.

The network knows pieces of about one size, so it first runs on an image pyramid to find theirs.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import Floats, Image, Points, from_xy, signed_area
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.model.puzzle.observation import SMALLEST_PIECE_PX
from puzzle_nodes.vision.segmentation.blob import typical
from puzzle_nodes.vision.segmentation.network import logits_of

WORKING_PX = 56
"""The size of piece that the network knows best."""

_LEAST_PX, _MOST_PX = 20, 90
"""It was trained on sizes between these. A smaller region, such as a tab that print has set apart,
goes to the piece beside it."""

_LEVELS_PX = (96, 192, 384, 768, 1536, 3072)
"""The root of each level's area. The last is slow, and is tried only if the others show nothing."""

_MARGIN = 0.15
"""At that level, this share of the picture is left out on each side."""

_MANY = 6
"""So many sure pieces settle the size."""

_LIKELY, _SURE = 0.75, 0.88
"""A region needs the first mean probability among many sure pieces, and the second alone."""

_POWER = 1.5
"""A sure region counts by this power of its size. By its area, a heap would outvote its pieces."""

_NEAR = 1.3
"""The network is run again if the pieces that it finds are off its size by this factor."""

_CONTACT = -2.5
"""Pieces are parted wherever the logit of a contact is above this."""

_REACH_PX = 30
"""No pixel farther than this from a region can be its piece's."""

_STEEPNESS = 4
"""How fast a logit falls, for each pixel, across the line halfway between two regions."""


@dataclass(frozen=True, eq=False)
class Instance:
    """One piece, in the picture's own pixels, as column - i * row."""

    logits: Patch
    """For each pixel around it, of being on a face."""
    claims: Floats
    """The logits of that face being this piece's."""

    @cached_property
    def own(self) -> Floats:
        """The logits of being on this piece's face."""
        return np.minimum(self.logits.image, self.claims)

    @cached_property
    def outline(self) -> Points:
        """Through the middles of its outermost pixels."""
        return self.logits.first_pixel + self.logits.step * from_xy(self._contour[:, 0]).conj()

    @cached_property
    def size(self) -> float:
        return math.sqrt(max(signed_area(self.outline), 1))

    @cached_property
    def score(self) -> float:
        """The mean probability over its face."""
        inside = cv2.fillPoly(np.zeros(self.own.shape, np.uint8), [self._contour], (1,))
        return float(0.5 + np.tanh(self.own[inside > 0] / 2).mean() / 2)

    @cached_property
    def _contour(self) -> NDArray[np.int32]:
        inside = (self.own > 0).view(np.uint8)
        contours = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        return np.asarray(max(contours, key=cv2.contourArea), np.int32)


def find_instances(image: Image) -> tuple[list[Instance], Patch | None]:
    """Return the pieces from top to bottom, with those that the frame cuts.

    With them come the logits of a face for the whole picture, if anything in it may be a piece.
    """
    size = _piece_size(image)
    if size is None:
        return [], None
    found, faces = segmented(image, WORKING_PX / size)
    sure = [each.size for each in found if each.score > _SURE]
    # A coarse level of the pyramid shows only the largest pieces of a random cut.
    if len(sure) >= _MANY and size > _NEAR * typical(sure):
        found, faces = segmented(image, WORKING_PX / typical(sure))
    least = np.interp(len(sure), (_MANY / 2, _MANY * 2), (_SURE, _LIKELY))
    return [each for each in found if each.score > least], faces


def _piece_size(image: Image) -> float | None:
    """Return the usual size at the level of the pyramid where most is surely a piece."""
    across, most, size = math.sqrt(image.shape[0] * image.shape[1]), 0.0, None
    for level in _LEVELS_PX:
        scale = level / across
        if scale * SMALLEST_PIECE_PX > _MOST_PX / 2 or (size and level == _LEVELS_PX[-1]):
            break
        top, left = (round(n * _MARGIN * (level == _LEVELS_PX[-1])) for n in image.shape[:2])
        found = instances_at(image[top : len(image) - top, left : image.shape[1] - left], scale)
        sure = [each for each in found if each.size * scale < _MOST_PX and each.score > _SURE]
        if (evidence := sum(each.size**_POWER * (each.score - _SURE) for each in sure)) > most:
            most, size = evidence, typical([each.size for each in sure])
            # Near the least size, the smaller pieces are missed.
            if len(sure) >= _MANY and size * scale > 1.1 * _LEAST_PX:
                break
    return size


def instances_at(image: Image, scale: float) -> list[Instance]:
    return segmented(image, scale)[0]


def segmented(image: Image, scale: float) -> tuple[list[Instance], Patch | None]:
    """Return the pieces at one scale, and the logits of a face unless the picture is too small.

    A piece is a connected component of the face, less the contacts between pieces.
    """
    if min(image.shape[:2]) * scale < _LEAST_PX:
        return [], None
    # Halving is far quicker than any other shrinking.
    halved = Patch.around(image, np.array([0, complex(image.shape[1], -len(image))]), 0, 1 / scale)
    rest = scale * halved.step
    way = cv2.INTER_AREA if rest < 1 else cv2.INTER_CUBIC
    small = np.asarray(
        cv2.resize(halved.image, None, fx=rest, fy=rest, interpolation=way), np.uint8
    )
    face, contact = logits_of(small)
    cores = (face > 0) & (contact < _CONTACT)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cores.view(np.uint8), connectivity=4)
    areas, found = stats[:, cv2.CC_STAT_AREA], []
    chances = np.bincount(labels[cores], 0.5 + np.tanh(face[cores] / 2) / 2, len(areas))
    likely = (areas > _LEAST_PX**2) & (chances > _LIKELY * areas)
    origin = (0.5 / scale - 0.5) * (1 - 1j)
    for label in np.flatnonzero(likely):
        x, y, width, height, _ = stats[label]
        left, top = max(0, x - _REACH_PX), max(0, y - _REACH_PX)
        box = np.s_[top : y + height + _REACH_PX, left : x + width + _REACH_PX]
        own = labels[box] == label
        near, far = (
            cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
            for region in (own, likely.take(labels[box]) & ~own)
        )
        claims = _STEEPNESS * (np.minimum(far, _REACH_PX) - near)
        first_pixel = origin + complex(left, -top) / scale
        found.append(Instance(Patch(face[box], first_pixel, 1 / scale), claims))
    return found, Patch(face, origin, 1 / scale)
