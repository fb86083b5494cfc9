"""Find each loose piece and joined group in what the network says of a picture's pixels."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from puzzle_nodes.model.plane.geometry import (
    Flags,
    Floats,
    Image,
    Ints,
    Points,
    from_xy,
    signed_area,
)
from puzzle_nodes.model.plane.patch import Patch
from puzzle_nodes.vision.segmentation.learned.joints import flooded, groups_of, nearest_labels
from puzzle_nodes.vision.segmentation.learned.network import logits_of

WORKING_PX = 56
"""The size of piece that the network knows best."""

LEAST_PX, MOST_PX = 20, 90
"""It was trained on sizes between these. A smaller region, such as a tab that print has set apart,
goes to the piece beside it."""

LIKELY, SURE = 0.75, 0.88
"""A region needs the first mean probability among many sure pieces, and the second alone."""

_CORE = 0.8
"""The share of a small piece that is clear of its seams."""

_SEAM = -1.0
"""A group is divided into its pieces wherever the logit of a seam is above this."""

_SEAM_PX = 5.0
"""A faint seam is blurred and winds round tabs, so it covers this many pixels for each step."""

_STRAY, _LEAST_STRAY, _HOLDING = 0.2, 0.05, 1 / 3
"""Within a group, contacts are shorter than this share of the seams and so many piece sizes. Where
they are not, the seams exceed them by this much to a piece, unless it is a heap."""

_CLEAR_PX = 4
"""A thing's inside is this far from its edge, where it may touch others."""

_CONTACT = -2.5
"""Pieces are parted wherever the logit of a contact is above this."""

_REACH_PX = 30
"""No pixel farther than this from a region can be its piece's."""

_STEEPNESS = 4
"""How fast a logit falls, for each pixel, across the line halfway between two regions."""


@dataclass(frozen=True, eq=False)
class Instance:
    """One piece or group, in the picture's own pixels, as column - i * row."""

    logits: Patch
    """For each pixel around it, of being on a face."""
    claims: Floats
    """The logits of that face being this piece's."""
    members: tuple[float, ...] = ()
    """The sizes of its pieces, if seams show that it is several."""
    seams: Patch | None = None
    """For the same pixels as `logits`, those of lying on a seam."""
    contacts: Patch | None = None
    """And those of lying where two pieces touch or overlap."""

    @cached_property
    def own(self) -> Floats:
        """The logits of being on this piece's face."""
        return np.minimum(self.logits.image, self.claims)

    @cached_property
    def chances(self) -> Patch:
        """The same as probabilities, from 0 to 255."""
        return replace(self.logits, image=127.5 + 127.5 * np.tanh(self.own / 2))

    @cached_property
    def outline(self) -> Points:
        """Through the middles of its outermost pixels."""
        return _ring(self.logits, self._contour)

    @cached_property
    def hollows(self) -> list[Points]:
        """The outlines of what it encloses that is no face of its own. They run clockwise."""
        inner = (self.filled > 0) & (self.own <= 0)
        found = cv2.findContours(inner.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        return [_ring(self.logits, each)[::-1] for each in found if len(each) > 2 * LEAST_PX]

    @property
    def on_seams(self) -> Points:
        """The pixels of its face that lie on a seam. A seam is about three pixels wide."""
        rows, columns = np.nonzero((self.own > 0) & (self.seams.image > 0 if self.seams else False))
        return self.logits.first_pixel + self.logits.step * (columns - 1j * rows)[::3]

    def is_heap(self, size: float) -> bool:
        """Return whether the edges within it are those of overlapping pieces of this size."""
        assert self.seams
        assert self.contacts
        inside = cv2.erode(self.filled, np.ones((2 * _CLEAR_PX - 1,) * 2, np.uint8)) > 0
        inside &= self.claims > _STEEPNESS * _CLEAR_PX
        seam, contact = (
            _length(each.image[inside]) * each.step / size for each in (self.seams, self.contacts)
        )
        holding = seam - contact > _HOLDING * (self.size / size) ** 2
        return contact > _STRAY * seam + _LEAST_STRAY and not holding

    @cached_property
    def size(self) -> float:
        return math.sqrt(max(signed_area(self.outline), 1))

    @cached_property
    def score(self) -> float:
        """The mean probability over its face. A group's holes do not count against it."""
        several = self.members or self.size > MOST_PX * self.logits.step
        return float(self.chances.image[self.own > 0 if several else self.filled > 0].mean() / 255)

    @cached_property
    def filled(self) -> NDArray[Any]:
        return cv2.fillPoly(np.zeros(self.own.shape, np.uint8), [self._contour], (1,))

    @cached_property
    def _contour(self) -> NDArray[Any]:
        return _outermost(self.own > 0)


def _outermost(inside: Flags) -> NDArray[Any]:
    contours = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return max(contours, key=cv2.contourArea)


def _ring(patch: Patch, contour: NDArray[Any]) -> Points:
    return patch.first_pixel + patch.step * from_xy(contour[:, 0]).conj()


def instances_at(
    image: Image, scale: float, parted: bool = True, thorough: bool = False
) -> tuple[list[Instance], Patch | None]:
    """Return the things at one scale, and the logits of a face unless the picture is too small.

    A piece is a connected component of the face, less the contacts and the seams between pieces.
    Unless things are to be `parted`, those are left in.
    """
    if min(image.shape[:2]) * scale < LEAST_PX:
        return [], None
    # Halving is far quicker than any other shrinking.
    halved = Patch.around(image, np.array([0, complex(image.shape[1], -len(image))]), 0, 1 / scale)
    rest = scale * halved.step
    way = cv2.INTER_AREA if rest < 1 else cv2.INTER_CUBIC
    small = np.asarray(
        cv2.resize(halved.image, None, fx=rest, fy=rest, interpolation=way), np.uint8
    )
    # Halving drops the odd rows and columns, and a piece that the frame cuts has to reach it.
    lost = [(0, max(0, round(image.shape[axis] * scale) - small.shape[axis])) for axis in (0, 1)]
    face, contact, seam = np.pad(logits_of(small, thorough), [(0, 0), *lost], "edge")
    cores = (face > 0) & (contact < _CONTACT) & (seam < _SEAM) if parted else face > 0
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cores.view(np.uint8), connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    chances = np.bincount(labels[cores], 0.5 + np.tanh(face[cores] / 2) / 2, len(areas))
    faces = Patch(face, (0.5 / scale - 0.5) * (1 - 1j), 1 / scale)
    if not (large := areas > LEAST_PX**2 * _CORE)[1:].any():
        return [], faces
    large[0] = False
    numbers = np.arange(len(areas), dtype=np.int32)
    labels = flooded((large * numbers)[labels], (face > 0) & (seam < _SEAM), contact)
    pieces = nearest_labels(labels, face > 0)
    sizes, likely = np.sqrt(np.bincount(pieces.ravel())) / scale, np.zeros(len(areas), bool)
    things = groups_of(pieces, seam, contact, WORKING_PX)
    things = [thing for thing in things if chances[thing].sum() > LIKELY * areas[thing].sum()]
    likely[list(chain(*things))] = True
    labels, found = (likely * numbers)[labels], []
    for thing in things:
        corners = stats[thing, :2]
        left, top = np.maximum(corners.min(axis=0) - _REACH_PX, 0)
        right, bottom = (corners + stats[thing, 2:4]).max(axis=0) + _REACH_PX
        box, first = np.s_[top:bottom, left:right], faces.first_pixel + complex(left, -top) / scale
        logits, seams, contacts = (Patch(e[box], first, faces.step) for e in (face, seam, contact))
        claims = _claims(labels[box], thing)
        members = _by_seams(logits, seams, claims)
        if len(thing) > 1 and 2 * len(thing) > len(members):
            members = sizes[thing].tolist()
        found.append(Instance(logits, claims, tuple(members), seams, contacts))
    return found, faces


def _by_seams(faces: Patch, seams: Patch, claims: Floats) -> list[float]:
    """Return the sizes of as many pieces as its seams would make, if those were unbroken."""
    logits = seams.image[(faces.image > 0) & (claims > 0)]
    side = math.sqrt(len(logits))
    count = round((1 + _length(logits) / side / 2) ** 2)
    return [faces.step * side / math.sqrt(count)] * count * (count > 1)


def _length(logits: Floats) -> float:
    """Return how long the lines are that these pixels may lie on."""
    return float((0.5 + np.tanh(logits / 2) / 2).sum() / _SEAM_PX)


def _claims(labels: Ints, thing: list[int]) -> Floats:
    own = np.isin(labels, thing, kind="table") if len(thing) > 1 else labels == thing[0]
    near, far = (
        cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
        for region in (own, (labels > 0) & ~own)
    )
    return np.asarray(_STEEPNESS * (np.minimum(far, _REACH_PX) - near))
